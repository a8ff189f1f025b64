/*
 * The functions behind the package's .m files. Each takes the arguments that its file passes on,
 * with a cell array of options last, and sets all of its outputs.
 */
#ifndef CENN_OCTAVE_FUNCTIONS_H
#define CENN_OCTAVE_FUNCTIONS_H

#include <mex.h>

enum {
    MAX_OUTPUTS = 3
};

typedef void Function(mxArray **outputs, const mxArray **inputs);

Function correlate, derivative, layer_forward, layer_backward; /* kernels.c */
Function list_builtins, parse_matcnn, complete_template;       /* templates.c */
Function run, settle;                                          /* runs.c */
Function learn;                                                /* learning.c */

#endif
