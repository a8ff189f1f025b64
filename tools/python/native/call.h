/*
 * The state of one call from Python: its arrays, the GIL, and whether it has raised. Once a call
 * has failed, the take_ functions do nothing, so a function can take all its arguments and check
 * once.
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
    PyObject *destination; /* the caller's `out`, if the result must be copied there */
} Operand;

typedef struct {
    Operand operands[MAX_OPERANDS];
    size_t count;
    bool failed;           /* an exception is set */
    PyThreadState *thread; /* while the GIL is released */
    PyObject *report;      /* None, or a function of the fraction that is done */
    double reported;       /* the time at which Python's signal handlers last ran */
    Messages messages;     /* valid between begin_work and end_work, like the next field */
    locale_t callers_locale;
} Call;

/* Returns a new reference, or NULL with an exception set. */
typedef PyObject *NativeFunction(Call *call, PyObject *arguments);

/* The package's private functions, by source file. _native.NAME is implemented by py_NAME. */
/* clang-format off */
#define NATIVE_FUNCTIONS(X)                                                                      \
    X(madatron_step) X(committee_train) X(committee_predict) X(adatron)        /* committee.c */ \
    X(gaussian_patterns) X(prime_vectors)                                                        \
    X(simulate) X(reach) X(evaluate) X(open_simulator) X(advance)              /* dynamics.c */  \
    X(read_state) X(read_output) X(set_state) X(set_input) X(set_simulation)                     \
    X(read_template) X(format_template) X(write_file) X(parse_label)           /* files.c */     \
    X(read_image) X(write_image)                                                                 \
    X(fixed_layer) X(quantise)                                                 /* fixed.c */     \
    X(drive) X(derivative) X(activate) X(layer_forward) X(layer_backward)      /* kernels.c */   \
    X(simulate_backward) X(learn)                                              /* learning.c */  \
    X(read_model) X(format_model) X(score_model)                               /* models.c */    \
    X(train_classifier) X(train_committee)                                                       \
    X(network_forward) X(network_backward) X(open_pool)                        /* network.c */   \
    X(open_stage) X(settle)                                                    /* settle.c */
/* clang-format on */

#define DECLARE_FUNCTION(name) NativeFunction py_##name;
NATIVE_FUNCTIONS(DECLARE_FUNCTION)

/* Call this once, when the module loads. It returns the class DivergedError. */
PyObject *prepare_calls(void);

/* Runs the function with a new Call, and then releases the arrays that it took. */
PyObject *make_call(NativeFunction *function, PyObject *arguments);

/*
 * Takes the GIL back. Then it raises the exception for `status`, or on CENN_OK copies each stand-in
 * array to the caller's `out`. Returns false if the call has failed.
 */
bool deliver(Call *call, cenn_status status);

/* Calls deliver, and returns the function's one output array, or NULL. */
PyObject *deliver_output(Call *call, const Operand *output, cenn_status status);

/* A borrowed reference to the caller's `out`, or to the new array if none was given. */
PyObject *output_of(const Operand *output);

/* The result of a function that returns nothing. */
static inline PyObject *none_if(bool succeeded)
{
    return succeeded ? Py_NewRef(Py_None) : NULL;
}

/* Fails the call unless `condition` holds; the rest is as for PyErr_Format. */
void insist(Call *call, bool condition, const char *format, ...);

void release_gil(Call *call);

/* Takes the GIL back, if it was released. */
void take_gil(Call *call);

/*
 * Unless the call has failed, evaluates `status` without the GIL and delivers it. True on success.
 */
#define RUN_WITHOUT_GIL(call, status) \
    (!(call)->failed && (release_gil(call), deliver(call, status)))

/* A cenn_progress callback whose context is a Call. It runs signal handlers, and calls `report`. */
int watch_call(void *context, double fraction);

/*
 * Calls into tools/formats and tools/models go between these two, so that they run without the GIL
 * and in the C locale. begin_work returns the Messages to pass to them, which already hold a
 * failure if the call has failed. end_work turns the messages into Python's warnings and exception;
 * `path` is the file that an OSError names.
 */
Messages *begin_work(Call *call);
bool end_work(Call *call, const char *path);

/* Calls end_work, frees the text, and returns it as a str. NULL text gives None. */
PyObject *deliver_text(Call *call, const char *path, char *text);

#endif
