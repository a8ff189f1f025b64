/* MadaTron with the library's search, in plain loops left to -O3 -march=native. */
#ifndef CENN_BENCH_PEERS_PLAIN_COMMITTEE_H
#define CENN_BENCH_PEERS_PLAIN_COMMITTEE_H

#include <cenn/committee.h>

enum {
    PLAIN_INPUTS = 30,
    PLAIN_MAX_HIDDEN = 7,
    PLAIN_MAX_PATTERNS = 1024,
    PLAIN_MAX_BATCH = 8
};

/*
 * cenn_committee_train for a majority, with q = 2: the same draws, bounds, warm starts and Gram
 * matrix, and so the same steps until rounding parts them.
 */
void plain_committee(const cenn_committee_options *options, const float *patterns,
                     const int *labels, int count, int hidden, float *best_weights);

#endif
