/* The 8-bit layer, and quantising a float one. */
#include "tools/python/native/arrays.h"

static cenn_fixed_cells cells_of(const Operand *operand)
{
    const cenn_plane *p = &operand->plane;
    cenn_fixed_cells cells = cenn_fixed_i8(p->data, p->rows, p->cols, p->stride);
    cells.type = p->data && *operand->view.format == 'B' ? CENN_FIXED_U8 : CENN_FIXED_I8;
    cells.count = operand->batch.count;
    cells.pitch = operand->batch.pitch;
    return cells;
}

/* Floats are refused with a TypeError, as they are for an index. */
static int32_t take_whole(Call *call, const char *name, PyObject *number, int32_t least,
                          int32_t most)
{
    if (call->failed)
        return 0;
    if (!PyIndex_Check(number)) {
        PyErr_Format(PyExc_TypeError, "%s must be a whole number, not %R", name, number);
        call->failed = true;
        return 0;
    }
    int overflow;
    const long long value = PyLong_AsLongLongAndOverflow(number, &overflow);
    call->failed = value == -1 && PyErr_Occurred();
    insist(call, !overflow && value >= least && value <= most, "%s must be from %d to %d, not %S",
           name, least, most, number);
    return (int32_t)value;
}

static void check_level(Call *call, cenn_boundary boundary, cenn_fixed_type type)
{
    const int least = type == CENN_FIXED_I8 ? INT8_MIN : 0, most = least + UINT8_MAX;
    insist(call,
           boundary.value >= least && boundary.value <= most &&
               boundary.value == (int)boundary.value,
           "a fixed boundary must be a whole number from %d to %d", least, most);
}

/*
 * Takes a template and its input, unless the template is None. The first input taken sets `like`.
 */
static void take_input(Call *call, const char *const names[2], PyObject *taps, PyObject *values,
                       const Operand **like, cenn_plane *weights, cenn_fixed_cells *cells)
{
    if (taps == Py_None)
        return;
    *weights = take_byte_taps(call, names[0], taps)->plane;
    const Operand *input = take_byte_cells(call, names[1], values, *like);
    *cells = cells_of(input);
    *like = *like ? *like : input;
}

PyObject *py_fixed_layer(Call *call, PyObject *arguments)
{
    PyObject *outputs, *inputs, *feedback, *control, *bias, *shift, *boundary, *out, *threads;
    if (!PyArg_UnpackTuple(arguments, "fixed_layer", 9, 9, &outputs, &inputs, &feedback, &control,
                           &bias, &shift, &boundary, &out, &threads))
        return NULL;
    const Operand *like = NULL;
    cenn_plane a = CENN_NO_PLANE, b = CENN_NO_PLANE;
    cenn_fixed_cells y = {0}, u = {0};
    take_input(call, (const char *[]){"A", "y"}, feedback, outputs, &like, &a, &y);
    take_input(call, (const char *[]){"B", "u"}, control, inputs, &like, &b, &u);
    insist(call, like, "A and B cannot both be None");
    insist(call, !a.data || !b.data || (a.rows == b.rows && a.cols == b.cols),
           "A and B must be of one size, not (%zu, %zu) and (%zu, %zu)", a.rows, a.cols, b.rows,
           b.cols);
    cenn_boundary sides;
    cenn_fixed_settings settings = CENN_FIXED_SETTINGS_INIT;
    settings.a = a.data;
    settings.b = b.data;
    settings.rows = (a.data ? a : b).rows;
    settings.cols = (a.data ? a : b).cols;
    settings.bias = take_whole(call, "b", bias, INT32_MIN, INT32_MAX);
    settings.shift = take_whole(call, "shift", shift, 0, CENN_FIXED_MAX_SHIFT);
    settings.boundary = take_boundaries(call, boundary, &sides);
    settings.sides = &sides;
    const Operand *result = take_output(call, out, like);
    const cenn_fixed_cells y_next = cells_of(result);
    check_level(call, settings.boundary, y_next.type);
    check_level(call, sides, y_next.type);
    cenn_pool *pool = take_pool(call, threads);
    if (!may_run(call, result))
        return NULL;
    return deliver_output(call, result, cenn_fixed_layer(pool, &settings, &y, &u, &y_next));
}

/* _fixed.py has checked the arguments and made the arrays. Only overflow is left to report here. */
PyObject *py_quantise(Call *call, PyObject *arguments)
{
    PyObject *templates[2], *rounded[2], *boundary;
    cenn_layer layer = {0};
    int bits, is_unsigned;
    if (!PyArg_ParseTuple(arguments, "(OO)dOip(OO)", &templates[0], &templates[1], &layer.bias,
                          &boundary, &bits, &is_unsigned, &rounded[0], &rounded[1]))
        return NULL;
    layer.a = take_optional_grid(call, "A", templates[0], NULL)->plane;
    layer.b = take_optional_grid(call, "B", templates[1], NULL)->plane;
    layer.boundary = take_boundary(call, boundary);
    insist(call, fabs(layer.boundary.value) <= 1, "a fixed boundary must be from -1 to 1, not %S",
           boundary);
    int8_t *a = take_bytes(call, rounded[0], layer.a.rows * layer.a.cols);
    int8_t *b = take_bytes(call, rounded[1], layer.b.rows * layer.b.cols);
    cenn_fixed_settings settings = CENN_FIXED_SETTINGS_INIT;
    double error = 0;
    const cenn_fixed_type type = is_unsigned ? CENN_FIXED_U8 : CENN_FIXED_I8;
    const cenn_status status =
        call->failed ? CENN_OK : cenn_fixed_quantise(&layer, type, bits, a, b, &settings, &error);
    insist(call, status != CENN_ERROR_ARGUMENT,
           "a weight is too large for %d bits, or the bias for 32, even with no shift", bits);
    if (!deliver(call, status))
        return NULL;
    return Py_BuildValue("iiid", (int)settings.bias, settings.shift, (int)settings.boundary.value,
                         error);
}
