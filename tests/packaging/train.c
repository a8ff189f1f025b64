/*
 * Trains a model of each kind, and prints a hash of its bits. Every system, variant and count of
 * threads must print the same. usage: train VARIANT THREADS
 */
#include <cenn/cenn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "solvers/random.h"

enum {
    SIDE = 12,
    CELLS = SIDE * SIDE,
    IMAGES = 48,
    HIDDEN = 3
};

static float images[IMAGES][CELLS];

static void check(cenn_status status)
{
    if (status) {
        puts(cenn_status_message(status));
        exit(1);
    }
}

/* The hash is FNV-1a. */
static void print_hash(const char *name, const void *data, size_t bytes)
{
    uint64_t hash = UINT64_C(14695981039346656037);
    for (size_t b = 0; b < bytes; b++)
        hash = (hash ^ ((const unsigned char *)data)[b]) * UINT64_C(1099511628211);
    printf("%s %016" PRIx64 "\n", name, hash);
}

static void train_classifier(const char *name, cenn_recipe recipe, int threads)
{
    cenn_classifier_spec spec = CENN_CLASSIFIER_SPEC_INIT;
    cenn_classifier_options options = CENN_CLASSIFIER_OPTIONS_INIT;
    check(cenn_classifier_recipe(recipe, &spec, &options));
    spec.rows = spec.cols = SIDE;
    spec.classes = 3;
    spec.layers = spec.ensemble = options.epochs = 2;
    options.threads = threads;
    int labels[IMAGES];
    for (int n = 0; n < IMAGES; n++)
        labels[n] = n % spec.classes;
    cenn_classifier *classifier;
    check(cenn_classifier_train(&spec, &options, images[0], labels, IMAGES, &classifier));
    size_t count;
    const float *weights = cenn_classifier_get_weights(classifier, &count);
    print_hash(name, weights, count * sizeof *weights);
    cenn_classifier_destroy(classifier);
}

static void train_committee(void)
{
    int labels[IMAGES];
    for (int n = 0; n < IMAGES; n++)
        labels[n] = n % 2 ? 1 : -1;
    float trained[HIDDEN][CELLS];
    const cenn_plane patterns = cenn_plane_f32(images[0], IMAGES, CELLS, CELLS),
                     weights = cenn_plane_f32(trained[0], HIDDEN, CELLS, CELLS);
    const cenn_committee_options options = CENN_COMMITTEE_OPTIONS_INIT;
    check(cenn_committee_train(&options, &patterns, labels, &weights, NULL));
    print_hash("committee", trained, sizeof trained);
}

static void simulate(int threads)
{
    static float state[IMAGES][CELLS];
    cenn_simulation simulation = CENN_SIMULATION_INIT;
    simulation.a = cenn_plane_f32(images[1], 3, 3, 3);
    simulation.b = cenn_plane_f32(images[2], 5, 5, 5);
    simulation.method = CENN_METHOD_RK4;
    simulation.time = 3;
    simulation.threads = threads;
    const cenn_plane u = cenn_plane_f32(images[0], IMAGES, CELLS, CELLS),
                     x = cenn_plane_f32(state[0], IMAGES, CELLS, CELLS);
    check(cenn_simulate(&simulation, &u, &x, NULL));
    print_hash("simulation", state, sizeof state);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    check(cenn_isa_select(argv[1]));
    const int threads = (int)strtol(argv[2], NULL, 10);
    Random random = {1};
    for (size_t n = 0; n < IMAGES; n++)
        for (size_t c = 0; c < CELLS; c++)
            images[n][c] = (float)random_signed(&random);
    train_classifier("paper", CENN_RECIPE_PAPER, threads);
    train_classifier("fast", CENN_RECIPE_FAST, threads);
    train_committee();
    simulate(threads);
    return 0;
}
