/* A CPU's profile: rows that cenn-bench has timed, in rounds spread over the run. */
#ifndef CENN_TOOLS_PROFILE_PROFILE_H
#define CENN_TOOLS_PROFILE_PROFILE_H

#include <cenn/machine.h>
#include <jansson.h>
#include <stdbool.h>

enum {
    MAX_ROUNDS = 64,
    MAX_ROWS = 4096,
    MAX_CELLS = 1 << 26,
    NAME_BYTES = 160
};

/* The kernel "fma_peak" has no size, and "triad" measures bandwidth. */
typedef struct {
    char kernel[32], isa[32], dtype[4]; /* a peer's name may stand for the variant */
    int k, rows, cols, threads;         /* k is 0 for a kernel without a template */
} Subject;

typedef struct {
    Subject subject;
    double flops, bytes;
    /*
     * Seconds for one call, each the least of any round: at the FMA peak, for a plain pass over the
     * same grids, and of cenn in a peer's row.
     */
    double at_peak, streaming, of_cenn;
    double hertz;
    double rounds[MAX_ROUNDS]; /* seconds for one call, ascending */
    int round_count;
    bool wanted; /* in the next round */
} Row;

typedef struct {
    cenn_topology topology; /* zeros without hwloc */
    json_t *peer_versions;
    bool pinned;
    Row *rows;
    size_t count, capacity;
} Profile;

/* As cenn-bench names it. Returns `name`. */
char *subject_name(const Subject *subject, char name[NAME_BYTES]);

bool same_subject(const Subject *a, const Subject *b);

Row *profile_find(const Profile *profile, const Subject *subject);

/* Unless it is there already. */
void profile_add(Profile *profile, Subject subject);

/*
 * How far the fastest quarter of the rounds lies from the best, as a fraction. NaN for one round.
 */
double row_spread(const Row *row);

/* How far a typical row's typical round lies from its best, as a fraction. */
double profile_noise(const Profile *profile);

void profile_free(Profile *profile);

#endif
