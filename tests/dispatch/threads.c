/* The worker pool, what it needs from the system, and calls from several threads. */
#include <cenn/cenn.h>
#include <fenv.h>
#include <float.h>
#include <stdatomic.h>

#include "dispatch/runtime/os.h"
#include "dispatch/runtime/pool.h"
#include "dispatch/runtime/thread.h"
#include "tests/support/test.h"

static void ask_for_isa(void *name)
{
    *(const char **)name = cenn_isa();
}

/* Runs first, while nothing has been detected. */
TEST(racing_first_calls_agree)
{
    Thread threads[8];
    const char *names[COUNT(threads)];
    for (size_t t = 0; t < COUNT(threads); t++) {
        threads[t] = (Thread){.run = ask_for_isa, .argument = (void *)&names[t]};
        assert_true(cenn_thread_start(&threads[t]));
    }
    for (size_t t = 0; t < COUNT(threads); t++) {
        cenn_thread_join(&threads[t]);
        assert_string_equal(names[t], cenn_isa());
    }
}

static bool never(const void *context)
{
    (void)context;
    return false;
}

TEST(a_wait_ends_at_its_deadline_by_the_clock)
{
    Bell bell = BELL_INIT;
    const double start = cenn_os_seconds();
    assert_false(cenn_bell_wait(&bell, never, NULL, 100));
    const double seconds = cenn_os_seconds() - start;
    cenn_bell_destroy(&bell);
    REQUIRE(seconds > 0.05 && seconds < 30, "100 ms took %g s", seconds);
}

TEST(memory_of_any_size_is_aligned_or_refused)
{
    for (size_t alignment = 64; alignment <= 1 << 21; alignment *= 32) {
        void *memory = cenn_os_aligned_alloc(alignment, 100);
        assert_true(memory && (uintptr_t)memory % alignment == 0);
        cenn_os_aligned_free(memory);
        assert_null(cenn_os_aligned_alloc(alignment, SIZE_MAX - 1));
    }
}

static bool keeps_denormals(void)
{
    volatile float smallest = FLT_MIN;
    return smallest / 4 != 0;
}

static bool rounds_upward(void)
{
    volatile float tiny = 1e-20F;
    return 1 + tiny > 1;
}

typedef struct {
    int runs[100];
    atomic_int in_wrong_mode, waits, started;
} Tally;

static void count_run(void *context, size_t index, int worker)
{
    Tally *tally = context;
    tally->runs[index] += worker < 4;
    tally->in_wrong_mode += keeps_denormals() || rounds_upward();
}

TEST(tasks_run_once_each_in_the_solvers_mode_and_leave_the_callers)
{
    Tally tally = {0};
    assert_true(keeps_denormals());
    fesetround(FE_UPWARD);
    cenn_pool *pool = cenn_pool_create(4);
    for (int batch = 0; batch < 50; batch++)
        cenn_pool_run(pool, (TaskList){count_run, NULL, &tally, COUNT(tally.runs)});
    cenn_pool_close(pool);
    const volatile bool restored = rounds_upward();
    fesetround(FE_TONEAREST);
    assert_true(restored);
    assert_true(keeps_denormals());
    assert_int_equal(tally.in_wrong_mode, 0);
    for (size_t t = 0; t < COUNT(tally.runs); t++)
        assert_int_equal(tally.runs[t], 50);
}

typedef struct {
    cenn_pool *pool;
    Tally tallies[2];
} Nest;

static void run_nested(void *context, size_t index, int worker)
{
    Nest *nest = context;
    Tally *tally = &nest->tallies[index];
    (void)worker;
    cenn_pool_run(nest->pool, (TaskList){count_run, NULL, tally, COUNT(tally->runs)});
}

TEST(a_pool_that_is_in_use_or_absent_leaves_the_tasks_to_the_caller)
{
    for (int present = 0; present < 2; present++) {
        Nest nest = {.pool = present ? cenn_pool_create(2) : NULL};
        cenn_pool_share(nest.pool, (TaskList){run_nested, NULL, &nest, COUNT(nest.tallies)});
        cenn_pool_close(nest.pool);
        for (const Tally *tally = nest.tallies; tally < nest.tallies + 2; tally++) {
            assert_int_equal(tally->in_wrong_mode, 0);
            for (size_t t = 0; t < COUNT(tally->runs); t++)
                assert_int_equal(tally->runs[t], 1);
        }
    }
}

TEST(shared_tasks_keep_the_callers_mode_on_every_thread)
{
    Tally tally = {0};
    cenn_pool *pool = cenn_pool_create(4);
    cenn_pool_run(pool, (TaskList){count_run, NULL, &tally, COUNT(tally.runs)});
    cenn_pool_share(pool, (TaskList){count_run, NULL, &tally, COUNT(tally.runs)});
    cenn_pool_close(pool);
    assert_int_equal(tally.in_wrong_mode, COUNT(tally.runs));
}

/* Each of the two workers takes one task, and the helper holds on to its own. */
static void outlast_the_caller(void *context, size_t index, int worker)
{
    Tally *tally = context;
    (void)index;
    tally->started++;
    const double deadline = cenn_os_seconds() + 10;
    while ((tally->started < 2 || (worker && !tally->waits)) && cenn_os_seconds() < deadline)
        cenn_thread_yield();
}

static void count_wait(void *tally)
{
    ((Tally *)tally)->waits++;
}

TEST(the_caller_hears_while_it_waits)
{
    Tally tally = {0};
    assert_true(cenn_pool_run_once(2, (TaskList){outlast_the_caller, count_wait, &tally, 2}));
    assert_true(tally.waits > 0);
}

TEST(pools_are_no_larger_than_their_work)
{
    assert_int_equal(cenn_pool_size(8, 3), 3);
    assert_int_equal(cenn_pool_size(8, 0), 1);
    assert_int_equal(cenn_pool_size(0, 100000), cenn_default_threads());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(racing_first_calls_agree),
        cmocka_unit_test(a_wait_ends_at_its_deadline_by_the_clock),
        cmocka_unit_test(memory_of_any_size_is_aligned_or_refused),
        cmocka_unit_test(tasks_run_once_each_in_the_solvers_mode_and_leave_the_callers),
        cmocka_unit_test(a_pool_that_is_in_use_or_absent_leaves_the_tasks_to_the_caller),
        cmocka_unit_test(shared_tasks_keep_the_callers_mode_on_every_thread),
        cmocka_unit_test(the_caller_hears_while_it_waits),
        cmocka_unit_test(pools_are_no_larger_than_their_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
