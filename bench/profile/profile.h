/* A CPU's profile: rows that cenn-bench has timed, in rounds spread over the run. */
#ifndef CENN_BENCH_PROFILE_PROFILE_H
#define CENN_BENCH_PROFILE_PROFILE_H

#include <cenn/machine.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    MAX_ROUNDS = 64,
    MAX_ROWS = 4096,
    MAX_CELLS = 1 << 26,
    NAME_BYTES = 512
};

/* Cuts what is too long. */
#define SET(field, text) (void)snprintf(field, sizeof(field), "%.*s", (int)sizeof(field) - 1, text)

/* The kernel "fma_peak" has no size, and "triad" measures bandwidth. */
typedef struct {
    char kernel[32], isa[32], dtype[4]; /* "plugin" or a peer may stand for the variant */
    int k, rows, cols, threads;         /* k is 0 for a kernel without a template */
    int batch, channels;                /* 0 for none */
    char template[320], boundary[32];   /* empty for none */
} Subject;

typedef struct {
    Subject subject;
    double flops, bytes, cells; /* of one call; NaN where they are not counted */
    /*
     * Seconds for one call, each the least of any round: at the FMA peak, for a plain pass over the
     * same grids, and of cenn in a rival's row.
     */
    double at_peak, streaming, of_cenn;
    double hertz, error;       /* the error is a plugin's */
    double copies;             /* of the call, that the threads run at once */
    char implementation[96];   /* that a peer chose */
    double rounds[MAX_ROUNDS]; /* seconds for one call, ascending */
    int round_count;
    bool wanted;   /* in the next round */
    bool declined; /* by the plugin */
} Row;

typedef struct {
    cenn_topology topology; /* zeros without hwloc */
    json_t *peer_versions;
    const char *plugin;
    bool pinned;
    Row *rows;
    size_t count, capacity;
} Profile;

/* As cenn-bench names it. Returns `name`. */
char *subject_name(const Subject *subject, char name[NAME_BYTES]);

/* All but the variant. */
bool same_problem(const Subject *a, const Subject *b);
bool same_subject(const Subject *a, const Subject *b);

bool is_plugin(const Subject *subject);

/* UTF-8 that cannot steer a terminal. */
bool is_plain_text(const char *text);

/* Copies the first item of a list that commas part. Returns the rest, or NULL after the last. */
const char *next_item(const char *list, char *item, size_t size, bool in_lower_case);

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
