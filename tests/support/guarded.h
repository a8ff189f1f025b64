/* Planes between two inaccessible pages, with NaNs in every byte that is not a cell. */
#ifndef CENN_TESTS_SUPPORT_GUARDED_H
#define CENN_TESTS_SUPPORT_GUARDED_H

#include <cenn/plane.h>
#include <stdbool.h>

typedef struct {
    bool at_end;   /* against the page after it, rather than the one before */
    size_t offset; /* cells between the plane and that page */
} Placement;

typedef struct {
    cenn_plane plane;
    Placement placement;
    char *mapping;
    size_t bytes;
} Guarded;

/* `shape` gives all but the data. */
Guarded guarded_create(cenn_plane shape, Placement placement);

/* False if anything but the cells has been written. */
bool guarded_destroy(Guarded *guarded);

/* NOLINTBEGIN(bugprone-macro-parentheses): i and j are declared here */
#define EACH_CELL(plane, i, j)                                   \
    for (ptrdiff_t i = 0; (i) < (ptrdiff_t)(plane)->rows; (i)++) \
        for (ptrdiff_t j = 0; (j) < (ptrdiff_t)(plane)->cols; (j)++)
/* NOLINTEND(bugprone-macro-parentheses) */

double get_cell(const cenn_plane *plane, ptrdiff_t i, ptrdiff_t j);
void set_cell(const cenn_plane *plane, ptrdiff_t i, ptrdiff_t j, double value);

#endif
