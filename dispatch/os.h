/* Everything that only Linux offers, with fallbacks for other systems. */
#ifndef CENN_DISPATCH_OS_H
#define CENN_DISPATCH_OS_H

#include <stdbool.h>

bool cenn_os_has_neon(void);

/* The CPUs that the calling thread may run on. */
int cenn_os_allowed_cpus(void);

#endif
