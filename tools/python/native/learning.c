#include "tools/python/native/terms.h"

#include <stdlib.h>

/* Handles one grid. The gradient of z is a grid if there is a bias map, and otherwise a number. */
PyObject *py_simulate_backward(Call *call, PyObject *arguments)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    cenn_run_gradients g = CENN_RUN_GRADIENTS_INIT;
    PyObject *grad, *inputs, *state, *a, *b, *bias_map, *boundary;
    int output;
    if (!PyArg_ParseTuple(arguments, "OOOOdOOOidd", &grad, &inputs, &state, &bias_map, &s.bias, &a,
                          &b, &boundary, &output, &s.step, &s.time))
        return NULL;
    const Operand *of_x = take_grid(call, "grad", grad, NULL),
                  *u = take_grid(call, "u", inputs, of_x),
                  *x = take_grid(call, "state", state, of_x),
                  *feedback = take_taps(call, "A", a, of_x),
                  *control = take_taps(call, "B", b, of_x);
    s.a = feedback->plane;
    s.b = control->plane;
    s.bias_map = take_optional_grid(call, "z", bias_map, of_x)->plane;
    cenn_boundary sides;
    s.boundary = take_boundaries(call, boundary, &sides);
    s.sides = &sides;
    s.output = (cenn_output)output;
    s.progress = watch_call;
    s.user = call;
    const Operand *of_a = take_taps_output(call, Py_None, feedback),
                  *of_b = take_taps_output(call, Py_None, control),
                  *of_u = take_output(call, Py_None, of_x),
                  *of_state = take_output(call, Py_None, of_x),
                  *of_map = s.bias_map.data ? take_output(call, Py_None, of_x) : NULL;
    g.a = of_a->plane;
    g.b = of_b->plane;
    g.u = of_u->plane;
    g.state = of_state->plane;
    g.bias_map = of_map ? of_map->plane : g.bias_map;
    const bool done =
        RUN_WITHOUT_GIL(call, cenn_simulate_backward(&s, &of_x->plane, &u->plane, &x->plane, &g));
    if (!done)
        return NULL;
    PyObject *of_z = of_map ? Py_NewRef(output_of(of_map)) : PyFloat_FromDouble(g.bias);
    return Py_BuildValue("OONOO", output_of(of_a), output_of(of_b), of_z, output_of(of_u),
                         output_of(of_state));
}

/* `pictures` is a tuple of packed planes: all the inputs, and then all the targets. */
PyObject *py_learn(Call *call, PyObject *arguments)
{
    cenn_learning_options o = CENN_LEARNING_OPTIONS_INIT;
    cenn_learned l = CENN_LEARNED_INIT;
    PyObject *pictures, *boundary;
    int symmetry, start;
    unsigned long long seed;
    if (!PyArg_ParseTuple(arguments, "O!iiidOidKi", &PyTuple_Type, &pictures, &o.radius, &symmetry,
                          &start, &o.state, &boundary, &o.rounds, &o.seconds, &seed, &o.threads))
        return NULL;
    o.symmetry = (cenn_symmetry)symmetry;
    o.start = (cenn_start)start;
    o.any_boundary = boundary == Py_None;
    o.boundary = o.any_boundary ? o.boundary : take_boundary(call, boundary);
    o.seed = seed;
    o.progress = watch_call;
    o.user = call;
    const size_t count = (size_t)PyTuple_Size(pictures) / 2;
    cenn_plane *planes = calloc(2 * count + 1, sizeof *planes);
    if (!planes)
        return PyErr_NoMemory();
    for (size_t n = 0; n < 2 * count; n++)
        planes[n] = take_packed_plane(call, PyTuple_GetItem(pictures, (Py_ssize_t)n), CENN_F32);
    const bool done = RUN_WITHOUT_GIL(call, cenn_learn(&o, count, planes, planes + count, &l));
    free(planes);
    if (!done)
        return NULL;
    const cenn_plane a = cenn_plane_f64(l.a, l.k, l.k, (ptrdiff_t)l.k),
                     b = cenn_plane_f64(l.b, l.k, l.k, (ptrdiff_t)l.k);
    return Py_BuildValue("NNd(id)(id)i(NddddN)", array_of(&a), array_of(&b), l.bias, l.start,
                         l.state, l.boundary.kind, l.boundary.value, l.symmetry,
                         PyBool_FromLong(l.exact), l.error, l.rms, l.margin, l.noise,
                         PyBool_FromLong(l.cut_short));
}
