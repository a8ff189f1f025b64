#include "tools/models/classifier/ink.h"

#include "tools/formats/median.h"

static const double least_ink = 0.35, speck_share = 0.005;

/*
 * The median of the pixels on the edges, or with a `centre` the median of their distances from it.
 */
static double edge_median(const cenn_plane *image, const double *centre, Messages *messages)
{
    const size_t rows = image->rows, cols = image->cols, count = 2 * (rows + cols);
    double *edge = obtain(messages, count, sizeof *edge), *next = edge;
    if (!edge)
        return 0;
    for (size_t i = 0; i < rows; i++) {
        *next++ = get_cell(image, i, 0);
        *next++ = get_cell(image, i, cols - 1);
    }
    for (size_t j = 0; j < cols; j++) {
        *next++ = get_cell(image, 0, j);
        *next++ = get_cell(image, rows - 1, j);
    }
    for (size_t e = 0; centre && e < count; e++)
        edge[e] = fabs(edge[e] - *centre);
    const double level = median(edge, count);
    free(edge);
    return level;
}

double paper_level(const cenn_plane *image, Messages *messages)
{
    return edge_median(image, NULL, messages);
}

double paper_grain(const cenn_plane *image, double paper, Messages *messages)
{
    return edge_median(image, &paper, messages);
}

static InkSpan span_of(const size_t *counts, size_t length, size_t total)
{
    const size_t specks = (size_t)(speck_share * (double)total);
    size_t first = 0, end = length;
    for (size_t passed = 0; first < end && (passed += counts[first]) <= specks;)
        first++;
    for (size_t passed = 0; first < end && (passed += counts[end - 1]) <= specks;)
        end--;
    return (InkSpan){(ptrdiff_t)first, (ptrdiff_t)(end - first)};
}

InkBox ink_box(const cenn_plane *image, double paper, double ink, Messages *messages)
{
    size_t *by_row = obtain(messages, image->rows + image->cols, sizeof *by_row), total = 0;
    if (!by_row)
        return (InkBox){0};
    size_t *by_col = by_row + image->rows;
    for (size_t i = 0; i < image->rows; i++) {
        for (size_t j = 0; j < image->cols; j++) {
            const bool inked = (get_cell(image, i, j) - paper) / (ink - paper) > least_ink;
            by_row[i] += inked;
            by_col[j] += inked;
            total += inked;
        }
    }
    const InkBox box = {span_of(by_row, image->rows, total), span_of(by_col, image->cols, total)};
    free(by_row);
    return box;
}

double box_extent(InkBox box, size_t rows, size_t cols)
{
    return fmax((double)box.rows.length / (double)rows, (double)box.cols.length / (double)cols);
}
