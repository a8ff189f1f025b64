#include "bench/profile/tables.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void print_time(double seconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s "};
    int unit = 0;
    for (seconds *= 1e9; seconds >= 1000 && unit < 3; unit++)
        seconds /= 1000;
    printf(" %6.*f %s", seconds < 100 ? 2 : 1, seconds, units[unit]);
}

static void print_percent(const json_t *object, const char *key)
{
    if (json_is_number(json_object_get(object, key)))
        printf(" %5.0f%%", 100 * number(object, key));
    else
        printf(" %6s", "-");
}

static void print_machine(const json_t *profile)
{
    size_t i;
    const json_t *item;
    printf("cpu        %s\ncores      %.0f",
           *text(profile, "cpu") ? text(profile, "cpu") : "unknown", number(profile, "cores"));
    const json_t *kinds = json_object_get(profile, "core_kinds");
    json_array_foreach (kinds, i, item)
        printf("%s%.0f of kind %zu", i ? ", " : ": ", json_number_value(item), i + 1);
    printf("; timed %s\n", json_is_true(json_object_get(profile, "pinned"))
                               ? "pinned, on the fastest kind"
                               : "unpinned");
    json_array_foreach (json_object_get(profile, "cache_bytes"), i, item)
        if (json_number_value(item) > 0)
            printf("L%zu cache   %.0f KiB\n", i + 1, json_number_value(item) / 1024);
    json_array_foreach (json_object_get(profile, "peaks"), i, item)
        printf("%-10s %-6s %-3s %7.1f %-7s at %.2f GHz\n", i ? "" : "FMA peak", text(item, "isa"),
               text(item, "dtype"), number(item, "gflops"),
               strcmp(text(item, "dtype"), "i8") == 0 ? "GOP/s" : "GFLOP/s", number(item, "ghz"));
    json_array_foreach (json_object_get(profile, "bandwidth"), i, item)
        printf("%-10s %-10s %7.1f GB/s over %.0f KiB\n", i ? "" : "bandwidth", text(item, "level"),
               number(item, "gbytes_per_second"), number(item, "bytes") / 1024);
}

static void print_subject(const json_t *row, const char *isa_key, int width)
{
    char size[32], k[8] = "-";
    (void)snprintf(size, sizeof size, "%.0fx%.0f", number(row, "rows"), number(row, "cols"));
    if (number(row, "k") > 0)
        (void)snprintf(k, sizeof k, "%.0f", number(row, "k"));
    printf("%-17s %-*s %-4s %2s %9s", text(row, "kernel"), width, text(row, isa_key),
           text(row, "dtype"), k, size);
    print_time(number(row, "seconds"));
    if (number(row, "gflops") > 0)
        printf(" %7.1f", number(row, "gflops"));
    else
        printf(" %7s", "-");
}

static void print_notes(const json_t *row)
{
    if (text(row, "template"))
        printf("; %s", text(row, "template"));
    if (text(row, "implementation"))
        printf("; %s", text(row, "implementation"));
    if (text(row, "boundary"))
        printf("; %s", text(row, "boundary"));
    if (number(row, "batch") > 0)
        printf("; a batch of %.0f", number(row, "batch"));
    if (number(row, "channels") > 0)
        printf("; %.0f channels", number(row, "channels"));
    if (strcmp(text(row, "kernel"), "simulate") == 0)
        printf("; %.2f G cell steps/s", number(row, "cells") / number(row, "seconds") / 1e9);
    if (number(row, "speedup") > 0)
        printf("; %.0f threads do %.2fx", number(row, "threads"), number(row, "speedup"));
    if (json_object_get(row, "error"))
        printf("; largest error %.1e; %.2fx cenn's speed", number(row, "error"),
               number(row, "cenn_seconds") / number(row, "seconds"));
}

static void print_summary(const json_t *summary)
{
    static const char *const titles[] = {"best", "worst"};
    for (size_t t = 0; t < 2; t++) {
        const json_t *row = json_object_get(summary, titles[t]);
        if (row)
            printf("%s%-10s %3.0f%% of its roofline: %s\n", t ? "" : "\n", titles[t],
                   100 * number(row, "roofline_share"), text(row, "name"));
    }
    const json_t *peer = json_object_get(summary, "nearest_peer");
    if (peer)
        printf("least lead %.2fx, over %s\n", number(peer, "ratio"), text(peer, "name"));
}

static int widest_name(const json_t *rows)
{
    size_t i, width = 0;
    const json_t *row;
    json_array_foreach (rows, i, row)
        width = strlen(text(row, "name")) > width ? strlen(text(row, "name")) : width;
    return (int)width;
}

void print_profile(const json_t *profile)
{
    size_t i;
    const json_t *row;
    print_machine(profile);
    puts("\nkernel            isa    type  K      size    a call GFLOP/s   peak   roof spread  "
         "bound");
    json_array_foreach (json_object_get(profile, "kernels"), i, row) {
        print_subject(row, "isa", 6);
        print_percent(row, "peak_share");
        print_percent(row, "roofline_share");
        print_percent(row, "spread");
        printf("  %s", text(row, "bound"));
        print_notes(row);
        putchar('\n');
    }
    json_array_foreach (json_object_get(profile, "peers"), i, row) {
        if (i == 0)
            puts("\nkernel            peer              type  K      size    a call GFLOP/s  cenn "
                 "is");
        print_subject(row, "peer", 17);
        printf(" %7.2fx  %s\n", number(row, "seconds") / number(row, "cenn_seconds"),
               text(row, "implementation") ? text(row, "implementation") : "");
    }
    print_summary(json_object_get(profile, "summary"));
}

void print_comparison(const json_t *comparison)
{
    size_t i;
    const json_t *row, *rows = json_object_get(comparison, "rows");
    const int width = widest_name(rows);
    printf("%-*s    a call new/old  noise  old\n", width, "row");
    json_array_foreach (rows, i, row) {
        printf("%-*s", width, text(row, "name"));
        print_time(number(row, "seconds"));
        printf(" %7.2f", number(row, "ratio"));
        print_percent(row, "noise");
        printf("  %s", text(row, "old_isa"));
        puts(json_is_true(json_object_get(row, "regressed")) ? "  REGRESSION" : "");
    }
    if (json_is_true(json_object_get(comparison, "same_cpu")))
        printf("\n%.0f of %zu rows are slower beyond the noise, on the same variant\n",
               number(comparison, "regressions"), json_array_size(rows));
    else
        puts("\nThe CPUs differ, so no row counts as a regression");
}

/* How many times as fast a column is as the first. NaN if either lacks the row. */
static double gain_of(const json_t *row, size_t column)
{
    const json_t *times = json_object_get(row, "seconds");
    const double first = json_number_value(json_array_get(times, 0)),
                 own = json_number_value(json_array_get(times, column));
    return first > 0 && own > 0 ? first / own : NAN;
}

static void print_head(const json_t *column, size_t index, const json_t *rows)
{
    double least = INFINITY, most = 0, logs = 0, count = 0;
    for (size_t r = 0; r < json_array_size(rows); r++) {
        const double gain = gain_of(json_array_get(rows, r), index);
        if (!isnan(gain))
            least = fmin(least, gain), most = fmax(most, gain), logs += log(gain), count++;
    }
    printf("%zu: %s, %s, %s", index + 1, text(column, "file"), text(column, "cpu"),
           text(column, "isa"));
    if (index > 0 && count > 0)
        printf(": %.2fx the speed of 1 on average, from %.2fx to %.2fx", exp(logs / count), least,
               most);
    putchar('\n');
}

void print_table(const json_t *table)
{
    size_t r, c;
    const json_t *row, *item, *rows = json_object_get(table, "rows"),
                              *columns = json_object_get(table, "columns");
    const int width = widest_name(rows);
    printf("%-*s", width, "row");
    json_array_foreach (columns, c, item)
        printf(" %zu: %-*s", c + 1, c ? 14 : 6, text(item, "isa"));
    json_array_foreach (rows, r, row) {
        printf("\n%-*s", width, text(row, "name"));
        json_array_foreach (json_object_get(row, "seconds"), c, item) {
            json_is_number(item) ? print_time(json_number_value(item)) : (void)printf(" %9s", "-");
            if (c > 0)
                isnan(gain_of(row, c)) ? printf("%8s", "") : printf(" %6.2fx", gain_of(row, c));
        }
    }
    puts("\n");
    json_array_foreach (columns, c, item)
        print_head(item, c, rows);
}
