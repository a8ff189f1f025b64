/* Which rows a profile has. */
#ifndef CENN_BENCH_PROFILE_PLAN_H
#define CENN_BENCH_PROFILE_PLAN_H

#include "bench/profile/records.h"

typedef enum {
    BY_KERNEL,
    BY_ISA,
    BY_DTYPE,
    BY_TEMPLATE,
    BY_K,
    BY_SHAPE,
    BY_BOUNDARY,
    BY_BATCH,
    BY_CHANNELS,
    AXES
} Axis;

/* With no list and no plugin, the plan is the whole survey. */
typedef struct {
    const char *lists[AXES]; /* comma-separated; NULL for the kernel's usual ones */
    const char *plugin;
    int threads; /* the most to scale to; 0 for all that are allowed */
    bool peers;
} Selection;

bool is_narrowed(const Selection *selection);

/* Adds the selected rows. `listing` is from bench_listing. */
void plan_rows(Profile *profile, const Selection *selection, const char *listing);

/* Adds the rows of an older profile. If its variant cannot run here, the one in use stands in. */
void plan_again(Profile *profile, const Records *old, const char *listing);

/* Adds rows for the FMA peak of each variant, and for the bandwidth of each level of memory. */
void plan_probes(Profile *profile);

#endif
