#include "tools/python/native/terms.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    Call *call; /* the one in progress; a simulator outlives its calls */
    PyObject *on_frame;
    int periodic;
    bool warned;
    const char *doubt;         /* why the default step may be unsafe; NULL once warned of */
    cenn_simulator *simulator; /* NULL for a single run */
} WatchedRun;

#define SIMULATOR_CAPSULE "cenn.Simulator"

static int show_frame(void *context, const cenn_plane *state, double time)
{
    WatchedRun *run = context;
    if (run->call->failed)
        return 1;
    take_gil(run->call);
    PyObject *copy = array_of(state);
    PyObject *result = copy ? PyObject_CallFunction(run->on_frame, "Od", copy, time) : NULL;
    run->call->failed = !result;
    Py_XDECREF(copy);
    Py_XDECREF(result);
    release_gil(run->call);
    return run->call->failed;
}

/* Needs the GIL. A doubtful step may be what causes the period, so one warning covers both. */
static void warn_of_period(WatchedRun *run)
{
    const char *more = run->doubt ? ", and method='rk45', as no fixed step can be vouched for" : "";
    run->warned = true;
    run->doubt = NULL;
    run->call->failed =
        PyErr_WarnFormat(PyExc_RuntimeWarning, CALLERS_FRAME,
                         "the run looks periodic, and may never settle; give it a time%s",
                         more) != 0;
}

static void warn_of_doubt(WatchedRun *run)
{
    if (run->doubt && !run->call->failed)
        run->call->failed = PyErr_WarnFormat(PyExc_RuntimeWarning, CALLERS_FRAME,
                                             "%s, so no fixed step can be vouched for; use "
                                             "method='rk45', or give a step",
                                             run->doubt) != 0;
    run->doubt = NULL;
}

static int watch_run(void *context, double fraction)
{
    WatchedRun *run = context;
    if (run->periodic && !run->warned && !run->call->failed) {
        take_gil(run->call);
        warn_of_period(run);
        release_gil(run->call);
    }
    return watch_call(run->call, fraction);
}

static void check_step(Call *call, const cenn_simulation *s)
{
    double limit = 0, safe = 0;
    if (!deliver(call, cenn_default_step(s, &safe)) || s->step <= safe ||
        !deliver(call, cenn_step_limit(s, &limit)) || s->step <= limit * (1 + 1e-8))
        return;
    /* With few digits, a step just beyond the limit would seem to be within it. */
    const bool close = s->step < 1.01 * limit;
    char text[160];
    (void)snprintf(text, sizeof text,
                   "step=%.*g is beyond this template's stable limit of %.*g; step=%g is safe",
                   close ? 10 : 6, s->step, close ? 10 : 3, limit, safe);
    call->failed = PyErr_WarnEx(PyExc_RuntimeWarning, text, CALLERS_FRAME) != 0;
}

static void choose_step(WatchedRun *run, cenn_simulation *s)
{
    Call *call = run->call;
    const bool fixed = s->method == CENN_METHOD_EULER || s->method == CENN_METHOD_RK4;
    const char *obstacle = cenn_method_obstacle(s);
    insist(call, !obstacle, "method='rk45' cannot serve %s; use 'rk4' or 'euler'", obstacle);
    if (call->failed)
        return;
    if (s->step > 0 && fixed)
        check_step(call, s);
    else if ((s->step <= 0 || s->method != CENN_METHOD_RK45) &&
             deliver(call, cenn_default_step(s, &s->step)))
        run->doubt = cenn_step_doubt(s);
    for (size_t t = 0; t < s->term_count && !call->failed; t++)
        insist(call,
               s->terms[t].neighbour == CENN_SIGNAL_INPUT ||
                   s->terms[t].delay / s->step <= CENN_MAX_DELAY_STEPS,
               "a delay is more than the limit of %d steps", CENN_MAX_DELAY_STEPS);
}

/*
 * Unpacks the tuple from `describe` in _dynamics.py. The result points into it and into `storage`.
 */
static cenn_simulation take_simulation(WatchedRun *run, PyObject *description,
                                       SystemStorage *storage)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    Call *call = run->call;
    PyObject *grid, *a, *b, *bias_map, *frozen, *boundary, *system;
    int method;
    call->failed = call->failed ||
                   !PyArg_ParseTuple(description, "(OOOOO)dOO(idd)(ddd)i", &grid, &a, &b, &bias_map,
                                     &frozen, &s.bias, &boundary, &system, &method, &s.step,
                                     &s.max_time, &s.tolerance, &s.rtol, &s.atol, &s.threads);
    if (call->failed)
        return s;
    const Operand *like = take_grid(call, "u", grid, NULL);
    s.a = take_taps(call, "A", a, like)->plane;
    s.b = take_taps(call, "B", b, like)->plane;
    s.bias_map = take_optional_grid(call, "z", bias_map, like)->plane;
    s.frozen = take_optional_grid(call, "frozen", frozen, like)->plane;
    s.boundary = take_boundary(call, boundary);
    take_system(call, system, like->plane.type, storage, &s);
    s.method = (cenn_method)method;
    s.progress = watch_run;
    s.user = run;
    s.periodic = &run->periodic;
    choose_step(run, &s);
    return s;
}

/* Issues any pending warnings, and returns a list with (time, settled, steps) for each outcome. */
static PyObject *list_outcomes(WatchedRun *run, const cenn_simulation_outcome *outcomes,
                               size_t count)
{
    if (!run->call->failed && run->periodic && !run->warned)
        warn_of_period(run);
    warn_of_doubt(run);
    PyObject *list = run->call->failed ? NULL : PyList_New((Py_ssize_t)count);
    for (size_t n = 0; list && n < count; n++) {
        PyObject *entry =
            Py_BuildValue("dNK", outcomes[n].time, PyBool_FromLong(outcomes[n].settled),
                          (unsigned long long)outcomes[n].steps);
        if (!entry || PyList_SetItem(list, (Py_ssize_t)n, entry))
            Py_CLEAR(list);
    }
    return list;
}

/* A single image is split among the threads. In a batch, each thread takes whole images. */
PyObject *py_simulate(Call *call, PyObject *arguments)
{
    PyObject *description, *inputs, *state, *handle;
    SystemStorage storage;
    double time;
    int frame_steps;
    WatchedRun run = {.call = call};
    if (!PyArg_ParseTuple(arguments, "O!OOdOiO", &PyTuple_Type, &description, &inputs, &state,
                          &time, &run.on_frame, &frame_steps, &handle))
        return NULL;
    cenn_simulation s = take_simulation(&run, description, &storage);
    const Operand *u = take_batch(call, "u", inputs), *x = take_batch(call, "state", state);
    cenn_pool *pool = take_pool(call, handle);
    s.time = time;
    if (time != CENN_UNTIL_SETTLED)
        warn_of_doubt(&run);
    s.frame = run.on_frame == Py_None ? NULL : show_frame;
    s.frame_steps = (uint64_t)frame_steps;
    const size_t count = call->failed ? 1 : x->batch.count;
    cenn_simulation_outcome *outcomes = calloc(count, sizeof *outcomes);
    (void)RUN_WITHOUT_GIL(
        call, !outcomes    ? CENN_ERROR_MEMORY
              : count == 1 ? cenn_simulate(&s, &u->plane, &x->plane, outcomes)
                           : cenn_batch_simulate(pool, &s, &u->batch, &x->batch, outcomes));
    PyObject *list = outcomes ? list_outcomes(&run, outcomes, count) : NULL;
    free(outcomes);
    return list ? Py_BuildValue("Nd", list, s.step) : NULL;
}

PyObject *py_reach(Call *call, PyObject *arguments)
{
    PyObject *description;
    SystemStorage storage;
    double time;
    WatchedRun run = {.call = call};
    if (!PyArg_ParseTuple(arguments, "O!d", &PyTuple_Type, &description, &time))
        return NULL;
    cenn_simulation s = take_simulation(&run, description, &storage);
    s.time = time;
    uint64_t rows = 0, cols = 0;
    const bool done = RUN_WITHOUT_GIL(call, cenn_simulation_reach(&s, &rows, &cols));
    return done ? Py_BuildValue("LL", (long long)rows, (long long)cols) : NULL;
}

static void close_simulator(PyObject *capsule)
{
    WatchedRun *run = PyCapsule_GetPointer(capsule, SIMULATOR_CAPSULE);
    cenn_simulator_close(run->simulator);
    free(run);
}

/* Returns the handle and the step. _simulator.py ensures that calls on one handle never overlap. */
PyObject *py_open_simulator(Call *call, PyObject *arguments)
{
    PyObject *description, *inputs, *state;
    if (!PyArg_ParseTuple(arguments, "O!OO", &PyTuple_Type, &description, &inputs, &state))
        return NULL;
    WatchedRun *run = calloc(1, sizeof *run);
    PyObject *handle =
        run ? PyCapsule_New(run, SIMULATOR_CAPSULE, close_simulator) : PyErr_NoMemory();
    if (!run || !handle) {
        free(run);
        return NULL;
    }
    SystemStorage storage;
    run->call = call;
    const cenn_simulation s = take_simulation(run, description, &storage);
    warn_of_doubt(run);
    const Operand *u = take_grid(call, "u", inputs, NULL),
                  *x = take_grid(call, "state", state, NULL);
    const bool opened =
        RUN_WITHOUT_GIL(call, cenn_simulator_open(&run->simulator, &s, &u->plane, &x->plane));
    PyObject *result = opened ? Py_BuildValue("Od", handle, s.step) : NULL;
    Py_DECREF(handle);
    return result;
}

/* Parses a simulator's handle and one more argument, and attaches the simulator to this call. */
static WatchedRun *resume(Call *call, PyObject *arguments, const char *format, void *argument)
{
    PyObject *handle;
    WatchedRun *run = PyArg_ParseTuple(arguments, format, &handle, argument)
                          ? PyCapsule_GetPointer(handle, SIMULATOR_CAPSULE)
                          : NULL;
    if (run)
        *run = (WatchedRun){call, .simulator = run->simulator};
    return run;
}

PyObject *py_advance(Call *call, PyObject *arguments)
{
    double time;
    cenn_simulation_outcome outcome = {0};
    WatchedRun *run = resume(call, arguments, "Od", &time);
    if (!run)
        return NULL;
    (void)RUN_WITHOUT_GIL(call, cenn_simulator_advance(run->simulator, time, &outcome));
    return list_outcomes(run, &outcome, 1);
}

static PyObject *pass_grid(Call *call, PyObject *arguments, const char *name,
                           cenn_status (*function)(cenn_simulator *, const cenn_plane *))
{
    PyObject *array;
    WatchedRun *run = resume(call, arguments, "OO", &array);
    if (!run)
        return NULL;
    const Operand *grid = take_grid(call, name, array, NULL);
    return none_if(RUN_WITHOUT_GIL(call, function(run->simulator, &grid->plane)));
}

PyObject *py_read_state(Call *call, PyObject *arguments)
{
    return pass_grid(call, arguments, "state", cenn_simulator_state);
}

PyObject *py_read_output(Call *call, PyObject *arguments)
{
    return pass_grid(call, arguments, "output", cenn_simulator_output);
}

PyObject *py_set_state(Call *call, PyObject *arguments)
{
    return pass_grid(call, arguments, "state", cenn_simulator_set_state);
}

PyObject *py_set_input(Call *call, PyObject *arguments)
{
    return pass_grid(call, arguments, "u", cenn_simulator_set_input);
}

/* Returns the step. */
PyObject *py_set_simulation(Call *call, PyObject *arguments)
{
    PyObject *description;
    SystemStorage storage;
    WatchedRun *run = resume(call, arguments, "OO", &description);
    if (!run)
        return NULL;
    const cenn_simulation s = take_simulation(run, description, &storage);
    warn_of_doubt(run);
    const bool done = RUN_WITHOUT_GIL(call, cenn_simulator_set_simulation(run->simulator, &s));
    return done ? PyFloat_FromDouble(s.step) : NULL;
}

/* Returns dx/dt, or with `as_sum` only the terms' sum. The layers of x are stacked vertically. */
PyObject *py_evaluate(Call *call, PyObject *arguments)
{
    cenn_simulation s = CENN_SIMULATION_INIT;
    PyObject *state, *inputs, *drive, *boundary, *system;
    SystemStorage storage;
    int as_sum;
    if (!PyArg_ParseTuple(arguments, "OOOOOp", &state, &inputs, &drive, &boundary, &system,
                          &as_sum))
        return NULL;
    const Operand *x = take_grid(call, "x", state, NULL);
    const Operand *u = take_optional_grid(call, "u", inputs, NULL);
    s.bias_map = take_optional_grid(call, "drive", drive, x)->plane;
    s.boundary = take_boundary(call, boundary);
    take_system(call, system, x->plane.type, &storage, &s);
    const Operand *out = take_output(call, Py_None, x);
    if (call->failed)
        return NULL;
    release_gil(call);
    return deliver_output(
        call, out,
        (as_sum ? cenn_system_sum : cenn_system_derivative)(&s, &u->plane, &x->plane, &out->plane));
}
