/* Which rows a profile has. */
#ifndef CENN_TOOLS_PROFILE_PLAN_H
#define CENN_TOOLS_PROFILE_PLAN_H

#include "tools/cenn/profile/profile.h"

/* Lists parted by commas. With none of them given, the plan is the whole survey. */
typedef struct {
    const char *kernels, *isas, *dtypes, *ks, *shapes;
    int threads; /* the most to scale to; 0 for all that are allowed */
    bool peers;
} Selection;

/* `listing` is from bench_listing. */
void plan_rows(Profile *profile, const Selection *selection, const char *listing);

/* The FMA peak of each variant, and the bandwidth of each level of memory. */
void plan_probes(Profile *profile);

static inline bool is_narrowed(const Selection *s)
{
    return s->kernels || s->isas || s->dtypes || s->ks || s->shapes;
}

/* Whether cenn-bench has this kernel on this variant or peer. */
bool is_listed(const char *listing, const Subject *subject);

#endif
