/* A copy of a classifier with fewer bits, to find how many a design in hardware needs. */
#include <math.h>
#include <string.h>

#include "solvers/classifier/model.h"

/* Rounds to multiples of the smallest power of two with which every weight fits in `bits`. */
static void round_weights(float *weights, size_t count, int bits)
{
    double least = 0, most = 0;
    for (size_t w = 0; w < count; w++) {
        least = weights[w] < least ? weights[w] : least;
        most = weights[w] > most ? weights[w] : most;
    }
    int exponent;
    frexp(fmax(-least, most), &exponent);
    const double limit = ldexp(1, bits - 1);
    double step = ldexp(1, exponent - bits);
    while (round(least / step) < -limit || round(most / step) >= limit)
        step *= 2;
    for (size_t w = 0; w < count; w++)
        weights[w] = (float)(round(weights[w] / step) * step);
}

/* A layer's A, if it has one, lies just before its B, so the two are rounded together. */
static void round_part(const cenn_classifier_spec *spec, float *part, int bits)
{
    for (size_t n = 0; n < networks_per_part(spec); n++) {
        float *network = part + n * weights_per_network(spec);
        for (int t = 0; t < (spec->stationary ? 1 : spec->layers); t++) {
            const bool has_a = t >= first_layer_with(stored_order(spec), PIECE_A);
            const size_t first = weight_offset(spec, t, has_a ? PIECE_A : PIECE_B);
            round_weights(network + first, weight_offset(spec, t, PIECE_BIAS) - first, bits);
        }
    }
    round_weights(part + readout_offset(spec), weights_per_part(spec) - readout_offset(spec), bits);
}

static bool is_bit_count(int bits)
{
    return bits == 0 || (bits >= CENN_MIN_BITS && bits <= CENN_MAX_BITS);
}

cenn_status cenn_classifier_round(const cenn_classifier *classifier, int weight_bits,
                                  int state_bits, cenn_classifier **rounded)
{
    if (!rounded)
        return CENN_ERROR_ARGUMENT;
    *rounded = NULL;
    if (!classifier || !is_bit_count(weight_bits) || !is_bit_count(state_bits))
        return CENN_ERROR_ARGUMENT;
    const cenn_classifier_spec *spec = &classifier->spec;
    cenn_classifier *copy = cenn_classifier_allocate(spec);
    if (!copy)
        return CENN_ERROR_MEMORY;
    memcpy(copy->weights, classifier->weights, weight_count(spec) * sizeof(float));
    for (size_t p = 0; weight_bits && p < part_count(spec); p++)
        round_part(spec, copy->weights + p * weights_per_part(spec), weight_bits);
    copy->state_bits = state_bits ? state_bits : classifier->state_bits;
    *rounded = copy;
    return CENN_OK;
}
