#ifndef CENN_TOOLS_JOBS_SWEEP_TABLE_H
#define CENN_TOOLS_JOBS_SWEEP_TABLE_H

#include "tools/cenn/jobs/pieces.h"

/* Writes a sweep to `output`, unless that is NULL, and prints it. */
void deliver_sweep(const Pieces *sweep, const char *output, bool json);

#endif
