/* The user's kernels, from <cenn/plugin.h>. A row names them by the variant "plugin". */
#ifndef CENN_BENCH_PLUGIN_H
#define CENN_BENCH_PLUGIN_H

#include <cenn/plugin.h>

#include "bench/kernels/operands.h"

/* What a row fails with if the plugin passes over it. */
#define PLUGIN_DECLINED "declined"

/* Returns NULL, or why it cannot be used. */
const char *plugin_load(const char *path);

/* The rows' names for what it defines; NULL past the last. */
const char *plugin_kernel_at(size_t index);

/* Stands in for a Case's `run`, and leaves what the plugin returns in the operands' `status`. */
Run *plugin_run(const char *kernel);

/* NULL if it has none. */
extern __typeof__(cenn_plugin_step) *plugin_step;

#endif
