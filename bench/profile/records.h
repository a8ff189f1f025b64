/* Reads the rows of a profile's JSON, which may be a user's file from any release. */
#ifndef CENN_BENCH_PROFILE_RECORDS_H
#define CENN_BENCH_PROFILE_RECORDS_H

#include "bench/profile/profile.h"

/* One of the "kernels" of a profile. A figure that the row lacks is NaN. */
typedef struct {
    Subject subject;
    double seconds, spread;
    double flops, bytes, roofline_share;
    bool noisy;
} Record;

typedef struct {
    Record *items;
    size_t count;
    const char *path;
    cenn_topology machine; /* only the CPU's name and its caches */
    char isa[32];          /* the variant that was in use, or else that of the first row */
} Records;

/* Returns NaN unless the key holds a number. */
double number_at(const json_t *object, const char *key);

/* Returns "" unless the key holds text, and "?" for text that is not safe to print. */
const char *text_at(const json_t *object, const char *key);

/*
 * Whether one of the "kernels" is too noisy to trust: other rounds do not confirm its best, or it
 * claims what is impossible, which means that the figure it is measured against was disturbed.
 */
bool is_noisy(const json_t *row);

/*
 * Returns the profile's "summary". Its best and worst rows are of the first row's variant, which in
 * a survey is the one in use. It names a noisy row only if all are, and then says so.
 */
json_t *summary_of(const json_t *profile);

/* The row of that problem on that variant, or NULL. */
const Record *records_find(const Records *records, const Subject *problem, const char *isa);

bool records_have(const Records *records, const char *isa);

/* These end the program if the profile is damaged. The caller frees the JSON, or the items. */
json_t *profile_read(const char *path);
Records records_of(const json_t *profile, const char *path);
Records records_read(const char *path);

#endif
