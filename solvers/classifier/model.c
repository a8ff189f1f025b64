#include "solvers/classifier/model.h"

#include <cenn/kernels.h>
#include <float.h>
#include <stdlib.h>

#include "solvers/options.h"

bool cenn_classifier_adopt_spec(cenn_classifier_spec *spec, const cenn_classifier_spec *given)
{
    *spec = (cenn_classifier_spec)CENN_CLASSIFIER_SPEC_INIT;
    return adopt_options(spec, given) && is_within((double)spec->rows, 1, CENN_MAX_IMAGE_SIDE) &&
           is_within((double)spec->cols, 1, CENN_MAX_IMAGE_SIDE) &&
           is_within(spec->classes, 2, CENN_MAX_CLASSES) &&
           is_within(spec->ensemble, 1, CENN_MAX_ENSEMBLE) &&
           is_within(spec->layers, 1, CENN_MAX_LAYERS) && is_within(spec->k, 1, CENN_MAX_K) &&
           spec->k % 2 == 1 && is_within(spec->stationary, 0, 1) &&
           is_within(spec->team, 0, CENN_MAX_TEAM) && is_within(spec->zones, 1, CENN_MAX_ZONES) &&
           is_within(spec->slope, 0, FLT_MAX) &&
           (spec->mixed == 0 || (spec->mixed == 1 && is_within(spec->team, 1, CENN_MAX_CHANNELS) &&
                                 !spec->stationary)) &&
           is_within(fabs((double)spec->foreground - spec->background), FLT_MIN, 1 / FLT_MIN);
}

cenn_classifier *cenn_classifier_allocate(const cenn_classifier_spec *spec)
{
    cenn_classifier *classifier = malloc(sizeof *classifier + weight_count(spec) * sizeof(float));
    if (classifier) {
        classifier->spec = *spec;
        classifier->state_bits = 0;
    }
    return classifier;
}

cenn_status cenn_classifier_parts(const cenn_classifier_spec *spec, size_t *parts, size_t *weights)
{
    cenn_classifier_spec own;
    if (!parts || !weights || !cenn_classifier_adopt_spec(&own, spec))
        return CENN_ERROR_ARGUMENT;
    *parts = part_count(&own);
    *weights = weights_per_part(&own);
    return CENN_OK;
}

cenn_status cenn_classifier_create(const cenn_classifier_spec *spec, const float *weights,
                                   size_t count, cenn_classifier **classifier)
{
    if (!classifier)
        return CENN_ERROR_ARGUMENT;
    *classifier = NULL;
    cenn_classifier_spec own;
    if (!weights || !cenn_classifier_adopt_spec(&own, spec))
        return CENN_ERROR_ARGUMENT;
    if (count != weight_count(&own))
        return CENN_ERROR_SHAPE;
    if (!all_finite(weights, count))
        return CENN_ERROR_NOT_FINITE;
    *classifier = cenn_classifier_allocate(&own);
    if (!*classifier)
        return CENN_ERROR_MEMORY;
    memcpy((*classifier)->weights, weights, count * sizeof *weights);
    return CENN_OK;
}

void cenn_classifier_destroy(cenn_classifier *classifier)
{
    free(classifier);
}

const cenn_classifier_spec *cenn_classifier_get_spec(const cenn_classifier *classifier)
{
    return &classifier->spec;
}

const float *cenn_classifier_get_weights(const cenn_classifier *classifier, size_t *count)
{
    if (count)
        *count = weight_count(&classifier->spec);
    return classifier->weights;
}
