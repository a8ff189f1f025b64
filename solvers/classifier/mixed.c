#include "solvers/classifier/mixed.h"

static void regroup(const cenn_classifier_spec *spec, float *by_network, float *by_layer,
                    bool gathering)
{
    for (int t = 0; t < spec->layers; t++) {
        for (int piece = t ? PIECE_A : PIECE_B; piece < LAYER_PIECES; piece++) {
            const size_t length = (size_t)piece_length(stored_order(spec), piece);
            for (size_t n = 0; n < (size_t)spec->team; n++, by_layer += length) {
                float *own =
                    by_network + n * weights_per_network(spec) + weight_offset(spec, t, piece);
                memcpy(gathering ? by_layer : own, gathering ? own : by_layer,
                       length * sizeof *own);
            }
        }
    }
}

void cenn_mixed_gather(const cenn_classifier_spec *spec, const float *by_network, float *by_layer)
{
    regroup(spec, (float *)by_network, by_layer, true);
}

void cenn_mixed_scatter(const cenn_classifier_spec *spec, const float *by_layer, float *by_network)
{
    regroup(spec, by_network, (float *)by_layer, false);
}

/* IEEE square roots are correctly rounded, so this step is the same on every machine. */
void cenn_adam_step(Adam *adam, double rate, const float *gradient, float *weights)
{
    const float gradient_share = 0.1F, square_share = 0.001F, least_root = 1e-8F;
    float *means = row_of(&adam->means, 0).data, *squares = row_of(&adam->means, 1).data;
    adam->gradient_weight += gradient_share * (1 - adam->gradient_weight);
    adam->square_weight += square_share * (1 - adam->square_weight);
    const float step = (float)(rate * sqrt(adam->square_weight) / adam->gradient_weight);
    for (size_t w = 0; w < adam->means.cols; w++) {
        means[w] += gradient_share * (gradient[w] - means[w]);
        squares[w] += square_share * (gradient[w] * gradient[w] - squares[w]);
        weights[w] -= step * means[w] / (sqrtf(squares[w]) + least_root);
    }
}
