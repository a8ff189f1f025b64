#include <stdlib.h>

#include "tools/cenn/classifier/scoring.h"
#include "tools/cenn/commands.h"
#include "tools/cenn/options/input_options.h"
#include "tools/cenn/options/list.h"
#include "tools/cenn/report.h"
#include "tools/formats/error.h"

typedef struct {
    json_t *labels;
    size_t classes, count, right;
    size_t *counts; /* a row for each true class */
} Confusion;

static Confusion confusion_of(const Model *model, const Dataset *dataset, int threads)
{
    const size_t classes = (size_t)model->spec.classes;
    Confusion c = {model->labels, classes, dataset->count, 0,
                   allocate(classes * classes, sizeof(size_t))};
    int *predicted = predicted_classes(model, dataset, threads, NULL);
    for (size_t i = 0; i < dataset->count; i++) {
        c.right += dataset->classes[i] == predicted[i];
        c.counts[(size_t)dataset->classes[i] * classes + (size_t)predicted[i]]++;
    }
    free(predicted);
    return c;
}

/*
 * Parses an option's list of bit widths. Without the option, the list is [null], which means
 * floats.
 */
static json_t *bits_of(const char *option, const char *text)
{
    return text ? parse_list(option, text, CENN_MIN_BITS, CENN_MAX_BITS)
                : allocated(json_pack("[n]"));
}

/* Scores every pair of bit widths. The states' width varies fastest. */
static json_t *rounded_accuracies(Model model, const Dataset *dataset, const json_t *weight_bits,
                                  const json_t *state_bits, int threads)
{
    json_t *results = allocated(json_array()), *of_weights, *of_states;
    size_t w, s;
    json_array_foreach (weight_bits, w, of_weights)
        json_array_foreach (state_bits, s, of_states) {
            model.weight_bits = (int)json_integer_value(of_weights);
            model.state_bits = (int)json_integer_value(of_states);
            const double right = (double)count_right(&model, dataset, threads);
            document_append(results,
                            json_pack("{s:O, s:O, s:f}", "weight_bits", of_weights, "state_bits",
                                      of_states, "accuracy", right / (double)dataset->count));
        }
    return results;
}

static void print_bits(const json_t *result, const char *key)
{
    const json_t *bits = json_object_get(result, key);
    if (json_is_null(bits))
        printf("%8s", "float");
    else
        printf("%8d", (int)json_integer_value(bits));
}

static void print_rounded(const json_t *results, size_t columns)
{
    printf("\naccuracy with fewer bits: a row is the weights' count, a column the states'\n%8s",
           "");
    for (size_t s = 0; s < columns; s++)
        print_bits(json_array_get(results, s), "state_bits");
    for (size_t first = 0; first < json_array_size(results); first += columns) {
        putchar('\n');
        print_bits(json_array_get(results, first), "weight_bits");
        for (size_t s = 0; s < columns; s++) {
            const json_t *result = json_array_get(results, first + s);
            printf("%7.2f%%", 100 * json_real_value(json_object_get(result, "accuracy")));
        }
    }
    putchar('\n');
}

/* `rounded` may be NULL. */
static void print_as_json(const Confusion *c, json_t *rounded)
{
    json_t *rows = json_array();
    for (size_t truth = 0; truth < c->classes; truth++) {
        json_t *row = json_array();
        for (size_t guess = 0; guess < c->classes; guess++)
            document_append(row, json_integer((json_int_t)c->counts[truth * c->classes + guess]));
        document_append(rows, row);
    }
    print_json(json_pack("{s:I, s:f, s:O, s:o, s:O*}", "count", (json_int_t)c->count, "accuracy",
                         (double)c->right / (double)c->count, "labels", c->labels, "confusion",
                         rows, "rounded", rounded));
}

/* The label's width in UTF-8 characters, not bytes. */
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
            printf(" %*zu", width, c->counts[truth * c->classes + guess]);
    }
    putchar('\n');
}

void command_eval(int argc, char **argv)
{
    static const Usage usage = {
        "eval",
        "MODEL",
        1,
        1,
        "Prints a classifier's accuracy and confusion matrix. With --weight-bits or --state-bits,\n"
        "it also prints the accuracy after rounding to each combination of those bit widths.",
        "cenn eval model.json --data zip.test.gz"};
    InputRequest request = {0};
    int threads = 0;
    bool json = false;
    const char *weight_list = NULL, *state_list = NULL;
    Option options[MAX_OPTIONS] = {
        {"weight-bits", "LIST", "bit widths for the templates and readouts, like 3-6,8",
         .text = &weight_list},
        {"state-bits", "LIST", "bit widths for the input and each layer's output",
         .text = &state_list},
    };
    add_data_options(options, &request.source, true);
    add_options(
        options,
        (Option[]){ink_option(&request), threads_option(&threads), json_option(&json), {0}});
    const char *path = parse_options(argc, argv, &usage, options).items[0];
    json_t *weight_bits = bits_of("weight-bits", weight_list);
    json_t *state_bits = bits_of("state-bits", state_list);
    Model model = model_read(path, or_exit);
    Dataset dataset = read_input(request, &model, false);
    const Confusion confusion = confusion_of(&model, &dataset, threads);
    json_t *rounded = weight_list || state_list
                          ? rounded_accuracies(model, &dataset, weight_bits, state_bits, threads)
                          : NULL;
    if (json) {
        print_as_json(&confusion, rounded);
    } else {
        print_as_text(&confusion);
        if (rounded)
            print_rounded(rounded, json_array_size(state_bits));
    }
    json_decref(rounded);
    json_decref(weight_bits);
    json_decref(state_bits);
    free(confusion.counts);
    dataset_free(&dataset);
    model_free(&model);
}
