/* Sets profiles against each other. docs/formats.md describes the JSON. */
#ifndef CENN_BENCH_PROFILE_COMPARE_H
#define CENN_BENCH_PROFILE_COMPARE_H

#include "bench/profile/records.h"
#include "bench/profile/table.h"

typedef struct {
    const Record *before; /* NULL if the old profile has no such row */
    double ratio;         /* the new time divided by the old */
    double noise;   /* how far the ratio may exceed 1 by chance; NaN if either had only one round */
    bool regressed; /* only a row on the same variant and the same CPU can regress */
} RowChange;

/* If the old profile lacks the record's variant, the variant that it had in use stands in. */
RowChange change_since(const Records *old, const cenn_topology *machine, const Record *record);

/* The "comparison" of the rows that both profiles have. */
json_t *comparison_as_json(const Records *old, const Records *new);
void print_comparison(const json_t *comparison, TableFormat format);

/*
 * The "table" of several profiles. It has a column for each profile and each variant in the list
 * `isas`. If that is NULL, each profile shows the variant that it had in use.
 */
json_t *side_by_side_as_json(const Records profiles[], size_t count, const char *isas);
void print_side_by_side(const json_t *table, TableFormat format);

#endif
