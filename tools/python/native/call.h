/*
 * One call from Python: its arrays, the GIL, and its exception. Once a call has failed, every step
 * here does nothing, so a function takes all its arguments in a row and looks only at the end.
 */
#ifndef CENN_TOOLS_PYTHON_NATIVE_CALL_H
#define CENN_TOOLS_PYTHON_NATIVE_CALL_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <cenn/cenn.h>
#include <locale.h>

#include "tools/formats/messages.h"

enum {
    MAX_OPERANDS = 12,
    CALLERS_FRAME = 2 /* a warning's stack level: past the package's own function */
};

typedef struct {
    union {
        cenn_plane plane; /* data NULL if absent */
        cenn_batch batch; /* which starts with that plane; a grid is a batch of one */
    };
    Py_buffer view;        /* view.obj is the array */
    PyObject *destination; /* the caller's `out`, where the array only stands in for it */
} Operand;

typedef struct {
    Operand operands[MAX_OPERANDS];
    size_t count;
    bool failed;           /* an exception is set */
    PyThreadState *thread; /* while the GIL is released */
    PyObject *report;      /* None, or a function of the fraction that is done */
    double reported;       /* when Python last had a turn */
} Call;

/* Once, when the module loads. Returns DivergedError. */
PyObject *prepare_calls(void);

void begin_call(Call *call);

/* Raises what `status` stands for, or copies results to their destinations. False if it failed. */
bool deliver(Call *call, cenn_status status);

/* Releases the arrays, and passes `result` on. */
PyObject *end_call(Call *call, PyObject *result);

/* Both, for a function that returns its one output. */
PyObject *end_with(Call *call, cenn_status status, const Operand *output);

/* The `out` that was given, or else the new array. Borrowed. */
PyObject *output_of(const Operand *output);

/* Fails the call unless `condition` holds; the rest is as for PyErr_Format. */
void insist(Call *call, bool condition, const char *format, ...);

void release_gil(Call *call);

/* If it was released. */
void take_gil(Call *call);

/* Makes a call into the library unless this one has failed, and delivers. */
#define RUN_WITHOUT_GIL(call, status) \
    (!(call)->failed && (release_gil(call), deliver(call, status)))

/* A cenn_progress for a Call without the GIL: lets signal handlers run, and tells `report`. */
int watch_call(void *context, double fraction);

/* A stay in tools/formats or tools/models: without the GIL, and in the C locale. */
typedef struct {
    Messages messages;
    locale_t callers;
} Work;

/* Returns the messages to pass on. They hold a failure from the start if the call has failed. */
Messages *begin_work(Call *call, Work *work);

/* Turns the warnings and the failure into Python's. `path` is the file that an OSError names. */
bool end_work(Call *call, Work *work, const char *path);

/* Ends the work and the call, and frees the text. Without one, the result is None. */
PyObject *end_with_text(Call *call, Work *work, const char *path, char *text);

/* What each file adds to the module. */
extern PyMethodDef kernel_methods[], network_methods[], dynamics_methods[], committee_methods[],
    file_methods[], model_methods[], learning_methods[], settle_methods[], fixed_methods[];

#endif
