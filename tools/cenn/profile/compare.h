#ifndef CENN_TOOLS_PROFILE_COMPARE_H
#define CENN_TOOLS_PROFILE_COMPARE_H

#include "tools/cenn/profile/file.h"

typedef struct {
    double ratio; /* new time over old; NaN if there is no such old row */
    double noise; /* the most that the ratio may exceed 1 by; NaN if either had only one round */
    bool regressed;
} Verdict;

Verdict judge(const Records *old, const Record *record);

/* {"regressions": N, "rows": [...]}, of the rows in both. */
json_t *comparison_as_json(const Records *old, const Records *new);

#endif
