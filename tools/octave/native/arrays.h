/*
 * MATLAB's arrays as planes.
 *
 * MATLAB stores a matrix by columns, so a plane over its memory shows the matrix transposed. That
 * suits the kernels, as transposing all their inputs only transposes the result. The solvers get a
 * row-major copy instead. It costs little beside a run, and they then add in the same order as
 * under the command and Python, and so give the same bits.
 *
 * The pages of an H×W×N array become N grids, stacked vertically in one plane.
 */
#ifndef CENN_OCTAVE_ARRAYS_H
#define CENN_OCTAVE_ARRAYS_H

#include "arguments.h"

typedef struct {
    cenn_type type;
    bool by_rows;
} Layout;

/* The layout in which a template holds its weights. */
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

/* Takes a template's weights, which must be a matrix with odd sides. */
cenn_plane take_weights(Argument argument, Layout layout);

/* Takes a picture in row-major order. In a logical one, true is white, as imread has it. */
cenn_plane take_picture(Argument argument, cenn_type type);

/* Takes a logical array in row-major order, without converting it to floats. */
cenn_picture take_bytes(Argument argument);

/* The argument must be a matrix of double, single or logical. */
void check_matrix(Argument argument);

/* If it was given, the argument must have `pages` pages of the size of the matrix `like`. */
void check_size(Argument argument, Argument like, size_t pages);

/*
 * Makes an uninitialised array of `pages` planes with the shape and type of `like`. Several pages
 * lie along the fourth dimension, which `transposed` moves to the third.
 */
mxArray *make_like(cenn_plane like, size_t pages);

/* A plane over the memory of an array of double or single. */
cenn_plane plane_over(const mxArray *array);

/* Returns a copy in row-major order of a column-major array, or the reverse. */
mxArray *transposed(const mxArray *array);

/* Copies a contiguous f64 plane, which stacks `rows`×`cols` pages, into a new MATLAB array. */
mxArray *make_pages(cenn_plane plane, size_t rows, size_t cols);
mxArray *make_matrix(cenn_plane plane);

#endif
