/* The eight ways to learn a two-class task, behind one call. Failures end the program. */
#ifndef CENN_TOOLS_COMMITTEE_METHOD_H
#define CENN_TOOLS_COMMITTEE_METHOD_H

#include "tools/cenn/committee/algorithm.h"

/* By Algorithm, and then NULL. */
extern const char *const algorithm_names[];

/* A callback that cancels merely ends the budget. */
Learned method_learn(const Method *method, const Task *task);

/* 0 for Tiling, which decides that itself. */
size_t method_weight_count(const Method *method, size_t inputs);

#endif
