/* A CPU's profile: rows that cenn-bench has timed, in rounds spread over the run. */
#ifndef CENN_BENCH_PROFILE_PROFILE_H
#define CENN_BENCH_PROFILE_PROFILE_H

#include <cenn/machine.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

#define PROFILE_FORMAT "cenn-profile"

/* Rounds that lie further than this fraction from their row's best cannot be trusted. */
#define NOISY 0.1

/* Chance explains a difference of this factor between two timings, but not more. */
#define TOLERANCE 1.05

enum {
    PROFILE_VERSION = 2,
    MAX_ROUNDS = 64,
    MAX_ROWS = 4096,
    MAX_CELLS = 1 << 26,
    NAME_BYTES = 512
};

/* Copies text into an array, and cuts it if it is too long. */
#define SET(field, text) (void)snprintf(field, sizeof(field), "%.*s", (int)sizeof(field) - 1, text)

/* What a row times. The kernel "fma_peak" has no size, and "triad" measures bandwidth. */
typedef struct {
    char kernel[32], isa[32], dtype[4]; /* "plugin" or a peer may stand for the variant */
    int k, rows, cols, threads;         /* k is 0 for a kernel without a template */
    int batch, channels;                /* 0 for none */
    char template[320], boundary[32];   /* empty for none */
} Subject;

typedef struct {
    Subject subject;
    double flops, bytes, cells; /* of one call; NaN where they are not counted */
    /* These are seconds for one call, and each is the least that any round gave. */
    double at_peak;            /* if its operations ran at the FMA peak */
    double streaming;          /* for the fastest pass that only moves its bytes */
    double of_cenn;            /* for cenn's own kernel, in the row of a plugin or a peer */
    double hertz;              /* the clock, in a row of "fma_peak" */
    double error;              /* the largest in a plugin's results */
    double copies;             /* of the call, which the threads run at once */
    char implementation[96];   /* that a peer or the 8-bit layer chose, or triad's fastest pass */
    double rounds[MAX_ROUNDS]; /* seconds for one call, ascending */
    int round_count;
    bool wanted;   /* in the next round */
    bool declined; /* by the plugin */
} Row;

typedef struct {
    cenn_topology topology; /* zeros without hwloc */
    json_t *peer_versions;
    const char *plugin;
    char compiler[256]; /* of cenn-bench, with its flags */
    bool pinned;
    Row *rows;
    size_t count, capacity;
} Profile;

/* Writes the row's name as cenn-bench takes it, and returns `name`. */
char *subject_name(const Subject *subject, char name[NAME_BYTES]);

/* Two subjects have the same problem if they differ at most in their variant. */
bool same_problem(const Subject *a, const Subject *b);
bool same_subject(const Subject *a, const Subject *b);

bool is_plugin(const Subject *subject);

/* Whether it is UTF-8 with no control character, so that it cannot steer a terminal. */
bool is_plain_text(const char *text);

/* Copies the first item of a comma-separated list. Returns the rest, or NULL after the last. */
const char *next_item(const char *list, char *item, size_t size, bool in_lower_case);

Row *profile_find(const Profile *profile, const Subject *subject);

/* Adds a row, unless the profile has it already. */
void profile_add(Profile *profile, Subject subject);

/* How much slower the first quartile of the rounds is than the best. NaN for one round. */
double row_spread(const Row *row);

/* The number of rounds within TOLERANCE of the best, the best included. */
int close_rounds(const Row *row);

/* How much slower a row's median round is than its best, as the median over the rows. */
double profile_noise(const Profile *profile);

void profile_free(Profile *profile);

#endif
