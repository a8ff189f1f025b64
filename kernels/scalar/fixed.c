/* The definition of the 8-bit layer. */
#include "kernels/fixed/table.h"

static int cell_at(const FixedLayer *layer, const uint8_t *cells, ptrdiff_t stride, ptrdiff_t i,
                   ptrdiff_t j)
{
    const cenn_boundary *ends = &layer->boundaries.ends, *sides = &layer->boundaries.sides;
    const ptrdiff_t row = index_showing(ends->kind, i, layer->rows);
    const ptrdiff_t col = index_showing(sides->kind, j, layer->cols);
    if (col < 0 || row < 0)
        return (int)(col < 0 ? sides : ends)->value;
    const uint8_t byte = cells[row * stride + col];
    return layer->is_signed ? (int8_t)byte : byte;
}

static int32_t correlation_at(const FixedLayer *layer, const FixedInput *input, ptrdiff_t grid,
                              ptrdiff_t i, ptrdiff_t j)
{
    const int down = layer->template_rows / 2, across = layer->template_cols / 2;
    const uint8_t *cells = input->cells + grid * input->pitch;
    const int8_t *weight = input->weights;
    int32_t sum = 0;
    for (int l = -down; l <= down; l++)
        for (int m = -across; m <= across; m++)
            sum += *weight++ * cell_at(layer, cells, input->stride, i + l, j + m);
    return sum;
}

static void fixed_layer(const FixedLayer *layer, const FixedPlan *plan, ptrdiff_t first,
                        ptrdiff_t end)
{
    (void)plan;
    const int least = layer->is_signed ? INT8_MIN : 0, most = least + UINT8_MAX;
    for (ptrdiff_t row = first; row < end; row++) {
        const ptrdiff_t grid = row / layer->rows, i = row % layer->rows;
        uint8_t *out = layer->out + grid * layer->out_pitch + i * layer->out_stride;
        for (ptrdiff_t j = 0; j < layer->cols; j++) {
            int64_t sum = layer->bias;
            for (int n = 0; n < layer->input_count; n++)
                sum += correlation_at(layer, &layer->inputs[n], grid, i, j);
            const int64_t level = sum >> layer->shift;
            out[j] = (uint8_t)(level < least ? least : level > most ? most : level);
        }
    }
}

static double fixed_peak(size_t rounds)
{
    enum {
        CHAINS = 8
    };
    /* Volatile, so that each product is really formed. */
    volatile uint32_t cell = 1;
    const uint32_t weight = cell;
    uint32_t chains[CHAINS] = {0};
    for (size_t round = 0; round < rounds; round++)
#pragma GCC unroll 8
        for (int c = 0; c < CHAINS; c++)
            chains[c] += weight * cell;
    double total = 0;
    for (int c = 0; c < CHAINS; c++)
        total += chains[c];
    return 2 * total;
}

const FixedKernels FIXED_KERNELS(VARIANT) = {fixed_layer, fixed_peak, {0}};
