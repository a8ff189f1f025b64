#include "tools/cenn/classifier/ink.h"

#include "tools/formats/error.h"
#include "tools/formats/median.h"
#include "tools/formats/planes.h"

static const double least_ink = 0.35, speck_share = 0.005;

/* Of the edges' cells, or with a `centre` of their distances from it. */
static double edge_median(const cenn_plane *image, const double *centre)
{
    const size_t rows = image->rows, cols = image->cols, count = 2 * (rows + cols);
    double *edge = allocate(count, sizeof *edge), *next = edge;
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

double paper_level(const cenn_plane *image)
{
    return edge_median(image, NULL);
}

double paper_grain(const cenn_plane *image, double paper)
{
    return edge_median(image, &paper);
}

static Range span_of(const size_t *counts, size_t length, size_t total)
{
    const size_t specks = (size_t)(speck_share * (double)total);
    Range span = {0, (ptrdiff_t)length};
    for (size_t passed = 0; length_of(span) > 0 && (passed += counts[span.from]) <= specks;)
        span.from++;
    for (size_t passed = 0; length_of(span) > 0 && (passed += counts[span.to - 1]) <= specks;)
        span.to--;
    return span;
}

Box ink_box(const cenn_plane *image, double paper, double ink)
{
    size_t *by_row = allocate(image->rows + image->cols, sizeof *by_row), total = 0;
    size_t *by_col = by_row + image->rows;
    for (size_t i = 0; i < image->rows; i++) {
        for (size_t j = 0; j < image->cols; j++) {
            const bool inked = (get_cell(image, i, j) - paper) / (ink - paper) > least_ink;
            by_row[i] += inked;
            by_col[j] += inked;
            total += inked;
        }
    }
    const Box box = {span_of(by_row, image->rows, total), span_of(by_col, image->cols, total)};
    free(by_row);
    return box;
}

double box_extent(Box box, size_t rows, size_t cols)
{
    return fmax((double)length_of(box.rows) / (double)rows,
                (double)length_of(box.cols) / (double)cols);
}
