/* Running cenn-bench. Failures end the program. */
#ifndef CENN_BENCH_PROFILE_ROUNDS_H
#define CENN_BENCH_PROFILE_ROUNDS_H

#include "bench/profile/profile.h"

/* Looks for cenn-bench beside `program`, which is argv[0], and in its build tree, before PATH. */
void bench_locate(const char *program);

/*
 * Returns the names of some of cenn-bench's rows for each kernel and variant, with a line feed
 * before each. The caller frees them.
 */
char *bench_listing(const Profile *profile);

/* Fails as bad usage if cenn-bench refuses one of the profile's rows. */
void bench_check(const Profile *profile);

/* Times the wanted rows once more, in a new process. Returns how many there were. */
size_t run_round(Profile *profile);

#endif
