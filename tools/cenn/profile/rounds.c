#include "tools/cenn/profile/rounds.h"

#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/formats/error.h"

extern char **environ;

static char bench[PATH_MAX + 32] = "cenn-bench";

void bench_locate(const char *program)
{
    char folder[PATH_MAX], path[sizeof bench];
    if (!strchr(program, '/') || !realpath(program, folder))
        return;
    *strrchr(folder, '/') = '\0';
    static const char *const places[] = {"../bench/cenn-bench", "cenn-bench"};
    for (size_t p = 0; p < 2; p++) {
        (void)snprintf(path, sizeof path, "%s/%s", folder, places[p]);
        if (access(path, X_OK) == 0)
            memcpy(bench, path, sizeof bench);
    }
}

/* Its standard output, after a line feed. arguments[0] is filled in here. */
static char *output_of(char **arguments)
{
    int ends[2], status = 0;
    posix_spawn_file_actions_t actions;
    pid_t child;
    arguments[0] = bench;
    if (pipe(ends) || posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) ||
        posix_spawn_file_actions_addclose(&actions, ends[0]) ||
        posix_spawnp(&child, bench, &actions, NULL, arguments, environ))
        fail("cannot start %s, which does the timing; it is built where Google Benchmark is found",
             bench);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    size_t capacity = 0, size = 1;
    char *text = NULL;
    for (ssize_t got = 1; got > 0; size += got > 0 ? (size_t)got : 0) {
        text = reserve(text, &capacity, size + BUFSIZ, 1);
        got = read(ends[0], text + size, BUFSIZ);
    }
    text[0] = '\n';
    text[size] = '\0';
    close(ends[0]);
    /* Status 1 is a row that failed, and the report says why. */
    if (waitpid(child, &status, 0) != child || !WIFEXITED(status) || WEXITSTATUS(status) > 1)
        fail("%s failed", bench);
    return text;
}

char *bench_listing(void)
{
    return output_of((char *[]){NULL, "--benchmark_list_tests", NULL});
}

static double counter(const json_t *result, const char *name)
{
    const json_t *value = json_object_get(result, name);
    return value ? json_number_value(value) : NAN;
}

static void add_result(Row *row, const json_t *result)
{
    char name[NAME_BYTES];
    const char *error = json_string_value(json_object_get(result, "error_message"));
    const double rate = 1e9 * counter(result, "GFLOP/s");
    if (error || !(rate > 0))
        fail("%s: %s", subject_name(&row->subject, name),
             error ? error : "cenn-bench gave no result");
    /* The peak's "call" is one operation. */
    const double cells = (double)row->subject.rows * row->subject.cols;
    const double seconds = cells > 0 ? cells / counter(result, "cells/s") : 1 / rate;
    row->flops = round(rate * seconds);
    row->bytes = round(1e9 * counter(result, "GB/s") * seconds);
    row->at_peak = fmin(row->at_peak, seconds * counter(result, "%peak") / 100);
    row->streaming = fmin(row->streaming, seconds * counter(result, "%stream") / 100);
    row->of_cenn = fmin(row->of_cenn, seconds * counter(result, "x_cenn"));
    row->hertz = fmax(row->hertz, 1e9 * counter(result, "GHz"));
    int place = row->round_count++;
    for (; place > 0 && row->rounds[place - 1] > seconds; place--)
        row->rounds[place] = row->rounds[place - 1];
    row->rounds[place] = seconds;
}

static void add_context(Profile *profile, json_t *context)
{
    const char *key;
    json_t *value;
    json_object_foreach (context, key, value) {
        if (strcmp(key, "pinned") == 0)
            profile->pinned = json_is_string(value) && strcmp(json_string_value(value), "yes") == 0;
        if (strncmp(key, "peer:", 5) == 0 && strchr(key, '/') && profile->peer_versions)
            json_object_set(profile->peer_versions, strchr(key, '/') + 1, value);
    }
}

/* Rows of one size go together, as cenn-bench keeps the grids of the last few. */
static int by_size(const void *a, const void *b)
{
    const Row *x = *(Row *const *)a, *y = *(Row *const *)b;
    const long long cells =
        (long long)x->subject.rows * x->subject.cols - (long long)y->subject.rows * y->subject.cols;
    return cells ? (cells > 0) - (cells < 0) : (x > y) - (x < y);
}

size_t run_round(Profile *profile)
{
    static Row *rows[MAX_ROWS];
    static char names[MAX_ROWS][NAME_BYTES], *arguments[MAX_ROWS + 4];
    size_t count = 0;
    for (Row *row = profile->rows; row < profile->rows + profile->count; row++)
        if (row->wanted && row->round_count < MAX_ROUNDS)
            rows[count++] = row;
    if (count == 0)
        return 0;
    qsort(rows, count, sizeof(Row *), by_size);
    arguments[1] = "--benchmark_format=json";
    arguments[2] = "--benchmark_min_time=0.0005";
    for (size_t r = 0; r < count; r++)
        arguments[3 + r] = subject_name(&rows[r]->subject, names[r]);
    arguments[3 + count] = NULL;

    char *text = output_of(arguments);
    json_t *report = json_loads(text, 0, NULL);
    for (size_t r = 0; r < count; r++)
        add_result(rows[r], json_array_get(json_object_get(report, "benchmarks"), r));
    add_context(profile, json_object_get(report, "context"));
    json_decref(report);
    free(text);
    return count;
}
