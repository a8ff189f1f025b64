#include "tests/support/win32/cmocka.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

static jmp_buf end_of_test;

void fail_at(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("# %s:%d: ", file, line);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
    longjmp(end_of_test, 1);
}

void check_range(const char *file, int line, const char *text, uintmax_t value, uintmax_t least,
                 uintmax_t most)
{
    if (value < least || value > most)
        fail_at(file, line, "%s is %ju, not from %ju to %ju", text, value, least, most);
}

void check_equal(const char *file, int line, const char *text, uintmax_t got, uintmax_t wanted)
{
    if (got != wanted)
        fail_at(file, line, "%s is %jd, not %jd", text, (intmax_t)got, (intmax_t)wanted);
}

static bool passes(const struct CMUnitTest *test, void *state)
{
    if (setjmp(end_of_test))
        return false;
    assert_false(test->setup_func && test->setup_func(&state));
    test->test_func(&state);
    assert_false(test->teardown_func && test->teardown_func(&state));
    return true;
}

int run_tests(const struct CMUnitTest *tests, size_t count, int (*setup)(void **state),
              int (*teardown)(void **state))
{
    void *state = NULL;
    printf("1..%zu\n", count);
    if (setup && setup(&state))
        return (int)count;
    int failures = 0;
    for (size_t t = 0; t < count; t++) {
        const bool passed = passes(&tests[t], state ? state : tests[t].initial_state);
        printf("%s %zu - %s\n", passed ? "ok" : "not ok", t + 1, tests[t].name);
        (void)fflush(stdout); /* the next test may crash */
        failures += !passed;
    }
    return failures + (teardown && teardown(&state));
}
