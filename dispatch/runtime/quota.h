/* The CPU quota of a container, which neither hwloc nor the affinity mask shows. */
#ifndef CENN_DISPATCH_RUNTIME_QUOTA_H
#define CENN_DISPATCH_RUNTIME_QUOTA_H

/*
 * The tightest quota on this process's control group or any above it, in CPUs rounded up; INT_MAX
 * for none. `root` is put before /proc and /sys, for tests.
 */
int cenn_cpu_quota(const char *root);

#endif
