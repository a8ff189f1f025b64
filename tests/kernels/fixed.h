/* The differential harness's part for the 8-bit layer. */
#ifndef CENN_TESTS_KERNELS_FIXED_H
#define CENN_TESTS_KERNELS_FIXED_H

#include <stddef.h>
#include <stdint.h>

/* Every build that can run here, and the stand-ins, must equal the oracle on this scenario. */
void check_fixed_scenario(uint64_t seed);

/* How many scenarios the build of this name has passed. */
size_t fixed_calls(const char *name);

void fixed_peaks_do_the_work_that_they_count(void **state);

#endif
