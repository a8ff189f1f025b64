#ifndef CENN_TOOLS_FORMATS_MEDIAN_H
#define CENN_TOOLS_FORMATS_MEDIAN_H

#include <math.h>
#include <stdlib.h>

static inline int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the values. NaN if there are none. */
static inline double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

#endif
