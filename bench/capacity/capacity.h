/* The success curve: how often a method learns p patterns. Failures end the program. */
#ifndef CENN_BENCH_CAPACITY_CAPACITY_H
#define CENN_BENCH_CAPACITY_CAPACITY_H

#include "tools/models/committee/method.h"

enum {
    MAX_POINTS = 64,
    MAX_SET_CELLS = 1 << 26
};

typedef struct {
    Method method;
    size_t inputs;
    const Task *pool; /* to draw the sets from, or NULL for Gaussian patterns */
    int sets, threads;
    double max_seconds; /* of CPU time for a set, or 0 */
    void (*announce)(void *user, size_t patterns);
    void *user;
} Experiment;

typedef struct {
    size_t patterns;
    int sets, learned;
    double steps, seconds; /* medians over the sets that were learned */
    double failed_seconds; /* the median over the others */
    double weights[3];     /* the median count, then its 95% interval */
} Point;

/* In ascending order of patterns. */
typedef struct {
    Point points[MAX_POINTS];
    int count;
} Curve;

size_t most_patterns(const Experiment *experiment);

void curve_add(Curve *curve, const Experiment *experiment, size_t patterns);

/* Adds points around the fall from success to failure, or as near to it as the patterns reach. */
void curve_find_fall(Curve *curve, const Experiment *experiment);

#endif
