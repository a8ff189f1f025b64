/* Sums up a profile's rows by kernel family. Rows that are too noisy to trust play no part. */
#ifndef CENN_BENCH_PROFILE_FAMILIES_H
#define CENN_BENCH_PROFILE_FAMILIES_H

#include "bench/profile/records.h"

/*
 * Returns a list with an object for each "family" that has rows. It has the fastest variant as
 * "isa", its "gain" over the "next" fastest, and that variant's top "gflops" and "gbytes" and
 * its "median_share" of the roofline. "weakest" is the index of the row with the least share on the
 * variant that was in use. What is unknown is missing or null.
 */
json_t *families_as_json(const Records *records);

#endif
