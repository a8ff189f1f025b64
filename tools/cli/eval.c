#include <stdio.h>
#include <stdlib.h>

#include "tools/cli/commands.h"
#include "tools/cli/options.h"
#include "tools/cli/report.h"
#include "tools/cli/scoring.h"
#include "tools/formats/document.h"

static void print_as_json(const Model *model, int classes, const Score *score, size_t count)
{
    json_t *labels = json_array(), *confusion = json_array();
    for (int truth = 0; truth < classes; truth++) {
        json_t *row = json_array();
        for (int c = 0; c < classes; c++)
            document_append(row, json_integer((json_int_t)score->confusion[truth * classes + c]));
        document_append(confusion, row);
        document_append(labels, json_integer(model->labels[truth]));
    }
    print_json(json_pack("{s:I, s:f, s:o, s:o}", "count", (json_int_t)count, "accuracy",
                         (double)score->right / (double)count, "labels", labels, "confusion",
                         confusion));
}

static void print_as_text(const Model *model, int classes, const Score *score, size_t count)
{
    int width = snprintf(NULL, 0, "%zu", count);
    for (int c = 0; c < classes; c++) {
        const int needed = snprintf(NULL, 0, "%lld", model->labels[c]);
        width = needed > width ? needed : width;
    }
    printf("accuracy %.2f%% (%zu of %zu)\n\nconfusion: a row is a true label, a column a predicted "
           "one\n%*s ",
           100 * (double)score->right / (double)count, score->right, count, width, "");
    for (int c = 0; c < classes; c++)
        printf(" %*lld", width, model->labels[c]);
    for (int truth = 0; truth < classes; truth++) {
        printf("\n%*lld:", width, model->labels[truth]);
        for (int c = 0; c < classes; c++)
            printf(" %*zu", width, score->confusion[truth * classes + c]);
    }
    putchar('\n');
}

void command_eval(int argc, char **argv)
{
    static const Usage usage = {"eval",
                                "MODEL",
                                1,
                                1,
                                "Prints a classifier's accuracy and confusion matrix.",
                                "cenn eval model.json --data zip.test.gz"};
    const char *data = NULL, *labels = NULL;
    int threads = 0;
    bool json = false;
    const Option options[] = {
        {"data", "FILE", "labelled images", .text = &data, .required = true},
        {"labels", "FILE", "their labels, if the rows have none", .text = &labels},
        threads_option(&threads),
        json_option(&json),
        {0},
    };
    Model model = model_read(parse_options(argc, argv, &usage, options).items[0]);
    const cenn_classifier_spec *spec = cenn_classifier_get_spec(model.classifier);
    Dataset dataset = dataset_read(data, (DatasetLayout){labels, spec->rows * spec->cols, false});
    dataset_check_range(&dataset, spec->background, spec->foreground);
    const Score score = score_model(&model, &dataset, threads);
    (json ? print_as_json : print_as_text)(&model, spec->classes, &score, dataset.count);
    free(score.confusion);
    dataset_free(&dataset);
    model_free(&model);
}
