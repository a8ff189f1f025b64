/*
 * The rows that time a whole public call. Each function adds one row by that name, and returns NULL
 * or what it cannot do of the problem.
 */
#ifndef CENN_BENCH_SOLVERS_ROWS_H
#define CENN_BENCH_SOLVERS_ROWS_H

#include "bench/kernels/operands.h"

/*
 * cenn_simulate, with its packing and checks. A named template runs as `cenn run` would run it.
 * Without one, a dense K×K template takes 256 Euler steps.
 */
const char *register_simulation(const char *name, Problem problem);

/*
 * A template with terms, for a fixed number of steps. "median" and "turing" are timed beside plain
 * C, and "two-layers" beside a single layer.
 */
const char *register_system(const char *name, Problem problem);

/* cenn_settle on a built-in template, beside the integration that gives the same picture. */
const char *register_settling(const char *name, Problem problem);

/* cenn_simulate_backward through 32 steps. A step forward and backward counts as one. */
const char *register_gradient(const char *name, Problem problem);

/*
 * A network of ten layers, or of four if it has channels, on 64 images unless the problem says
 * otherwise. The second also runs the backward pass.
 */
const char *register_network_forward(const char *name, Problem problem);
const char *register_network_both(const char *name, Problem problem);

/* The paper's classifier on a batch of images. */
const char *register_prediction(const char *name, Problem problem);

/*
 * Training a committee of K hidden units on random patterns. The size is patterns × inputs. The
 * default size has too many patterns to learn, so that every run takes all of its steps.
 */
const char *register_madaline(const char *name, Problem problem);
const char *register_madatron(const char *name, Problem problem);

#endif
