/* Random arguments for any kernel. One number replays a scenario. */
#ifndef CENN_TESTS_KERNELS_SCENARIO_H
#define CENN_TESTS_KERNELS_SCENARIO_H

#include <stdint.h>

#include "solvers/views.h"
#include "tests/support/guarded.h"

/* Grids, then templates. */
typedef enum {
    Y,
    U,
    Y_NEXT,
    GRAD,
    OUT,
    SECOND_OUT,
    A,
    B,
    GRAD_A,
    GRAD_B,
    PLANE_COUNT
} Role;

typedef struct {
    cenn_plane planes[PLANE_COUNT];
    cenn_layer layer; /* over A and B, or one of them */
    cenn_boundary sides;
    double factor;
    Box box;         /* for a kernel that works on a part of the grid */
    size_t variety;  /* a random number, for one with more choices */
    bool choices[4]; /* for a kernel's optional arguments */
    double result;   /* for a kernel that gives a number */
    Guarded memory[PLANE_COUNT];
    char description[160];
} Scenario;

/*
 * The values depend on `seed` alone. Strides and alignment also depend on `layout`. If `oblong`,
 * the templates need not be square, and the sides may have a boundary of their own.
 */
void scenario_create(Scenario *scenario, bool oblong, uint64_t seed, unsigned layout);

/* Fails the test if anything was written outside the cells. */
void scenario_destroy(Scenario *scenario);

/* A, or its middle row or column. Its corners may have been set to 0. */
cenn_plane trimmed_template(const Scenario *scenario);

/* Whether packed_linear is to do without the outputs. */
bool clamps_on_loading(const Scenario *scenario);

/* For packed_linear's Motion. */
double link_of(const Scenario *scenario);

/* The optional parts of a call of packed_terms. */
typedef struct {
    bool has_map, has_factor, full_range;
} TermOptions;

TermOptions term_options(const Scenario *scenario);

/* Makes U a copy of Y, but for a few cells. */
void make_few_changes(const Scenario *scenario);

/* The first `rows` × `cols` cells of a grid. */
cenn_plane corner_of(const Scenario *scenario, Role role, size_t rows, size_t cols);

/* As much of a grid as goes into one lane of a packed layer. */
cenn_plane lane_corner(const Scenario *scenario, Role role);

/* The same for an Euler step, whose blocks lie along the rows. */
cenn_plane euler_corner(const Scenario *scenario, Role role);

/* The inner size of a product of Y and U. */
size_t depth_of(const Scenario *scenario);

/* Up to four rows of a grid, maybe repeated, with a factor each. Returns how many. */
size_t chosen_rows(const Scenario *scenario, size_t rows[4], double factors[4]);

/* Moves Y's cells into (0, 1]. */
void make_uniform(const Scenario *scenario);

/* The gradients that this scenario asks of the backward layer. */
cenn_gradients wanted_gradients(const Scenario *scenario);

#endif
