/* Rows by name: KERNEL/VARIANT/TYPE[/K5]/ROWSxCOLS[/threads:N], or fma_peak/VARIANT/TYPE. */
#ifndef CENN_BENCH_NAMES_H
#define CENN_BENCH_NAMES_H

/* A peer may stand for the variant. Returns NULL, or what is wrong with the name. */
const char *register_named(const char *name);

#endif
