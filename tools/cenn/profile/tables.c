#include "tools/cenn/profile/tables.h"

#include <stdio.h>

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
        printf("%-10s %-6s %s %7.1f GFLOP/s at %.2f GHz\n", i ? "" : "FMA peak", text(item, "isa"),
               text(item, "dtype"), number(item, "gflops"), number(item, "ghz"));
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
    printf(" %7.1f", number(row, "gflops"));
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
        if (number(row, "speedup") > 0)
            printf("; %.0f threads do %.2fx", number(row, "threads"), number(row, "speedup"));
        putchar('\n');
    }
    json_array_foreach (json_object_get(profile, "peers"), i, row) {
        if (i == 0)
            puts("\nkernel            peer             type  K      size    a call GFLOP/s  cenn "
                 "is");
        print_subject(row, "peer", 16);
        printf(" %7.2fx\n", number(row, "seconds") / number(row, "cenn_seconds"));
    }
}

void print_comparison(const json_t *comparison)
{
    size_t i;
    const json_t *row, *rows = json_object_get(comparison, "rows");
    printf("%-50s    a call new/old  noise\n", "row");
    json_array_foreach (rows, i, row) {
        printf("%-50s", text(row, "name"));
        print_time(number(row, "seconds"));
        printf(" %7.2f", number(row, "ratio"));
        print_percent(row, "noise");
        puts(json_is_true(json_object_get(row, "regressed")) ? "  REGRESSION" : "");
    }
    printf("\n%.0f of %zu rows are slower beyond the noise\n", number(comparison, "regressions"),
           json_array_size(rows));
}
