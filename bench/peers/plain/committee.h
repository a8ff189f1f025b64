/* MadaTron as its paper describes it, in plain loops left to -O3 -march=native. */
#ifndef CENN_BENCH_PEERS_PLAIN_COMMITTEE_H
#define CENN_BENCH_PEERS_PLAIN_COMMITTEE_H

enum {
    PLAIN_INPUTS = 30,
    PLAIN_MAX_HIDDEN = 7,
    PLAIN_MAX_PATTERNS = 1024,
    PLAIN_MAX_BATCH = 8
};

/*
 * Trains a majority from small random weights, with q = 2, AdaTron's tolerance at 0.01 and fields
 * kept through the Gram matrix. A batch of 1 is Madaline I. Returns how many patterns end up wrong.
 */
int plain_committee(const float *patterns, const int *labels, int count, int hidden, int batch,
                    int steps);

#endif
