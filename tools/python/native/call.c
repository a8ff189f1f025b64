#include "tools/python/native/call.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Taking the GIL can mean a wait of 5 ms, so a long call does it seldom. */
static const double turn_seconds = 0.05;

static PyObject *diverged_error;
static locale_t c_locale; /* files have decimal points, whatever locale the program has set */

PyObject *prepare_calls(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale)
        return PyErr_NoMemory();
    diverged_error = PyErr_NewExceptionWithDoc(
        "cenn.DivergedError", "A solver's values grew without bound.", PyExc_ArithmeticError, NULL);
    return diverged_error;
}

PyObject *make_call(NativeFunction *function, PyObject *arguments)
{
    /* The operands and the messages are left unset: clearing them would slow a small call down. */
    Call call;
    call.count = 0;
    call.failed = false;
    call.thread = NULL;
    call.report = Py_None;
    call.reported = 0;
    PyObject *result = function(&call, arguments);
    while (call.count)
        PyBuffer_Release(&call.operands[--call.count].view);
    return result;
}

void insist(Call *call, bool condition, const char *format, ...)
{
    if (condition || call->failed)
        return;
    va_list arguments;
    va_start(arguments, format);
    PyErr_FormatV(PyExc_ValueError, format, arguments);
    va_end(arguments);
    call->failed = true;
}

static PyObject *exception_for(cenn_status status)
{
    switch (status) {
    case CENN_ERROR_TYPE:
        return PyExc_TypeError;
    case CENN_ERROR_MEMORY:
        return PyExc_MemoryError;
    case CENN_ERROR_NEEDS_SLEEF:
        return PyExc_NotImplementedError;
    case CENN_ERROR_DIVERGED:
        return diverged_error;
    default:
        return PyExc_ValueError;
    }
}

bool deliver(Call *call, cenn_status status)
{
    take_gil(call);
    if (status && !call->failed) {
        PyErr_SetString(exception_for(status), cenn_status_message(status));
        call->failed = true;
    }
    for (const Operand *o = call->operands; o < call->operands + call->count && !call->failed; o++)
        call->failed =
            o->destination && PyObject_SetItem(o->destination, Py_Ellipsis, o->view.obj) != 0;
    return !call->failed;
}

PyObject *output_of(const Operand *output)
{
    return output->destination ? output->destination : output->view.obj;
}

PyObject *deliver_output(Call *call, const Operand *output, cenn_status status)
{
    return deliver(call, status) ? Py_NewRef(output_of(output)) : NULL;
}

void release_gil(Call *call)
{
    call->thread = PyEval_SaveThread();
}

void take_gil(Call *call)
{
    if (call->thread)
        PyEval_RestoreThread(call->thread);
    call->thread = NULL;
}

int watch_call(void *context, double fraction)
{
    Call *call = context;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    const double now = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
    if (call->failed || now - call->reported < turn_seconds)
        return call->failed;
    call->reported = now;
    take_gil(call);
    call->failed = PyErr_CheckSignals() != 0;
    if (!call->failed && call->report != Py_None) {
        PyObject *result = PyObject_CallFunction(call->report, "d", fraction);
        call->failed = !result;
        Py_XDECREF(result);
    }
    release_gil(call);
    return call->failed;
}

static void raise_failure(const Messages *messages, const char *path)
{
    errno = messages->error;
    if (messages->cause)
        PyErr_SetString(exception_for(messages->cause), messages->failure);
    else if (messages->error == ENOMEM)
        PyErr_NoMemory();
    else if (messages->error)
        PyErr_SetFromErrnoWithFilename(PyExc_OSError, path);
    else
        PyErr_Format(PyExc_ValueError, "%s", messages->failure); /* which mends bad UTF-8 */
}

Messages *begin_work(Call *call)
{
    release_gil(call);
    call->messages = (Messages){.status = call->failed ? STATUS_FAILED : STATUS_OK};
    call->callers_locale = uselocale(c_locale);
    return &call->messages;
}

bool end_work(Call *call, const char *path)
{
    Messages *messages = &call->messages;
    uselocale(call->callers_locale);
    take_gil(call);
    for (char *rest, *line = strtok_r(messages->warnings, "\n", &rest); line && !call->failed;
         line = strtok_r(NULL, "\n", &rest))
        call->failed = PyErr_WarnFormat(PyExc_UserWarning, CALLERS_FRAME, "%s", line) != 0;
    if (has_failed(messages) && !call->failed)
        raise_failure(messages, path);
    call->failed |= has_failed(messages);
    return !call->failed;
}

PyObject *deliver_text(Call *call, const char *path, char *text)
{
    PyObject *result = end_work(call, path) ? Py_BuildValue("z", text) : NULL;
    free(text);
    return result;
}
