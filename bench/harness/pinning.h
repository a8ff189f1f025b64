#ifndef CENN_BENCH_HARNESS_PINNING_H
#define CENN_BENCH_HARNESS_PINNING_H

#include <stdbool.h>

/*
 * Binds the calling thread to the `rank`th of the CPUs that the process started with: the fastest
 * kind of core first, and second threads of a core last. The first call is not thread-safe. Returns
 * false without hwloc, or if there is no such CPU.
 */
bool pin_thread(int rank);

/* Undoes the binding, so that the threads that a solver starts can spread out. */
void unpin_thread(void);

/* Pins the thread for a call that runs on it alone, and unpins it for one that starts others. */
static inline void pin_unless_shared(int threads)
{
    threads == 1 ? (void)pin_thread(0) : unpin_thread();
}

#endif
