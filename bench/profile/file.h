/* A profile as JSON. docs/formats.md describes it. */
#ifndef CENN_BENCH_PROFILE_FILE_H
#define CENN_BENCH_PROFILE_FILE_H

#include "bench/profile/profile.h"

/* Rows whose rounds typically stray further than this from their best cannot be trusted. */
#define NOISY 0.1

/* One of the "kernels" of a profile. */
typedef struct {
    Subject subject;
    double seconds, spread; /* the spread may be NaN */
} Record;

typedef struct {
    Record *items;
    size_t count;
    const char *path;
    cenn_topology machine; /* only the CPU's name and its caches */
    char isa[32];          /* the variant that was in use, or else that of the first row */
} Records;

json_t *profile_as_json(const Profile *profile);

/* The row of that problem on that variant, or NULL. */
const Record *records_find(const Records *records, const Subject *problem, const char *isa);

bool records_have(const Records *records, const char *isa);

/* The caller frees the items. */
Records records_of(const json_t *profile, const char *path);
Records records_read(const char *path);

#endif
