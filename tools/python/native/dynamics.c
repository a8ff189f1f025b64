#include "tools/python/native/terms.h"

#include <stdio.h>

typedef struct {
    Call call;
    PyObject *on_frame;
    int periodic;
    bool warned;
} Run;

static int show_frame(void *context, const cenn_plane *state, double time)
{
    Run *run = context;
    if (run->call.failed)
        return 1;
    take_gil(&run->call);
    PyObject *copy = array_of(state);
    PyObject *result = copy ? PyObject_CallFunction(run->on_frame, "Od", copy, time) : NULL;
    run->call.failed = !result;
    Py_XDECREF(copy);
    Py_XDECREF(result);
    release_gil(&run->call);
    return run->call.failed;
}

/* With the GIL. */
static void warn_of_period(Run *run)
{
    run->warned = true;
    run->call.failed = PyErr_WarnEx(PyExc_RuntimeWarning,
                                    "the run looks periodic, and may never settle; give it a time",
                                    CALLERS_FRAME) != 0;
}

static int watch_run(void *context, double fraction)
{
    Run *run = context;
    if (run->periodic && !run->warned && !run->call.failed) {
        take_gil(&run->call);
        warn_of_period(run);
        release_gil(&run->call);
    }
    return watch_call(&run->call, fraction);
}

static void check_step(Call *call, const cenn_simulation *s)
{
    double limit = 0, safe = 0;
    if (!deliver(call, cenn_default_step(s, &safe)) || s->step <= safe ||
        !deliver(call, cenn_step_limit(s, &limit)) || s->step <= limit)
        return;
    char text[128];
    (void)snprintf(text, sizeof text,
                   "step=%g is beyond this template's stable limit of %.3g; step=%g is safe",
                   s->step, limit, safe);
    call->failed = PyErr_WarnEx(PyExc_RuntimeWarning, text, CALLERS_FRAME) != 0;
}

static void choose_step(Call *call, cenn_simulation *s)
{
    if (!call->failed && s->step > 0 && s->method < CENN_METHOD_DISCRETE)
        check_step(call, s);
    else if (!call->failed)
        deliver(call, cenn_default_step(s, &s->step));
    for (size_t t = 0; t < s->term_count && !call->failed; t++)
        insist(call,
               s->terms[t].neighbour == CENN_SIGNAL_INPUT ||
                   s->terms[t].delay / s->step <= CENN_MAX_DELAY_STEPS,
               "a delay is more than the limit of %d steps", CENN_MAX_DELAY_STEPS);
}

static PyObject *simulate(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    PyObject *inputs, *state, *a, *b, *bias_map, *frozen, *boundary, *system;
    SystemStorage storage;
    int method, frame_steps;
    Run run;
    run.periodic = 0;
    run.warned = false;
    if (!PyArg_ParseTuple(arguments, "(OOOOOO)dOiddddiOiO", &inputs, &state, &a, &b, &bias_map,
                          &frozen, &s.bias, &boundary, &method, &s.step, &s.time, &s.max_time,
                          &s.tolerance, &s.threads, &run.on_frame, &frame_steps, &system))
        return NULL;
    Call *call = &run.call;
    begin_call(call);
    const Operand *u = take_grid(call, "u", inputs, NULL);
    s.a = take_taps(call, "A", a, u)->plane;
    s.b = take_taps(call, "B", b, u)->plane;
    s.bias_map = take_optional_grid(call, "z", bias_map, u)->plane;
    s.frozen = take_optional_grid(call, "frozen", frozen, u)->plane;
    s.boundary = take_boundary(call, boundary);
    const Operand *x = take_grid(call, "state", state, system == Py_None ? u : NULL);
    take_system(call, system, u->plane.type, &storage, &s);
    s.method = (cenn_method)method;
    s.frame = run.on_frame == Py_None ? NULL : show_frame;
    s.frame_steps = (uint64_t)frame_steps;
    s.progress = watch_run;
    s.user = &run;
    s.periodic = &run.periodic;
    choose_step(call, &s);
    cenn_simulation_outcome outcome = {0};
    if (RUN_WITHOUT_GIL(call, cenn_simulate(&s, &u->plane, &x->plane, &outcome)) && run.periodic &&
        !run.warned)
        warn_of_period(&run);
    if (call->failed)
        return end_call(call, NULL);
    return end_call(call, Py_BuildValue("dNKd", outcome.time, PyBool_FromLong(outcome.settled),
                                        (unsigned long long)outcome.steps, s.step));
}

/* The layers of x stand one above the other. */
static PyObject *evaluate(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    PyObject *state, *inputs, *drive, *boundary, *system;
    SystemStorage storage;
    int as_sum;
    if (!PyArg_ParseTuple(arguments, "OOOOOp", &state, &inputs, &drive, &boundary, &system,
                          &as_sum))
        return NULL;
    Call call;
    begin_call(&call);
    const Operand *x = take_grid(&call, "x", state, NULL);
    const Operand *u = take_optional_grid(&call, "u", inputs, NULL);
    s.bias_map = take_optional_grid(&call, "drive", drive, x)->plane;
    s.boundary = take_boundary(&call, boundary);
    take_system(&call, system, x->plane.type, &storage, &s);
    const Operand *out = take_output(&call, Py_None, x);
    cenn_status status = CENN_OK;
    if (!call.failed) {
        release_gil(&call);
        status = (as_sum ? cenn_system_sum : cenn_system_derivative)(&s, &u->plane, &x->plane,
                                                                     &out->plane);
    }
    return end_with(&call, status, out);
}

PyMethodDef dynamics_methods[] = {
    {"evaluate", evaluate, METH_VARARGS, NULL},
    {"simulate", simulate, METH_VARARGS, NULL},
    {0},
};
