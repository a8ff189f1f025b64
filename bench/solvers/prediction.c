#include "bench/solvers/rows.h"

#include <cenn/cenn.h>
#include <stdlib.h>

#include "bench/harness/pinning.h"
#include "bench/roofline/roofline.h"
#include "solvers/random.h"

enum {
    IMAGES = 32,
    NETWORKS = 80,
    LAYERS = 10
};

typedef struct {
    Problem problem;
    cenn_classifier *classifier;
    float *numbers; /* serve as the weights and as the images */
    int *labels;
    cenn_status status;
} Prediction;

static void run(void *context, size_t calls)
{
    Prediction *p = context;
    while (calls-- && !p->status)
        p->status = cenn_classifier_predict(p->classifier, p->numbers, p->problem.batch,
                                            p->problem.threads, p->labels, NULL);
}

static size_t taps_of(const Problem *problem)
{
    return (size_t)NETWORKS * (2 * LAYERS - 1) * problem->k * problem->k;
}

static cenn_status prepare(Prediction *p, const Problem *problem)
{
    const size_t weights = taps_of(problem) + (size_t)NETWORKS * LAYERS;
    const size_t count = weights + problem->batch * problem->rows * problem->cols;
    p->numbers = malloc(count * sizeof *p->numbers);
    p->labels = malloc(problem->batch * sizeof *p->labels);
    if (!p->numbers || !p->labels)
        return CENN_ERROR_MEMORY;
    Random random = {0};
    for (size_t n = 0; n < count; n++)
        p->numbers[n] = (float)(0.1 * random_signed(&random));
    cenn_classifier_spec spec = CENN_CLASSIFIER_SPEC_INIT;
    spec.rows = problem->rows;
    spec.cols = problem->cols;
    spec.k = (int)problem->k;
    spec.classes = NETWORKS / spec.ensemble;
    cenn_classifier *made = NULL;
    const cenn_status status = cenn_classifier_create(&spec, p->numbers, weights, &made);
    p->classifier = made;
    return status;
}

static void measure(HarnessState *state, const void *context)
{
    const Problem *problem = context;
    Prediction p = {.problem = *problem};
    p.status = prepare(&p, problem);
    if (!p.status) {
        cenn_isa_select(problem->variant->name);
        pin_unless_shared(problem->threads);
        const Timing timing = time_beside_limits(state, problem, (Work){run, &p}, (Work){0}, NULL);
        const double cells = (double)(problem->batch * problem->rows * problem->cols);
        harness_counter(state, "images/s", (double)problem->batch / timing.own);
        count_flops(state, problem, timing, 2 * cells * (double)taps_of(problem));
    }
    if (p.status)
        harness_fail(state, cenn_status_message(p.status));
    cenn_classifier_destroy(p.classifier);
    free(p.numbers);
    free(p.labels);
}

const char *register_prediction(const char *name, Problem problem)
{
    const char *fault = stencil_fault(&problem, true);
    if (fault)
        return fault;
    if (problem.type != CENN_F32 || problem.has_boundary || problem.gap)
        return "the classifier is f32, and takes no boundary and no gap";
    problem.batch = problem.batch ? problem.batch : IMAGES;
    harness_register(name, measure, &problem, sizeof problem);
    return NULL;
}
