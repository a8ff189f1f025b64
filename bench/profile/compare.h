#ifndef CENN_BENCH_PROFILE_COMPARE_H
#define CENN_BENCH_PROFILE_COMPARE_H

#include "bench/profile/file.h"

typedef struct {
    const Record *before; /* NULL if there is no such old row */
    double ratio;         /* new time over old */
    double noise;   /* the most that the ratio may exceed 1 by; NaN if either had only one round */
    bool regressed; /* which only the same variant on the same CPU can have */
} Verdict;

/* A variant that the old profile lacks is set against that profile's own. */
Verdict judge(const Records *old, const cenn_topology *machine, const Record *record);

/* {"regressions": N, "rows": [...]}, of the rows in both. */
json_t *comparison_as_json(const Records *old, const Records *new);

/*
 * {"columns": [...], "rows": [...]}: a column for each profile and each of `isas` that it has, or
 * with NULL for its own variant.
 */
json_t *table_as_json(const Records profiles[], size_t count, const char *isas);

#endif
