/* <cenn/committee.h>. _committee.py has checked the arguments, and makes the arrays to fill. */
#include "tools/python/native/arrays.h"

typedef struct {
    PyObject *patterns, *labels, *weights, *table;
} TaskArguments;

typedef struct {
    const Operand *patterns, *weights;
    int *labels, *table;
} TaskOperands;

static int *take_table(Call *call, PyObject *table, size_t hidden)
{
    insist(call, table == Py_None || hidden <= CENN_MAX_TABLE_HIDDEN, "too many units");
    return call->failed || table == Py_None ? NULL : take_bytes(call, table, sizeof(int) << hidden);
}

static TaskOperands take_task(Call *call, TaskArguments given)
{
    TaskOperands task = {.patterns = take_grid(call, "patterns", given.patterns, NULL)};
    task.weights = take_optional_grid(call, "weights", given.weights, NULL);
    task.labels = take_bytes(call, given.labels, task.patterns->plane.rows * sizeof(int));
    task.table = take_table(call, given.table, task.weights->plane.rows);
    return task;
}

PyObject *py_madatron_step(Call *call, PyObject *arguments)
{
    cenn_committee_options o = {
        sizeof o,   .max_nodes = 100000000, .tolerance = 1e-10, .max_sweeps = 1000000,
        .batch = 1, .progress = watch_call, .user = call};
    TaskArguments given;
    if (!PyArg_ParseTuple(arguments, "OOOOd", &given.patterns, &given.labels, &given.weights,
                          &given.table, &o.q))
        return NULL;
    const TaskOperands task = take_task(call, given);
    const Operand *change = take_output(call, Py_None, task.weights);
    o.table = task.table;
    cenn_step_outcome outcome = {0};
    if (!RUN_WITHOUT_GIL(call, cenn_madatron_step(&o, &task.patterns->plane, task.labels,
                                                  &task.weights->plane, &change->plane, &outcome)))
        return NULL;
    return Py_BuildValue("Oi", output_of(change), outcome.exact);
}

PyObject *py_committee_train(Call *call, PyObject *arguments)
{
    cenn_committee_options o = CENN_COMMITTEE_OPTIONS_INIT;
    TaskArguments given;
    int rule;
    unsigned long long nodes, steps, patience, seed;
    if (!PyArg_ParseTuple(arguments, "OOOOdiKiiKKdKp", &given.patterns, &given.labels,
                          &given.weights, &given.table, &o.q, &o.width, &nodes, &rule, &o.batch,
                          &steps, &patience, &o.cooling, &seed, &o.warm_start))
        return NULL;
    const TaskOperands task = take_task(call, given);
    o.table = task.table;
    o.rule = (cenn_rule)rule;
    o.max_nodes = nodes;
    o.max_steps = steps;
    o.patience = patience;
    o.seed = seed;
    o.progress = watch_call;
    o.user = call;
    cenn_committee_outcome outcome = {0};
    if (!RUN_WITHOUT_GIL(call, cenn_committee_train(&o, &task.patterns->plane, task.labels,
                                                    &task.weights->plane, &outcome)))
        return NULL;
    return Py_BuildValue("nKKK", (Py_ssize_t)outcome.errors, (unsigned long long)outcome.steps,
                         (unsigned long long)outcome.nodes, (unsigned long long)outcome.restarts);
}

PyObject *py_committee_predict(Call *call, PyObject *arguments)
{
    TaskArguments given;
    if (!PyArg_ParseTuple(arguments, "OOOO", &given.patterns, &given.labels, &given.weights,
                          &given.table))
        return NULL;
    const TaskOperands task = take_task(call, given);
    return none_if(
        RUN_WITHOUT_GIL(call, cenn_committee_predict(task.table, &task.weights->plane,
                                                     &task.patterns->plane, task.labels)));
}

PyObject *py_adatron(Call *call, PyObject *arguments)
{
    cenn_adatron_options o = {sizeof o, .progress = watch_call, .user = call};
    TaskArguments given = {.table = Py_None};
    unsigned long long sweeps;
    if (!PyArg_ParseTuple(arguments, "OOOdK", &given.patterns, &given.labels, &given.weights,
                          &o.tolerance, &sweeps))
        return NULL;
    const TaskOperands task = take_task(call, given);
    o.max_sweeps = sweeps;
    cenn_adatron_outcome outcome = {0};
    if (!RUN_WITHOUT_GIL(call, cenn_adatron(&o, &task.patterns->plane, task.labels,
                                            &task.weights->plane, &outcome)))
        return NULL;
    return Py_BuildValue("dKN", outcome.margin, (unsigned long long)outcome.sweeps,
                         PyBool_FromLong(outcome.converged));
}

PyObject *py_gaussian_patterns(Call *call, PyObject *arguments)
{
    TaskArguments given = {.weights = Py_None, .table = Py_None};
    unsigned long long seed;
    if (!PyArg_ParseTuple(arguments, "OOK", &given.patterns, &given.labels, &seed))
        return NULL;
    const TaskOperands task = take_task(call, given);
    return none_if(
        RUN_WITHOUT_GIL(call, cenn_gaussian_patterns(seed, &task.patterns->plane, task.labels)));
}

PyObject *py_prime_vectors(Call *call, PyObject *arguments)
{
    PyObject *outputs, *masks;
    int hidden, output;
    Py_ssize_t capacity;
    if (!PyArg_ParseTuple(arguments, "OiiOn", &outputs, &hidden, &output, &masks, &capacity))
        return NULL;
    const int *table = take_table(call, outputs, (size_t)hidden);
    cenn_prime *primes = take_bytes(call, masks, (size_t)capacity * sizeof *primes);
    size_t count = 0;
    const bool done = RUN_WITHOUT_GIL(
        call, cenn_prime_vectors(table, hidden, output, primes, (size_t)capacity, &count));
    return done ? PyLong_FromSize_t(count) : NULL;
}
