/*
 * Errors, options, and arguments other than arrays.
 *
 * An error does not return. MATLAB then frees every mxArray and all memory from mxCalloc, so the
 * code here uses no other memory. The one exception is a template, which templates.c looks after.
 */
#ifndef CENN_OCTAVE_ARGUMENTS_H
#define CENN_OCTAVE_ARGUMENTS_H

#include <cenn/cenn.h>
#include <mex.h>
#include <stdbool.h>
#include <stdlib.h>

/* The abort is never reached. It tells the compiler that nothing after an error runs. */
#define RAISE(id, ...) (mexErrMsgIdAndTxt("cenn:" id, __VA_ARGS__), abort())
#define WARN(id, ...) mexWarnMsgIdAndTxt("cenn:" id, __VA_ARGS__)

enum {
    MAX_OPTIONS = 32
};

/* A value, with the name that messages call it by. The array is NULL if it was not given. */
typedef struct {
    const char *name;
    const mxArray *array;
} Argument;

/* Named options. An empty value counts as not given. */
typedef struct {
    const char *names[MAX_OPTIONS + 1];
    const mxArray *values[MAX_OPTIONS];
} Options;

typedef struct {
    cenn_boundary ends, sides; /* above and below; left and right, with the corners */
} BoundaryPair;

/* Raises the error that goes with any status but CENN_OK. */
void check_status(cenn_status status);

/*
 * A progress callback that cancels the library's call on Ctrl-C, since it must not be jumped out
 * of. The interrupt stays pending, and check_status hands it back to the interpreter.
 */
cenn_progress cancel_if_interrupted;

/* Adds names that options may have. Here and below, a list of names ends with NULL. */
void allow_options(Options *options, const char *const *names);

/* These set options from a cell array of names and values, or from one element of a struct. */
void set_pairs(Options *options, const mxArray *pairs);
void set_fields(Options *options, const mxArray *records, size_t index);

Argument option(const Options *options, const char *name);

bool is_text(Argument argument);
bool is_word(Argument argument, const char *word);
const char *take_text(Argument argument);

/* These return `otherwise` for an argument that was not given. */
int take_choice(Argument argument, const char *const *names, int otherwise);
double take_number(Argument argument, double low, double high, double otherwise);
double take_whole(Argument argument, double low, double high, double otherwise);
BoundaryPair take_boundaries(Argument argument, double otherwise);

bool is_pair(BoundaryPair boundaries);

/* Returns one boundary, or a cell array of two if `sides` is not NULL. */
mxArray *make_boundaries(cenn_boundary ends, const cenn_boundary *sides);

/* A struct array of `count` elements. */
mxArray *make_records(size_t count, const char *const *fields);

#endif
