#include "arrays.h"

#include <string.h>

cenn_type type_of(const mxArray *array)
{
    return mxIsSingle(array) ? CENN_F32 : CENN_F64;
}

static void check_array(Argument argument)
{
    const mxArray *array = argument.array;
    const char *name = argument.name;
    if (!mxIsDouble(array) && !mxIsSingle(array) && !mxIsLogical(array))
        RAISE("type", "%s must be double, single or logical, not %s%s", name, mxGetClassName(array),
              mxIsNumeric(array) ? "; for a picture, pass 1 - 2 * im2double(picture)" : "");
    if (mxIsComplex(array) || mxIsSparse(array))
        RAISE("type", "%s must not be %s", name, mxIsSparse(array) ? "sparse" : "complex");
    if (mxIsEmpty(array))
        RAISE("size", "%s must not be empty", name);
    /* This expands a range such as 1:5. Octave 7 leaks if it was asked for the sizes before. */
    (void)mxGetData(array);
    if (mxGetNumberOfDimensions(array) > 4)
        RAISE("size", "%s has too many dimensions", name);
}

void check_matrix(Argument argument)
{
    check_array(argument);
    if (mxGetNumberOfDimensions(argument.array) > 2)
        RAISE("size", "%s must be a matrix, but it has %d dimensions", argument.name,
              (int)mxGetNumberOfDimensions(argument.array));
}

void check_size(Argument argument, Argument like, size_t pages)
{
    if (!argument.array)
        return;
    check_array(argument);
    const size_t rows = mxGetM(argument.array), cols = (size_t)mxGetDimensions(argument.array)[1];
    const size_t found = mxGetN(argument.array) / cols;
    if (rows != mxGetM(like.array) || cols != mxGetN(like.array))
        RAISE("size", "%s is %zux%zu, but %s is %zux%zu", argument.name, rows, cols, like.name,
              mxGetM(like.array), mxGetN(like.array));
    if (found != pages)
        RAISE("size", "%s must have a depth of %zu, not %zu", argument.name, pages, found);
}

/* A term's maps are H×W×R×C, with a page for each weight, so the last two axes are swapped too. */
mxArray *transposed(const mxArray *array)
{
    const double order[] = {2, 1, 4, 3};
    mxArray *inputs[] = {(mxArray *)array, mxCreateDoubleMatrix(1, 4, mxREAL)}, *result;
    memcpy(mxGetData(inputs[1]), order, sizeof order);
    mexCallMATLAB(1, &result, 2, inputs, "permute");
    return result;
}

cenn_plane plane_over(const mxArray *array)
{
    return (cenn_plane){mxGetData(array), type_of(array), mxGetN(array), mxGetM(array),
                        (ptrdiff_t)mxGetM(array)};
}

cenn_plane take_pages(Argument argument, Layout layout)
{
    if (!argument.array)
        return (cenn_plane)CENN_NO_PLANE;
    check_array(argument);
    mxArray *array = layout.by_rows ? transposed(argument.array) : (mxArray *)argument.array;
    mxArray *converted = array;
    if (mxIsLogical(array) || type_of(array) != layout.type)
        mexCallMATLAB(1, &converted, 1, &array, layout.type == CENN_F32 ? "single" : "double");
    return plane_over(converted);
}

cenn_plane take_matrix(Argument argument, Layout layout)
{
    if (argument.array)
        check_matrix(argument);
    return take_pages(argument, layout);
}

cenn_plane take_weights(Argument argument, Layout layout)
{
    const cenn_plane weights = take_matrix(argument, layout);
    if (weights.data && (weights.rows % 2 == 0 || weights.cols % 2 == 0 ||
                         weights.rows > CENN_MAX_K || weights.cols > CENN_MAX_K))
        RAISE("template", "%s is %zux%zu, but its sides must be odd and at most %d", argument.name,
              mxGetM(argument.array), mxGetN(argument.array), CENN_MAX_K);
    return weights;
}

cenn_plane take_picture(Argument argument, cenn_type type)
{
    if (!mxIsLogical(argument.array))
        return take_pages(argument, (Layout){type, true});
    const cenn_picture bytes = take_bytes(argument);
    const mxLogical *is_white = bytes.data;
    const cenn_plane cells =
        plane_over(make_like((cenn_plane){NULL, type, bytes.rows, bytes.cols, 0}, 1));
    for (size_t n = 0; n < cells.rows * cells.cols; n++)
        set_cell(cells, n, is_white[n] ? -1 : 1);
    return cells;
}

cenn_picture take_bytes(Argument argument)
{
    check_array(argument);
    cenn_picture picture = cenn_picture_of(plane_over(transposed(argument.array)));
    picture.type = CENN_PIXEL_BOOL;
    return picture;
}

mxArray *make_like(cenn_plane like, size_t pages)
{
    mwSize sizes[] = {(mwSize)like.cols, (mwSize)like.rows, 1, (mwSize)pages};
    return mxCreateUninitNumericArray(
        pages > 1 ? 4 : 2, sizes, like.type == CENN_F32 ? mxSINGLE_CLASS : mxDOUBLE_CLASS, mxREAL);
}

mxArray *make_pages(cenn_plane plane, size_t rows, size_t cols)
{
    if (!plane.data)
        return mxCreateDoubleMatrix(0, 0, mxREAL);
    const mwSize sizes[] = {(mwSize)plane.cols, (mwSize)(plane.rows / rows / cols), (mwSize)cols,
                            (mwSize)rows};
    mxArray *by_rows = mxCreateNumericArray(4, sizes, mxDOUBLE_CLASS, mxREAL);
    memcpy(mxGetData(by_rows), plane.data, bytes_of(plane));
    return transposed(by_rows);
}

mxArray *make_matrix(cenn_plane plane)
{
    return make_pages(plane, 1, 1);
}
