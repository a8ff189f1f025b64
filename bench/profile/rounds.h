/* Running cenn-bench. Failures end the program. */
#ifndef CENN_BENCH_PROFILE_ROUNDS_H
#define CENN_BENCH_PROFILE_ROUNDS_H

#include "bench/profile/profile.h"

/*
 * Looks beside this program, whose argv[0] is given, and in its build tree. Otherwise PATH decides.
 */
void bench_locate(const char *program);

/* Its rows' names, with a line feed before each. The caller frees them. */
char *bench_listing(const Profile *profile);

/* Fails as bad usage if it refuses a row. */
void bench_check(const Profile *profile);

/* Times the wanted rows once more, in a new process. Returns how many there were. */
size_t run_round(Profile *profile);

#endif
