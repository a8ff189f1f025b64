#include "bench/profile/rounds.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/profile/records.h"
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

enum {
    REPORT = 3 /* a descriptor that a plugin's own printing does not reach */
};

typedef struct {
    char *words[MAX_ROWS + 6], names[MAX_ROWS][NAME_BYTES], plugin[PATH_MAX];
    size_t count;
} BenchCommand;

/* Starts a command line for these rows, to which the caller adds its flags. */
static BenchCommand *command_for(const Profile *profile, Row *const rows[], size_t count)
{
    static BenchCommand c;
    c.count = 0;
    c.words[c.count++] = bench;
    for (size_t r = 0; r < count; r++)
        c.words[c.count++] = subject_name(&rows[r]->subject, c.names[r]);
    if (profile->plugin) {
        (void)snprintf(c.plugin, sizeof c.plugin, "--plugin=%s", profile->plugin);
        c.words[c.count++] = c.plugin;
    }
    return &c;
}

/* Starts cenn-bench. Returns a pipe that carries what it writes to `first` and to `last`. */
static int start(BenchCommand *command, int first, int last, pid_t *child)
{
    command->words[command->count] = NULL;
    int ends[2];
    posix_spawn_file_actions_t actions;
    if (pipe(ends) || posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_addclose(&actions, ends[0]) ||
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], first) ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], last) ||
        posix_spawnp(child, bench, &actions, NULL, command->words, environ))
        fail("cannot start %s, which does the timing; it is built where Google Benchmark is found",
             bench);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return ends[0];
}

/*
 * Runs cenn-bench, and returns a line feed and then what it wrote to the two descriptors. If it
 * refuses its arguments, `complain` is told why.
 */
static char *output_of(const Profile *profile, BenchCommand *command, int first, int last,
                       void (*complain)(const char *format, ...))
{
    pid_t child;
    const int source = start(command, first, last, &child);
    size_t capacity = 0, size = 1;
    char *text = NULL;
    for (ssize_t got = 1; got > 0; size += got > 0 ? (size_t)got : 0) {
        text = reserve(text, &capacity, size + BUFSIZ, 1);
        got = read(source, text + size, BUFSIZ);
    }
    text[0] = '\n';
    text[size] = '\0';
    close(source);
    int status = 0;
    if (waitpid(child, &status, 0) == child && WIFSIGNALED(status))
        fail("%s crashed: %s", profile->plugin ? profile->plugin : bench,
             strsignal(WTERMSIG(status)));
    static const char lead[] = "\ncenn-bench: ";
    const char *reason = strstr(text, lead);
    if (WEXITSTATUS(status) > 1 && reason)
        complain("%.*s", (int)strcspn(reason + strlen(lead), "\n"), reason + strlen(lead));
    if (WEXITSTATUS(status) > 1) /* 1 is a row that failed, and the report says why */
        fail("%s failed", bench);
    return text;
}

static char *list_rows(const Profile *profile, size_t count, void (*complain)(const char *, ...))
{
    static Row *rows[MAX_ROWS];
    for (size_t r = 0; r < count; r++)
        rows[r] = &profile->rows[r];
    BenchCommand *command = command_for(profile, rows, count);
    command->words[command->count++] = "--benchmark_list_tests";
    /* Google Benchmark takes a time that grows with the square of the rows that it lists. */
    if (count == 0)
        command->words[command->count++] = "--benchmark_filter=-/(f64|K7|K9|28x28|2048x2048)/";
    return output_of(profile, command, STDOUT_FILENO, STDERR_FILENO, complain);
}

char *bench_listing(const Profile *profile)
{
    return list_rows(profile, 0, fail);
}

void bench_check(const Profile *profile)
{
    free(list_rows(profile, profile->count, fail_usage));
}

static void add_result(Row *row, const json_t *result)
{
    char name[NAME_BYTES];
    const char *error = json_string_value(json_object_get(result, "error_message"));
    const char *label = json_string_value(json_object_get(result, "label"));
    const double rate = 1e9 * number_at(result, "GFLOP/s");
    /* The peak's "call" is one operation. */
    const double seconds = row->subject.rows ? number_at(result, "s/call") : 1 / rate;
    row->declined = error && strcmp(error, "declined") == 0;
    if (row->declined)
        return;
    if (error || !(seconds > 0))
        fail("%s: %s", subject_name(&row->subject, name),
             error ? error : "cenn-bench gave no result");
    const double streaming = seconds * number_at(result, "%stream") / 100;
    if (!(streaming > row->streaming))
        SET(row->implementation, label ? label : "");
    row->flops = round(rate * seconds);
    row->bytes = round(1e9 * number_at(result, "GB/s") * seconds);
    row->cells = round(number_at(result, "cells/s") * seconds);
    row->copies = fmax(1, number_at(result, "copies"));
    row->error = number_at(result, "error");
    row->at_peak = fmin(row->at_peak, seconds * number_at(result, "%peak") / 100);
    row->streaming = fmin(row->streaming, streaming);
    row->of_cenn = fmin(row->of_cenn, seconds * number_at(result, "x_cenn"));
    row->hertz = fmax(row->hertz, 1e9 * number_at(result, "GHz"));
    int place = row->round_count++;
    for (; place > 0 && row->rounds[place - 1] > seconds; place--)
        row->rounds[place] = row->rounds[place - 1];
    row->rounds[place] = seconds;
}

static void add_context(Profile *profile, json_t *context)
{
    const char *key;
    json_t *value;
    profile->pinned = strcmp(text_at(context, "pinned"), "yes") == 0;
    SET(profile->compiler, text_at(context, "compiler"));
    json_object_foreach (context, key, value)
        if (strncmp(key, "peer:", 5) == 0 && strchr(key, '/') && profile->peer_versions)
            json_object_set(profile->peer_versions, strchr(key, '/') + 1, value);
}

/* Rows of one size go together, as cenn-bench keeps the grids of the last few. */
static int by_size(const void *a, const void *b)
{
    const Row *x = *(Row *const *)a, *y = *(Row *const *)b;
    const long long cells =
        (long long)x->subject.rows * x->subject.cols - (long long)y->subject.rows * y->subject.cols;
    return cells ? (cells > 0) - (cells < 0) : (x > y) - (x < y);
}

static void drop_declined(Profile *profile)
{
    size_t kept = 0, of_plugin = 0;
    char name[NAME_BYTES];
    for (const Row *row = profile->rows; row < profile->rows + profile->count; row++)
        of_plugin += is_plugin(&row->subject) && !row->declined;
    if (profile->plugin && of_plugin == 0)
        fail("%s: it returned an error for every row", profile->plugin);
    for (const Row *row = profile->rows; row < profile->rows + profile->count; row++) {
        if (row->declined)
            warn("%s is left out, as the plugin returned an error",
                 subject_name(&row->subject, name));
        else
            profile->rows[kept++] = *row;
    }
    profile->count = kept;
}

size_t run_round(Profile *profile)
{
    static Row *rows[MAX_ROWS];
    size_t count = 0;
    for (Row *row = profile->rows; row < profile->rows + profile->count; row++)
        if (row->wanted && row->round_count < MAX_ROUNDS)
            rows[count++] = row;
    if (count == 0)
        return 0;
    qsort(rows, count, sizeof(Row *), by_size);
    BenchCommand *command = command_for(profile, rows, count);
    command->words[command->count++] = "--benchmark_format=json";
    command->words[command->count++] = "--benchmark_min_time=0.000001"; /* the fewest bursts */
    if (profile->plugin)
        command->words[command->count++] = "--benchmark_out=/dev/fd/3";
    const int report_at = profile->plugin ? REPORT : STDOUT_FILENO;
    char *text = output_of(profile, command, report_at, report_at, fail);
    json_t *report = json_loads(text, 0, NULL);
    for (size_t r = 0; r < count; r++)
        add_result(rows[r], json_array_get(json_object_get(report, "benchmarks"), r));
    add_context(profile, json_object_get(report, "context"));
    json_decref(report);
    free(text);
    drop_declined(profile);
    return count;
}
