#include "tools/python/native/arrays.h"

#include <stdlib.h>

/* Of one grid. z's gradient is a map if there is a bias map, and otherwise a number. */
static PyObject *simulate_backward(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    cenn_run_gradients g = CENN_RUN_GRADIENTS_INIT;
    PyObject *grad, *inputs, *state, *a, *b, *bias_map, *boundary, *sides;
    int output;
    if (!PyArg_ParseTuple(arguments, "OOOOdOO(OO)idd", &grad, &inputs, &state, &bias_map, &s.bias,
                          &a, &b, &boundary, &sides, &output, &s.step, &s.time))
        return NULL;
    Call call;
    begin_call(&call);
    const Operand *of_x = take_grid(&call, "grad", grad, NULL),
                  *u = take_grid(&call, "u", inputs, of_x),
                  *x = take_grid(&call, "state", state, of_x),
                  *feedback = take_taps(&call, "A", a, of_x),
                  *control = take_taps(&call, "B", b, of_x);
    s.a = feedback->plane;
    s.b = control->plane;
    s.bias_map = take_optional_grid(&call, "z", bias_map, of_x)->plane;
    s.boundary = take_boundary(&call, boundary);
    const cenn_boundary across = take_boundary(&call, sides);
    s.sides = &across;
    s.output = (cenn_output)output;
    s.progress = watch_call;
    s.user = &call;
    const Operand *of_a = take_taps_output(&call, Py_None, feedback),
                  *of_b = take_taps_output(&call, Py_None, control),
                  *of_u = take_output(&call, Py_None, of_x),
                  *of_state = take_output(&call, Py_None, of_x),
                  *of_map = s.bias_map.data ? take_output(&call, Py_None, of_x) : NULL;
    g.a = of_a->plane;
    g.b = of_b->plane;
    g.u = of_u->plane;
    g.state = of_state->plane;
    g.bias_map = of_map ? of_map->plane : g.bias_map;
    const bool done =
        RUN_WITHOUT_GIL(&call, cenn_simulate_backward(&s, &of_x->plane, &u->plane, &x->plane, &g));
    if (!done)
        return end_call(&call, NULL);
    PyObject *of_z = of_map ? Py_NewRef(output_of(of_map)) : PyFloat_FromDouble(g.bias);
    return end_call(&call, Py_BuildValue("OONOO", output_of(of_a), output_of(of_b), of_z,
                                         output_of(of_u), output_of(of_state)));
}

/* The pairs lie end to end in one array, each input before its target. Returns inputs, then
 * targets. */
static cenn_plane *take_pairs(Call *call, PyObject *cells, PyObject *shapes, size_t count)
{
    const int64_t *sizes = take_bytes(call, shapes, 2 * count * sizeof *sizes);
    size_t total = 0;
    for (size_t pair = 0; pair < count && !call->failed; pair++)
        total += 2 * (size_t)(sizes[2 * pair] * sizes[2 * pair + 1]);
    const float *next = take_bytes(call, cells, total * sizeof *next);
    cenn_plane *planes = call->failed ? NULL : calloc(2 * count + 1, sizeof *planes);
    if (!call->failed && !planes)
        deliver(call, CENN_ERROR_MEMORY);
    for (size_t n = 0; planes && n < 2 * count; n++) {
        const int64_t rows = sizes[n / 2 * 2], cols = sizes[n / 2 * 2 + 1];
        planes[n % 2 * count + n / 2] = cenn_plane_f32(next, (size_t)rows, (size_t)cols, cols);
        next += rows * cols;
    }
    return planes;
}

static PyObject *learn(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    cenn_learning_options o = CENN_LEARNING_OPTIONS_INIT;
    cenn_learned l = CENN_LEARNED_INIT;
    PyObject *cells, *shapes, *boundary;
    Py_ssize_t count;
    int symmetry, start;
    unsigned long long seed;
    if (!PyArg_ParseTuple(arguments, "(OOn)iiidOidKi", &cells, &shapes, &count, &o.radius,
                          &symmetry, &start, &o.state, &boundary, &o.rounds, &o.seconds, &seed,
                          &o.threads))
        return NULL;
    Call call;
    begin_call(&call);
    o.symmetry = (cenn_symmetry)symmetry;
    o.start = (cenn_start)start;
    o.any_boundary = boundary == Py_None;
    o.boundary = o.any_boundary ? o.boundary : take_boundary(&call, boundary);
    o.seed = seed;
    o.progress = watch_call;
    o.user = &call;
    cenn_plane *planes = take_pairs(&call, cells, shapes, (size_t)count);
    const bool done =
        RUN_WITHOUT_GIL(&call, cenn_learn(&o, (size_t)count, planes, planes + count, &l));
    free(planes);
    if (!done)
        return end_call(&call, NULL);
    const cenn_plane a = cenn_plane_f64(l.a, l.k, l.k, (ptrdiff_t)l.k),
                     b = cenn_plane_f64(l.b, l.k, l.k, (ptrdiff_t)l.k);
    return end_call(&call, Py_BuildValue("NNd(id)(id)i(NddddN)", array_of(&a), array_of(&b), l.bias,
                                         l.start, l.state, l.boundary.kind, l.boundary.value,
                                         l.symmetry, PyBool_FromLong(l.exact), l.error, l.rms,
                                         l.margin, l.noise, PyBool_FromLong(l.cut_short)));
}

PyMethodDef learning_methods[] = {
    {"simulate_backward", simulate_backward, METH_VARARGS, NULL},
    {"learn", learn, METH_VARARGS, NULL},
    {0},
};
