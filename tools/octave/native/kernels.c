/* The kernels, on MATLAB's own memory. */
#include <float.h>

#include "arrays.h"
#include "functions.h"

/* Python and the classifier have the same default. */
#define DEFAULT_SLOPE 0.01

typedef struct {
    Argument first; /* the grid that gives its size and type to the others */
    Layout layout;
    BoundaryPair boundaries; /* swapped if the planes are transposed */
    double slope;
} KernelCall;

static KernelCall begin(Argument first, const mxArray *pairs, bool has_slope)
{
    Options options = {.names = {"boundary", has_slope ? "slope" : NULL}};
    set_pairs(&options, pairs);
    check_matrix(first);
    const BoundaryPair given = take_boundaries(option(&options, "boundary"), 0);
    /*
     * Transposing a grid swaps its two boundaries, and the corners then belong to the wrong one.
     * That matters only if they are two different numbers, so only that case takes row-major
     * copies.
     */
    const bool by_rows = is_pair(given) && given.ends.kind == CENN_BOUNDARY_FIXED &&
                         given.sides.kind == CENN_BOUNDARY_FIXED;
    return (KernelCall){
        first,
        {type_of(first.array), by_rows},
        by_rows ? given : (BoundaryPair){given.sides, given.ends},
        has_slope ? take_number(option(&options, "slope"), 0, FLT_MAX, DEFAULT_SLOPE) : 0};
}

/* Only the calls for batches take a pair of boundaries, so each grid is a batch of one. */
static cenn_batch take_grid(const KernelCall *call, Argument grid)
{
    check_size(grid, call->first, 1);
    return cenn_batch_of(take_matrix(grid, call->layout), 1);
}

/* Sets `array` to a new array with the plane's shape and type, and returns its memory. */
static cenn_batch make_result(cenn_plane like, mxArray **array)
{
    *array = make_like(like, 1);
    return cenn_batch_of(plane_over(*array), 1);
}

static mxArray *as_shown(const KernelCall *call, mxArray *result)
{
    return call->layout.by_rows ? transposed(result) : result;
}

void correlate(mxArray **outputs, const mxArray **inputs)
{
    const KernelCall call = begin((Argument){"x", inputs[0]}, inputs[2], false);
    const cenn_plane w = take_weights((Argument){"w", inputs[1]}, call.layout);
    const cenn_batch x = take_grid(&call, call.first), sums = make_result(x.first, outputs);
    check_status(cenn_batch_drive_sides(NULL, &w, 0, call.boundaries.ends, call.boundaries.sides,
                                        &x, &sums));
    outputs[0] = as_shown(&call, outputs[0]);
}

void derivative(mxArray **outputs, const mxArray **inputs)
{
    const KernelCall call = begin((Argument){"x", inputs[0]}, inputs[3], false);
    const cenn_plane a = take_weights((Argument){"A", inputs[2]}, call.layout);
    const cenn_batch x = take_grid(&call, call.first);
    const cenn_batch drive = take_grid(&call, (Argument){"drive", inputs[1]});
    const cenn_batch dxdt = make_result(x.first, outputs);
    check_status(cenn_batch_derivative_sides(NULL, &a, call.boundaries.ends, call.boundaries.sides,
                                             &x, &drive, &dxdt));
    outputs[0] = as_shown(&call, outputs[0]);
}

static cenn_layer take_layer(const KernelCall *call, const mxArray *feedback,
                             const mxArray *control)
{
    const Argument a = {"A", feedback}, b = {"B", control};
    const cenn_layer layer = {take_weights(a, call->layout), take_weights(b, call->layout),
                              .activation = {CENN_ACTIVATION_PWL, call->slope},
                              .boundary = call->boundaries.ends};
    check_size(b, a, 1);
    return layer;
}

void layer_forward(mxArray **outputs, const mxArray **inputs)
{
    const KernelCall call = begin((Argument){"y", inputs[0]}, inputs[5], true);
    cenn_layer layer = take_layer(&call, inputs[2], inputs[3]);
    layer.bias = take_number((Argument){"b", inputs[4]}, -DBL_MAX, DBL_MAX, 0);
    const cenn_batch y = take_grid(&call, call.first);
    const cenn_batch u = take_grid(&call, (Argument){"u", inputs[1]});
    const cenn_batch y_next = make_result(y.first, outputs);
    check_status(
        cenn_batch_layer_forward_sides(NULL, &layer, call.boundaries.sides, &y, &u, &y_next));
    outputs[0] = as_shown(&call, outputs[0]);
}

void layer_backward(mxArray **outputs, const mxArray **inputs)
{
    static const char *const fields[] = {"y", "u", "A", "B", "b", NULL};
    const KernelCall call = begin((Argument){"grad", inputs[0]}, inputs[6], true);
    const cenn_layer layer = take_layer(&call, inputs[4], inputs[5]);
    const cenn_batch grad = take_grid(&call, call.first);
    const cenn_batch y_next = take_grid(&call, (Argument){"y_next", inputs[1]});
    const cenn_batch y = take_grid(&call, (Argument){"y", inputs[2]});
    const cenn_batch u = take_grid(&call, (Argument){"u", inputs[3]});
    mxArray *arrays[4];
    cenn_batch_gradients gradients = {
        make_result(y.first, &arrays[0]), make_result(u.first, &arrays[1]),
        make_result(layer.a, &arrays[2]).first, make_result(layer.b, &arrays[3]).first, 0};
    check_status(cenn_batch_layer_backward_sides(NULL, &layer, call.boundaries.sides, &grad,
                                                 &y_next, &y, &u, &gradients));
    outputs[0] = make_records(1, fields);
    for (int n = 0; n < 4; n++)
        mxSetField(outputs[0], 0, fields[n], as_shown(&call, arrays[n]));
    mxSetField(outputs[0], 0, "b", mxCreateDoubleScalar(gradients.bias));
}
