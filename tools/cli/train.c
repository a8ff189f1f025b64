#include <cenn/cenn.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/cli/commands.h"
#include "tools/cli/options.h"
#include "tools/cli/report.h"
#include "tools/cli/scoring.h"
#include "tools/formats/error.h"
#include "tools/formats/output.h"

typedef struct {
    const char *data, *labels, *test, *test_labels, *output;
    cenn_classifier_spec spec;
    cenn_train_options options;
    bool json;
} Request;

static Request parse_request(int argc, char **argv)
{
    static const Usage usage = {
        "train",
        "",
        0,
        0,
        "Trains an ensemble of DT-CNNs for each class. A data file holds one image a line, its\n"
        "label first, and may be compressed.",
        "cenn train --data zip.train.gz --test zip.test.gz -o model.json"};
    Request r = {.spec = CENN_CLASSIFIER_SPEC_INIT, .options = CENN_TRAIN_OPTIONS_INIT};
    const char *recipe = "paper", *shape = NULL;
    const Option options[] = {
        {"data", "FILE", "training images", .text = &r.data, .required = true},
        {"labels", "FILE", "their labels, if the rows have none", .text = &r.labels},
        {"test", "FILE", "images to score the model on", .text = &r.test},
        {"test-labels", "FILE", "their labels, if the rows have none", .text = &r.test_labels},
        {"output", "MODEL", "the file to write", .text = &r.output, .letter = 'o',
         .required = true},
        {"shape", "ROWSxCOLS", "the size of an image (default: square)", .text = &shape},
        {"recipe", "NAME", "the defaults below", .text = &recipe},
        {"layers", "T", "layers a network", .integer = &r.spec.layers, .low = 1,
         .high = CENN_MAX_LAYERS},
        {"kernel", "K", "template size, odd", .integer = &r.spec.k, .low = 1, .high = CENN_MAX_K},
        {"ensemble", "E", "networks a class", .integer = &r.spec.ensemble, .low = 1,
         .high = CENN_MAX_ENSEMBLE},
        {"epochs", "N", "passes over the data", .integer = &r.options.epochs, .low = 1,
         .high = 1e6},
        {"gain", "G", "multiplies the paper's step sizes", .number = &r.options.gain, .low = 1e-6,
         .high = 1e12},
        {"margin", "EPSILON", "errors up to this cost nothing", .number = &r.options.margin,
         .low = 0, .high = 1},
        {"weight-range", "W", "weights start within +-W", .number = &r.options.weight_range,
         .low = 0, .high = 1e6},
        seed_option(&r.options.seed),
        threads_option(&r.options.threads),
        json_option(&r.json),
        {0},
    };
    parse_options(argc, argv, &usage, options);
    parse_choice("recipe", recipe, (const char *[]){"paper", NULL});
    if (r.spec.k % 2 == 0)
        fail_usage("--kernel must be odd, not %d", r.spec.k);
    if (r.test_labels && !r.test)
        fail_usage("--test-labels needs --test");
    size_t sides[2] = {0};
    if (shape)
        parse_sizes("shape", shape, 2, (size_t[]){CENN_MAX_IMAGE_SIDE, CENN_MAX_IMAGE_SIDE}, sides);
    r.spec.rows = sides[0];
    r.spec.cols = sides[1];
    output_check_model(r.output, (const char *[]){r.data, r.labels, r.test, r.test_labels}, 4);
    return r;
}

/* Ascending. */
static long long *distinct_labels(const Dataset *dataset, int *count)
{
    long long *labels = allocate(CENN_MAX_CLASSES, sizeof *labels);
    *count = 0;
    for (size_t i = 0; i < dataset->count; i++) {
        if (class_of(dataset->labels[i], labels, *count) >= 0)
            continue;
        if (*count == CENN_MAX_CLASSES)
            fail("%s:%zu: more than the limit of %d classes", dataset->path, dataset->lines[i],
                 CENN_MAX_CLASSES);
        int at = (*count)++;
        for (; at > 0 && labels[at - 1] > dataset->labels[i]; at--)
            labels[at] = labels[at - 1];
        labels[at] = dataset->labels[i];
    }
    if (*count < 2)
        fail("%s: every label is %lld, so there is nothing to tell apart; is the label first?",
             dataset->path, labels[0]);
    return labels;
}

static void fit_spec(cenn_classifier_spec *spec, const Dataset *dataset)
{
    if (spec->rows == 0)
        spec->rows = spec->cols = dataset_side(dataset);
    if (dataset->lowest == dataset->highest)
        fail("%s: every pixel is %g", dataset->path, dataset->lowest);
    spec->background = dataset->lowest;
    spec->foreground = dataset->highest;
    if (model_weight_count(spec) > MAX_MODEL_WEIGHTS)
        fail_usage("the model would have %zu weights, more than the limit of %d",
                   model_weight_count(spec), MAX_MODEL_WEIGHTS);
}

/* Returns the seconds taken. */
static double train(Request *request, const Dataset *dataset, Model *model)
{
    int *classes = true_classes(dataset, model->labels, request->spec.classes);
    ProgressBar bar = progress_bar_start("training");
    request->options.progress = progress_bar_update;
    request->options.user = &bar;
    const cenn_status status =
        cenn_classifier_train(&request->spec, &request->options, dataset->images, classes,
                              dataset->count, &model->classifier);
    const double seconds = progress_bar_finish(&bar);
    request->options.user = NULL;
    free(classes);
    if (status == CENN_ERROR_DIVERGED)
        fail("training diverged, and nothing was saved; try a smaller --gain or --weight-range");
    if (status)
        fail("training failed: %s", cenn_status_message(status));
    return seconds;
}

static void report(const Request *request, const Model *model, size_t count, double seconds,
                   const Dataset *test)
{
    const int networks = request->spec.classes * request->spec.ensemble;
    Score score = test->count ? score_model(model, test, request->options.threads) : (Score){0};
    const double accuracy = test->count ? (double)score.right / (double)test->count : 0;
    free(score.confusion);
    if (request->json) {
        print_json(json_pack("{s:s, s:I, s:i, s:f, s:o*}", "isa", cenn_isa(), "train_count",
                             (json_int_t)count, "networks", networks, "train_seconds", seconds,
                             "test_accuracy", test->count ? json_real(accuracy) : NULL));
        return;
    }
    printf("trained %d networks on %zu images in %.1f s (%s)\n", networks, count, seconds,
           cenn_isa());
    if (test->count)
        printf("test accuracy %.2f%% (%zu of %zu)\n", 100 * accuracy, score.right, test->count);
}

void command_train(int argc, char **argv)
{
    Request request = parse_request(argc, argv);
    cenn_classifier_spec *spec = &request.spec;
    Dataset data =
        dataset_read(request.data, (DatasetLayout){request.labels, spec->rows * spec->cols, false});
    Model model = {.labels = distinct_labels(&data, &spec->classes)};
    fit_spec(spec, &data);

    Dataset test = {0};
    if (request.test) { /* faults in it should show before the long part */
        test = dataset_read(request.test, (DatasetLayout){request.test_labels, data.cells, false});
        dataset_check_range(&test, spec->background, spec->foreground);
        free(true_classes(&test, model.labels, spec->classes));
    }
    const double seconds = train(&request, &data, &model);
    model_write(request.output, &model);
    report(&request, &model, data.count, seconds, &test);
    model_free(&model);
    dataset_free(&data);
    dataset_free(&test);
}
