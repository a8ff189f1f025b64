/* Prints a profile's JSON for a reader: the machine, its limits, and a summary or the rows. */
#ifndef CENN_BENCH_PROFILE_REPORT_H
#define CENN_BENCH_PROFILE_REPORT_H

#include <stdbool.h>

#include "bench/profile/table.h"

typedef struct {
    TableFormat format;
    bool all_rows; /* even of a long profile, which is otherwise only summed up */
    bool peers;    /* their rows, even in a summary */
} ReportStyle;

/* CSV always has all the rows, and nothing else. `path` is for the message if it is damaged. */
void print_profile(const json_t *root, const char *path, ReportStyle style);

#endif
