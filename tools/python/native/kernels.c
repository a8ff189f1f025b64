/*
 * The kernels. A call can take a microsecond, so the arguments are checked here and not in Python.
 */
#include "tools/python/native/arrays.h"

static cenn_activation take_activation(Call *call, PyObject *name, PyObject *slope)
{
    static const char *const names[] = {"pwl", "sign", "tanh", "logistic", NULL};
    const int kind = take_choice(call, "activation", name, names);
    return (cenn_activation){(cenn_activation_kind)kind, take_slope(call, slope)};
}

typedef struct {
    PyObject *a, *b, *slope, *boundary, *activation;
    const Operand *feedback, *control;
    cenn_boundary sides;
} LayerArguments;

static cenn_layer take_layer(Call *call, LayerArguments *given, const Operand *like)
{
    given->feedback = take_taps(call, "A", given->a, like);
    given->control = take_taps(call, "B", given->b, like);
    cenn_layer layer = {.a = given->feedback->plane, .b = given->control->plane};
    insist(call, layer.a.rows == layer.b.rows && layer.a.cols == layer.b.cols,
           "A and B must be of one size, not (%zu, %zu) and (%zu, %zu)", layer.a.rows, layer.a.cols,
           layer.b.rows, layer.b.cols);
    layer.activation = take_activation(call, given->activation, given->slope);
    layer.boundary = take_boundaries(call, given->boundary, &given->sides);
    return layer;
}

PyObject *py_drive(Call *call, PyObject *arguments)
{
    const char *grid_name, *taps_name;
    PyObject *image, *weights, *boundary, *out, *threads;
    double bias;
    if (!PyArg_ParseTuple(arguments, "sOsOdOOO", &grid_name, &image, &taps_name, &weights, &bias,
                          &boundary, &out, &threads))
        return NULL;
    const Operand *u = take_batch(call, grid_name, image);
    const Operand *b = take_taps(call, taps_name, weights, u);
    cenn_boundary sides;
    const cenn_boundary ends = take_boundaries(call, boundary, &sides);
    const Operand *result = take_output(call, out, u);
    cenn_pool *pool = take_pool(call, threads);
    if (!may_run(call, u))
        return NULL;
    return deliver_output(
        call, result,
        cenn_batch_drive_sides(pool, &b->plane, bias, ends, sides, &u->batch, &result->batch));
}

PyObject *py_derivative(Call *call, PyObject *arguments)
{
    PyObject *state, *force, *feedback, *boundary, *out, *threads;
    if (!PyArg_ParseTuple(arguments, "OOOOOO", &state, &force, &feedback, &boundary, &out,
                          &threads))
        return NULL;
    const Operand *x = take_batch(call, "x", state);
    const Operand *f = take_grid(call, "drive", force, x);
    const Operand *a = take_taps(call, "A", feedback, x);
    cenn_boundary sides;
    const cenn_boundary ends = take_boundaries(call, boundary, &sides);
    const Operand *result = take_output(call, out, x);
    cenn_pool *pool = take_pool(call, threads);
    if (!may_run(call, x))
        return NULL;
    return deliver_output(call, result,
                          cenn_batch_derivative_sides(pool, &a->plane, ends, sides, &x->batch,
                                                      &f->batch, &result->batch));
}

static cenn_plane image_of(const cenn_batch *batch, size_t index)
{
    cenn_plane image = batch->first;
    image.data = (char *)image.data +
                 (ptrdiff_t)index * batch->pitch * (ptrdiff_t)bytes_per_cell(image.type);
    return image;
}

PyObject *py_activate(Call *call, PyObject *arguments)
{
    PyObject *state, *name, *slope, *out;
    if (!PyArg_ParseTuple(arguments, "OOOO", &state, &name, &slope, &out))
        return NULL;
    const Operand *x = take_batch(call, "x", state);
    const cenn_activation activation = take_activation(call, name, slope);
    const Operand *result = take_output(call, out, x);
    cenn_status status = CENN_OK;
    const size_t count = may_run(call, x) ? x->batch.count : 0;
    for (size_t n = 0; n < count && !status; n++) {
        const cenn_plane image = image_of(&x->batch, n), own = image_of(&result->batch, n);
        status = cenn_activate(activation, &image, &own);
    }
    return deliver_output(call, result, status);
}

PyObject *py_layer_forward(Call *call, PyObject *arguments)
{
    PyObject *outputs, *inputs, *out, *threads;
    LayerArguments given;
    double bias;
    if (!PyArg_ParseTuple(arguments, "OOOOdOOOOO", &outputs, &inputs, &given.a, &given.b, &bias,
                          &given.slope, &given.boundary, &given.activation, &out, &threads))
        return NULL;
    const Operand *y = take_batch(call, "y", outputs);
    const Operand *u = take_grid(call, "u", inputs, y);
    cenn_layer layer = take_layer(call, &given, y);
    layer.bias = bias;
    const Operand *result = take_output(call, out, y);
    cenn_pool *pool = take_pool(call, threads);
    if (!may_run(call, y))
        return NULL;
    return deliver_output(call, result,
                          cenn_batch_layer_forward_sides(pool, &layer, given.sides, &y->batch,
                                                         &u->batch, &result->batch));
}

PyObject *py_layer_backward(Call *call, PyObject *arguments)
{
    PyObject *grids[4], *out[4], *threads;
    LayerArguments given;
    if (!PyArg_ParseTuple(arguments, "OOOOOOOOO(OOOO)O", &grids[0], &grids[1], &grids[2], &grids[3],
                          &given.a, &given.b, &given.slope, &given.boundary, &given.activation,
                          &out[0], &out[1], &out[2], &out[3], &threads))
        return NULL;
    const Operand *grad = take_batch(call, "grad", grids[0]);
    const Operand *y_next = take_grid(call, "y_next", grids[1], grad);
    const Operand *y = take_grid(call, "y", grids[2], grad);
    const Operand *u = take_grid(call, "u", grids[3], grad);
    const cenn_layer layer = take_layer(call, &given, grad);
    const Operand *of_y = take_output(call, out[0], grad);
    const Operand *of_u = take_output(call, out[1], grad);
    const Operand *of_a = take_taps_output(call, out[2], given.feedback);
    const Operand *of_b = take_taps_output(call, out[3], given.control);
    cenn_batch_gradients gradients = {of_y->batch, of_u->batch, of_a->plane, of_b->plane, 0};
    cenn_pool *pool = take_pool(call, threads);
    cenn_status status = CENN_OK;
    if (may_run(call, grad))
        status = cenn_batch_layer_backward_sides(pool, &layer, given.sides, &grad->batch,
                                                 &y_next->batch, &y->batch, &u->batch, &gradients);
    if (!deliver(call, status))
        return NULL;
    return Py_BuildValue("OOOOd", output_of(of_y), output_of(of_u), output_of(of_a),
                         output_of(of_b), gradients.bias);
}
