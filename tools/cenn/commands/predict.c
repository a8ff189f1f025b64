#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/cenn/classifier/scoring.h"
#include "tools/cenn/commands.h"
#include "tools/cenn/options/input_options.h"
#include "tools/cenn/report.h"
#include "tools/formats/error.h"

/* Prints each label followed by its scores, separated by tabs. Releases both lists. */
static void print_scores(json_t *labels, json_t *scores, json_t *classes, bool json)
{
    if (json)
        print_json(
            json_pack("{s:O, s:O, s:O}", "labels", labels, "scores", scores, "classes", classes));
    for (size_t i = 0; i < json_array_size(labels) && !json; i++) {
        (void)fputs(label_text(json_array_get(labels, i)).text, stdout);
        for (size_t c = 0; c < json_array_size(classes); c++)
            printf("\t%.6g", json_number_value(json_array_get(json_array_get(scores, i), c)));
        putchar('\n');
    }
    json_decref(labels);
    json_decref(scores);
}

void command_predict(int argc, char **argv)
{
    static const Usage usage = {
        "predict",
        "MODEL FILE...",
        2,
        INT_MAX,
        "Prints the label of each image on a line. FILE is a PNG, JPEG, TIFF, BMP or PNM picture,\n"
        "a folder of them, or a data file, whose own labels are ignored. '-' is standard input.",
        "cenn predict model.json digit.png zip.test.gz"};
    InputRequest request;
    int threads = 0;
    bool json = false, scored = false;
    Option options[MAX_OPTIONS] = {
        {"scores", NULL, "also print each class's score, by ascending label", .flag = &scored},
        threads_option(&threads),
        json_option(&json)};
    add_input_options(options, &request);
    const Positionals operands = parse_options(argc, argv, &usage, options);
    Model model = model_read(operands.items[0], or_exit);

    /* Nothing is printed until every file has been read. */
    json_t *labels = json_array(), *scores = scored ? json_array() : NULL;
    const size_t width = (size_t)model.spec.classes;
    for (int f = 1; f < operands.count; f++) {
        request.source.path = operands.items[f];
        Dataset dataset = read_input(request, &model, true);
        float *decisions = scored ? allocate(dataset.count, width * sizeof(float)) : NULL;
        int *classes = predicted_classes(&model, &dataset, threads, decisions);
        for (size_t i = 0; i < dataset.count; i++) {
            document_append(labels, json_incref(json_array_get(model.labels, (size_t)classes[i])));
            if (scored)
                document_append(scores, document_of_floats(decisions + i * width, 0, width));
        }
        free(classes);
        free(decisions);
        dataset_free(&dataset);
    }
    if (scored)
        print_scores(labels, scores, model.labels, json);
    else
        print_labels(labels, json);
    model_free(&model);
}
