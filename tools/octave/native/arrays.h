/*
 * MATLAB's arrays as planes.
 *
 * MATLAB stores a matrix by columns, so a plane over its memory shows the matrix transposed. That
 * suits the kernels, as transposing all their inputs only transposes the result. The solvers get a
 * copy by rows instead: it is cheap beside a run, and they then add in the order, and so give the
 * bits, of the command and of Python.
 *
 * The pages of an H×W×N array become grids that stand one above the other in the plane.
 */
#ifndef CENN_OCTAVE_ARRAYS_H
#define CENN_OCTAVE_ARRAYS_H

#include "arguments.h"

typedef struct {
    cenn_type type;
    bool by_rows;
} Layout;

/* For the numbers of a template. */
#define DOUBLES_BY_ROWS ((Layout){CENN_F64, true})

/* The planes here have no gaps, so one index finds a cell. */
static inline double cell_at(cenn_plane plane, size_t n)
{
    return plane.type == CENN_F32 ? ((float *)plane.data)[n] : ((double *)plane.data)[n];
}

static inline void set_cell(cenn_plane plane, size_t n, double value)
{
    if (plane.type == CENN_F32)
        ((float *)plane.data)[n] = (float)value;
    else
        ((double *)plane.data)[n] = value;
}

static inline size_t bytes_of(cenn_plane plane)
{
    return plane.rows * plane.cols * (plane.type == CENN_F32 ? sizeof(float) : sizeof(double));
}

/* Single stays single, and anything else becomes double. */
cenn_type type_of(const mxArray *array);

/* These give an absent plane for an argument that was not given. True is 1 and false is 0. */
cenn_plane take_pages(Argument argument, Layout layout);
cenn_plane take_matrix(Argument argument, Layout layout);

/* A template's weights: a matrix with odd sides. */
cenn_plane take_weights(Argument argument, Layout layout);

/* Pages by rows, in which true is white and false is black, as imread has it. */
cenn_plane take_picture(Argument argument, cenn_type type);

/* A logical array by rows, which stays in bytes. */
cenn_picture take_bytes(Argument argument);

/* The argument must be a matrix of double, single or logical. */
void check_matrix(Argument argument);

/* If it was given, the argument must have `pages` pages of the size of the matrix `like`. */
void check_size(Argument argument, Argument like, size_t pages);

/*
 * An array whose memory is `pages` planes of the shape and type of `like`. It is not cleared.
 * Several pages lie along the fourth dimension, which `transposed` makes the third.
 */
mxArray *make_like(cenn_plane like, size_t pages);

/* A plane over the memory of an array of double or single. */
cenn_plane plane_over(const mxArray *array);

/* Turns an array by columns into one by rows, and back. */
mxArray *transposed(const mxArray *array);

/* A copy of an f64 plane with no gaps, as MATLAB shows it. It holds `rows`×`cols` pages. */
mxArray *make_pages(cenn_plane plane, size_t rows, size_t cols);
mxArray *make_matrix(cenn_plane plane);

#endif
