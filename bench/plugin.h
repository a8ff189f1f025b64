/* The user's kernels, from <cenn/plugin.h>. A row names them by the variant "plugin". */
#ifndef CENN_BENCH_PLUGIN_H
#define CENN_BENCH_PLUGIN_H

#include <cenn/plugin.h>

#include "bench/kernels/operands.h"

/* The error of a row for which the plugin returned a failure. */
#define PLUGIN_DECLINED "declined"

/* Returns NULL, or why it cannot be used. */
const char *plugin_load(const char *path);

/* The kernels that the plugin defines, by their names in rows. Returns NULL past the last. */
const char *plugin_kernel_at(size_t index);

/* Stands in for a Case's `run`, and leaves what the plugin returns in the operands' `status`. */
Calls *plugin_run(const char *kernel);

/* NULL if the plugin defines no Euler step. */
extern __typeof__(cenn_plugin_step) *plugin_step;

#endif
