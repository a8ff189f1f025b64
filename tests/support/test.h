/* cmocka, with the headers that it needs first. */
#ifndef CENN_TESTS_SUPPORT_TEST_H
#define CENN_TESTS_SUPPORT_TEST_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

/* NOLINTNEXTLINE(bugprone-sizeof-expression): arrays of pointers are counted too */
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define TEST(name) static void name(void **state __attribute__((unused)))

/* cmocka's failures do not return, but it does not tell the compiler. */
#define REQUIRE(condition, ...)    \
    do {                           \
        if (!(condition)) {        \
            fail_msg(__VA_ARGS__); \
            abort();               \
        }                          \
    } while (0)

/* A count of random cases. Slow builds name fewer than 600 CENN_TEST_ROUNDS, and get that share. */
static inline uint64_t rounds_for(uint64_t usual)
{
    const char *asked = getenv("CENN_TEST_ROUNDS");
    return asked ? (usual * strtoull(asked, NULL, 10) + 599) / 600 : usual;
}

#define assert_near(got, wanted, tolerance)                                              \
    REQUIRE(fabs((double)(got) - (double)(wanted)) <= (tolerance), "%.17g is not %.17g", \
            (double)(got), (double)(wanted))

#endif
