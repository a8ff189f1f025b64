/* Rows by name. `cenn-bench --help` gives the grammar. */
#ifndef CENN_BENCH_NAMES_H
#define CENN_BENCH_NAMES_H

/* Returns NULL, or what is wrong with the name. */
const char *register_named(const char *name);

#endif
