#include <stdlib.h>

#include "tools/cenn/classifier/scoring.h"
#include "tools/cenn/commands.h"
#include "tools/cenn/options/input_options.h"
#include "tools/cenn/report.h"
#include "tools/formats/error.h"

typedef struct {
    json_t *labels;
    size_t classes, count, right;
    size_t *cells; /* a row for each true class */
} Confusion;

static Confusion confusion_of(const Model *model, const Dataset *dataset, int threads)
{
    const size_t classes = (size_t)model->spec.classes;
    Confusion c = {model->labels, classes, dataset->count, 0,
                   allocate(classes * classes, sizeof(size_t))};
    int *predicted = predicted_classes(model, dataset, threads, NULL);
    for (size_t i = 0; i < dataset->count; i++) {
        c.right += dataset->classes[i] == predicted[i];
        c.cells[(size_t)dataset->classes[i] * classes + (size_t)predicted[i]]++;
    }
    free(predicted);
    return c;
}

static void print_as_json(const Confusion *c)
{
    json_t *rows = json_array();
    for (size_t truth = 0; truth < c->classes; truth++) {
        json_t *row = json_array();
        for (size_t guess = 0; guess < c->classes; guess++)
            document_append(row, json_integer((json_int_t)c->cells[truth * c->classes + guess]));
        document_append(rows, row);
    }
    print_json(json_pack("{s:I, s:f, s:O, s:o}", "count", (json_int_t)c->count, "accuracy",
                         (double)c->right / (double)c->count, "labels", c->labels, "confusion",
                         rows));
}

/* In characters, not bytes. */
static int label_width(const Confusion *c, size_t index)
{
    const LabelText label = label_text(json_array_get(c->labels, index));
    int width = 0;
    for (const char *byte = label.text; *byte; byte++)
        width += (*byte & 0xc0) != 0x80;
    return width;
}

static void print_label(const Confusion *c, size_t index, int width)
{
    printf("%*s%s", width - label_width(c, index), "",
           label_text(json_array_get(c->labels, index)).text);
}

static void print_as_text(const Confusion *c)
{
    int width = snprintf(NULL, 0, "%zu", c->count);
    for (size_t index = 0; index < c->classes; index++)
        width = label_width(c, index) > width ? label_width(c, index) : width;
    printf("accuracy %.2f%% (%zu of %zu)\n\nconfusion: a row is a true label, a column a predicted "
           "one\n%*s ",
           100 * (double)c->right / (double)c->count, c->right, c->count, width, "");
    for (size_t guess = 0; guess < c->classes; guess++)
        print_label(c, guess, width + 1);
    for (size_t truth = 0; truth < c->classes; truth++) {
        putchar('\n');
        print_label(c, truth, width);
        putchar(':');
        for (size_t guess = 0; guess < c->classes; guess++)
            printf(" %*zu", width, c->cells[truth * c->classes + guess]);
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
    InputRequest request = {0};
    int threads = 0;
    bool json = false;
    Option options[MAX_OPTIONS] = {0};
    add_data_options(options, &request.source, true);
    add_options(
        options,
        (Option[]){ink_option(&request), threads_option(&threads), json_option(&json), {0}});
    Model model = model_read(parse_options(argc, argv, &usage, options).items[0], or_exit);
    Dataset dataset = read_input(request, &model, false);
    const Confusion confusion = confusion_of(&model, &dataset, threads);
    (json ? print_as_json : print_as_text)(&confusion);
    free(confusion.cells);
    dataset_free(&dataset);
    model_free(&model);
}
