/* The algorithms that MadaTron is measured against, besides Madaline I. */
#ifndef CENN_TOOLS_COMMITTEE_RIVALS_RIVALS_H
#define CENN_TOOLS_COMMITTEE_RIVALS_RIVALS_H

#include "tools/cenn/committee/algorithm.h"

/* These two fill in a machine whose weights exist. */
void learn_by_least_action(const Method *method, const Task *task, Learned *learned);
void learn_by_descent(const Method *method, const Task *task, Learned *learned);

void learn_by_tiling(const Method *method, const Task *task, Learned *learned);

#endif
