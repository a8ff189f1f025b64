/* The equations as written, in double precision. They share no code with the kernels. */
#ifndef CENN_TESTS_KERNELS_ORACLE_H
#define CENN_TESTS_KERNELS_ORACLE_H

#include "tests/kernels/scenario.h"

#define X(result, name, parameters) void oracle_##name(Scenario *s);
CENN_KERNELS(X)
#undef X

#endif
