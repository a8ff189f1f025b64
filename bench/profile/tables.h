/* A profile's JSON, for reading. */
#ifndef CENN_BENCH_PROFILE_TABLES_H
#define CENN_BENCH_PROFILE_TABLES_H

#include <jansson.h>

void print_profile(const json_t *profile);
void print_comparison(const json_t *comparison);
void print_table(const json_t *table);

#endif
