#include "bench/solvers/prediction.h"

#include <cenn/cenn.h>
#include <stdio.h>

#include "bench/harness/pinning.h"
#include "bench/harness/probes.h"
#include "solvers/random.h"

enum {
    IMAGES = 32,
    MAX_SIDE = 28,
    NETWORKS = 80,
    LAYERS = 10,
    TAPS = (2 * LAYERS - 1) * 5 * 5,
    WEIGHTS = NETWORKS * (TAPS + LAYERS)
};

typedef struct {
    const Variant *variant;
    size_t side;
} Row;

static float numbers[WEIGHTS]; /* serve as the weights and as the images */
_Static_assert(IMAGES *MAX_SIDE *MAX_SIDE <= WEIGHTS, "the images must fit");

static void run(void *classifier, size_t calls)
{
    for (int labels[IMAGES]; calls--;)
        if (cenn_classifier_predict(classifier, numbers, IMAGES, 1, labels, NULL))
            __builtin_trap();
}

static void measure(HarnessState *state, const void *context)
{
    const Row *row = context;
    Random random = {0};
    for (size_t n = 0; n < WEIGHTS; n++)
        numbers[n] = (float)(0.1 * random_signed(&random));
    cenn_classifier_spec spec = CENN_CLASSIFIER_SPEC_INIT;
    spec.rows = spec.cols = row->side;
    spec.classes = NETWORKS / spec.ensemble;
    cenn_classifier *classifier;
    const cenn_status status = cenn_classifier_create(&spec, numbers, WEIGHTS, &classifier);
    if (status) {
        harness_fail(state, cenn_status_message(status));
        return;
    }
    const Kernels *kernels = row->variant->kernels[CENN_F32];
    double seconds[2];
    cenn_isa_select(row->variant->name);
    pin_thread(0);
    harness_time(state, 2, (Work[]){{run, classifier}, peak_work(kernels)}, seconds);
    const double flops = 2.0 * IMAGES * NETWORKS * TAPS * (double)(row->side * row->side);
    harness_counter(state, "images/s", IMAGES / seconds[0]);
    harness_counter(state, "%peak", 100 * flops / seconds[0] * seconds[1] / peak_flops(kernels));
    cenn_classifier_destroy(classifier);
}

void register_predictions(const Variant *variant)
{
    for (size_t side = 16; side <= MAX_SIDE && variant != cenn_variant_available(0);
         side += MAX_SIDE - 16) {
        char name[96];
        (void)snprintf(name, sizeof name, "predict/%s/f32/K5/%zux%zu", variant->name, side, side);
        harness_register(name, measure, &(Row){variant, side}, sizeof(Row));
    }
}
