/*
 * The part of cmocka's interface that the tests use, for Windows builds that have no cmocka: Debian
 * packages none for MinGW. It reports in TAP, as meson asks the real one to.
 */
#ifndef CENN_TESTS_SUPPORT_WIN32_CMOCKA_H
#define CENN_TESTS_SUPPORT_WIN32_CMOCKA_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct CMUnitTest {
    const char *name;
    void (*test_func)(void **state);
    int (*setup_func)(void **state), (*teardown_func)(void **state);
    void *initial_state;
};

/* Returns the number of tests that failed. */
int run_tests(const struct CMUnitTest *tests, size_t count, int (*setup)(void **state),
              int (*teardown)(void **state));

/* These end the current test if the check fails. */
void fail_at(const char *file, int line, const char *format, ...);
void check_range(const char *file, int line, const char *text, uintmax_t value, uintmax_t least,
                 uintmax_t most);
void check_equal(const char *file, int line, const char *text, uintmax_t got, uintmax_t wanted);

/* clang-format off */
#define cmocka_unit_test(test) {#test, test, NULL, NULL, NULL}
/* clang-format on */
#define cmocka_run_group_tests(tests, setup, teardown) \
    run_tests(tests, sizeof(tests) / sizeof *(tests), setup, teardown)

#define fail_msg(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define assert_true(condition) ((condition) ? (void)0 : fail_msg("%s is false", #condition))
#define assert_false(condition) assert_true(!(condition))
#define assert_null(pointer) assert_true((pointer) == NULL)
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_ptr_equal(a, b) assert_true((const void *)(a) == (const void *)(b))
#define assert_int_equal(a, b) check_equal(__FILE__, __LINE__, #a, (uintmax_t)(a), (uintmax_t)(b))
#define assert_int_not_equal(a, b) assert_true((uintmax_t)(a) != (uintmax_t)(b))
#define assert_in_range(value, least, most)                                         \
    check_range(__FILE__, __LINE__, #value, (uintmax_t)(value), (uintmax_t)(least), \
                (uintmax_t)(most))
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)
#define assert_string_not_equal(a, b) assert_true(strcmp(a, b) != 0)
#define assert_memory_equal(a, b, bytes) assert_true(memcmp(a, b, bytes) == 0)
#define assert_memory_not_equal(a, b, bytes) assert_true(memcmp(a, b, bytes) != 0)

#endif
