#include <limits.h>
#include <stdlib.h>

#include "tools/cli/commands.h"
#include "tools/cli/options.h"
#include "tools/cli/report.h"
#include "tools/cli/scoring.h"
#include "tools/formats/document.h"

void command_predict(int argc, char **argv)
{
    static const Usage usage = {
        "predict",
        "MODEL FILE...",
        2,
        INT_MAX,
        "Prints the label of each image, one a line. A row may start with a label, which is\n"
        "ignored. '-' is standard input.",
        "cenn predict model.json zip.test.gz"};
    int threads = 0;
    bool json = false;
    const Option options[] = {threads_option(&threads), json_option(&json), {0}};
    const Operands operands = parse_options(argc, argv, &usage, options);
    Model model = model_read(operands.items[0]);
    const cenn_classifier_spec *spec = cenn_classifier_get_spec(model.classifier);

    json_t *labels = json_array(); /* nothing is printed until every file has been read */
    for (int f = 1; f < operands.count; f++) {
        Dataset dataset =
            dataset_read(operands.items[f], (DatasetLayout){NULL, spec->rows * spec->cols, true});
        dataset_check_range(&dataset, spec->background, spec->foreground);
        int *classes = predicted_classes(&model, &dataset, threads);
        for (size_t i = 0; i < dataset.count; i++)
            document_append(labels, json_integer(model.labels[classes[i]]));
        free(classes);
        dataset_free(&dataset);
    }
    print_labels(labels, json);
    model_free(&model);
}
