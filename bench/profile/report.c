#include "bench/profile/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/profile/families.h"
#include "tools/formats/error.h"
#include "tools/formats/json/document.h"

enum {
    FEW_ROWS = 20, /* these fit one screen, so they need no summary */
    WEAK_ROWS = 5
};

static json_t *add_fact(json_t *facts, const char *name)
{
    json_t *fact = allocated(json_pack("{s:s}", "name", name));
    document_append(facts, fact);
    return fact;
}

static void print_machine(const json_t *profile, TableFormat format)
{
    size_t i;
    const json_t *item, *kinds = json_object_get(profile, "core_kinds");
    json_t *facts = allocated(json_array()), *fact = add_fact(facts, "Cores");
    add_phrase(fact, "value", "%.0f", number_at(profile, "cores"));
    json_array_foreach (kinds, i, item)
        if (json_array_size(kinds) > 1)
            add_phrase(fact, "value", "%.0f of kind %zu", json_number_value(item), i + 1);
    add_phrase(fact, "value", "%s",
               json_is_true(json_object_get(profile, "pinned"))
                   ? "the timed thread was pinned to the fastest kind"
                   : "the timed thread was not pinned");
    fact = add_fact(facts, "Caches");
    json_array_foreach (json_object_get(profile, "cache_bytes"), i, item)
        if (json_number_value(item) > 0)
            add_phrase(fact, "value", "L%zu %.0f KiB", i + 1, json_number_value(item) / 1024);
    fact = add_fact(facts, "Build");
    add_phrase(fact, "value", "cenn %s", text_at(profile, "cenn"));
    if (*text_at(profile, "compiler"))
        add_phrase(fact, "value", "%s", text_at(profile, "compiler"));
    const char *cpu = *text_at(profile, "cpu") ? text_at(profile, "cpu") : "unknown";
    print_table(format, (TableColumn[]){{"name", "CPU", SHOW_TEXT}, {"value", cpu, SHOW_TEXT}, {0}},
                facts);
    json_decref(facts);
}

/* Prints a line for each variant, with its peak in each type. */
static void print_peaks(const json_t *peaks, TableFormat format)
{
    static const TableColumn columns[] = {
        {"isa", "FMA peak", SHOW_TEXT},    {"f32", "f32 GFLOP/s", SHOW_RATE},
        {"f64", "f64 GFLOP/s", SHOW_RATE}, {"i8", "i8 GOP/s", SHOW_RATE},
        {"ghz", "GHz", SHOW_RATE},         {0}};
    json_t *rows = allocated(json_array()), *by_variant = allocated(json_object());
    size_t i;
    const json_t *peak;
    json_array_foreach (peaks, i, peak) {
        const char *isa = text_at(peak, "isa");
        if (!json_object_get(by_variant, isa)) {
            document_set(by_variant, isa,
                         json_pack("{s:s, s:O?}", "isa", isa, "ghz", json_object_get(peak, "ghz")));
            document_append(rows, json_incref(json_object_get(by_variant, isa)));
        }
        document_set(json_object_get(by_variant, isa), text_at(peak, "dtype"),
                     document_of_real(number_at(peak, "gflops")));
    }
    print_table(format, columns, rows);
    json_decref(by_variant);
    json_decref(rows);
}

static void print_limits(const json_t *profile, TableFormat format)
{
    static const TableColumn bandwidth[] = {{"level", "Bandwidth", SHOW_TEXT},
                                            {"gbytes_per_second", "GB/s", SHOW_RATE},
                                            {"bytes", "Arrays", SHOW_BYTES},
                                            {"pass", "Fastest loop", SHOW_TEXT},
                                            {0}};
    print_machine(profile, format);
    print_peaks(json_object_get(profile, "peaks"), format);
    print_table(format, bandwidth, json_object_get(profile, "bandwidth"));
}

/* Adds the fields "size" and "notes", which say what has no column of its own. */
static void describe_row(json_t *row)
{
    static const char *const texts[] = {"template", "implementation", "boundary"};
    const double seconds = number_at(row, "seconds"), own = number_at(row, "cenn_seconds");
    document_set(row, "size",
                 json_sprintf("%.0fx%.0f", number_at(row, "rows"), number_at(row, "cols")));
    if (number_at(row, "k") == 0)
        json_object_del(row, "k");
    json_object_del(row, "notes");
    if (json_is_true(json_object_get(row, "noisy")))
        add_phrase(row, "notes", "NOISY");
    for (size_t t = 0; t < sizeof texts / sizeof *texts; t++)
        if (*text_at(row, texts[t]))
            add_phrase(row, "notes", "%s", text_at(row, texts[t]));
    if (number_at(row, "batch") > 0)
        add_phrase(row, "notes", "a batch of %.0f", number_at(row, "batch"));
    if (number_at(row, "channels") > 0)
        add_phrase(row, "notes", "%.0f channels", number_at(row, "channels"));
    if (strcmp(text_at(row, "kernel"), "simulate") == 0 && number_at(row, "cells") > 0)
        add_phrase(row, "notes", "%.2f G cell steps/s", number_at(row, "cells") / seconds / 1e9);
    if (number_at(row, "speedup") > 0)
        add_phrase(row, "notes", "%.0f threads do %.2fx", number_at(row, "threads"),
                   number_at(row, "speedup"));
    if (number_at(row, "error") >= 0)
        add_phrase(row, "notes", "largest error %.1e; %.2fx cenn's speed", number_at(row, "error"),
                   own / seconds);
    if (json_object_get(row, "peer"))
        document_set(row, "lead", document_of_real(seconds / own));
}

static void print_rows(json_t *rows, TableFormat format)
{
    static const TableColumn columns[] = {{"kernel", "Kernel", SHOW_TEXT},
                                          {"isa", "Variant", SHOW_TEXT},
                                          {"peer", "Peer", SHOW_TEXT},
                                          {"dtype", "Type", SHOW_TEXT},
                                          {"k", "K", SHOW_COUNT},
                                          {"size", "Size", SHOW_COUNT},
                                          {"seconds", "One call", SHOW_SECONDS},
                                          {"gflops", "GFLOP/s", SHOW_RATE},
                                          {"peak_share", "Peak", SHOW_PERCENT},
                                          {"roofline_share", "Roofline", SHOW_PERCENT},
                                          {"lead", "cenn's speed", SHOW_RATIO},
                                          {"spread", "Spread", SHOW_PERCENT},
                                          {"bound", "Limit", SHOW_TEXT},
                                          {"notes", "Notes", SHOW_TEXT},
                                          {0}};
    for (size_t r = 0; r < json_array_size(rows); r++)
        if (json_is_object(json_array_get(rows, r)))
            describe_row(json_array_get(rows, r));
    print_table(format, columns, rows);
}

static void print_csv_rows(const json_t *rows)
{
    static const char *const keys[] = {
        "name",           "kernel", "isa",          "dtype",   "k",        "rows",
        "cols",           "batch",  "channels",     "threads", "template", "boundary",
        "seconds",        "gflops", "flops",        "bytes",   "cells",    "peak_share",
        "roofline_share", "bound",  "spread",       "rounds",  "noisy",    "speedup",
        "implementation", "peer",   "cenn_seconds", "error"};
    TableColumn columns[MAX_TABLE_COLUMNS] = {0};
    for (size_t k = 0; k < sizeof keys / sizeof *keys; k++)
        columns[k].key = keys[k];
    print_table(AS_CSV, columns, rows);
}

/* Takes the weakest row of each family, so that one kernel's sizes do not fill the list. */
static json_t *weak_rows(const json_t *families, const json_t *rows)
{
    json_t *weak = allocated(json_array());
    for (size_t f = 0; f < json_array_size(families); f++) {
        const json_t *index = json_object_get(json_array_get(families, f), "weakest");
        if (!index)
            continue;
        json_t *row = json_array_get(rows, (size_t)json_integer_value(index));
        size_t place = 0;
        while (number_at(json_array_get(weak, place), "roofline_share") <=
               number_at(row, "roofline_share"))
            place++;
        json_array_insert(weak, place, row);
        json_array_remove(weak, WEAK_ROWS);
    }
    return weak;
}

/* Takes the rows with the most threads, if they and their one-thread rows can be trusted. */
static json_t *threaded_rows(const Records *records, const json_t *rows)
{
    json_t *list = allocated(json_array());
    int most = 2;
    for (size_t r = 0; r < records->count; r++) {
        Subject alone = records->items[r].subject;
        const int threads = alone.threads;
        alone.threads = 1;
        const Record *single = threads >= most ? records_find(records, &alone, alone.isa) : NULL;
        if (!single || single->noisy || records->items[r].noisy)
            continue;
        if (threads > most)
            json_array_clear(list);
        most = threads;
        if (json_array_size(list) < 2)
            document_append(list, json_incref(json_array_get(rows, r)));
    }
    return list;
}

static void print_summary(const Records *records, const json_t *rows, TableFormat format)
{
    static const TableColumn of_families[] = {{"family", "Kernel family", SHOW_TEXT},
                                              {"isa", "Fastest", SHOW_TEXT},
                                              {"gain", "Gain", SHOW_RATIO},
                                              {"next", "Over", SHOW_TEXT},
                                              {"gflops", "Top GFLOP/s", SHOW_RATE},
                                              {"gbytes", "Top GB/s", SHOW_RATE},
                                              {"median_share", "Median roofline", SHOW_PERCENT},
                                              {0}};
    static const TableColumn of_weak[] = {{"name", "Weak rows", SHOW_TEXT},
                                          {"seconds", "One call", SHOW_SECONDS},
                                          {"roofline_share", "Roofline", SHOW_PERCENT},
                                          {"bound", "Limit", SHOW_TEXT},
                                          {0}};
    static const TableColumn of_threads[] = {{"name", "Threads", SHOW_TEXT},
                                             {"speedup", "Speed-up", SHOW_RATIO},
                                             {"bound", "Limit", SHOW_TEXT},
                                             {0}};
    json_t *families = families_as_json(records), *weak = weak_rows(families, rows),
           *threaded = threaded_rows(records, rows);
    print_table(format, of_families, families);
    print_table(format, of_weak, weak);
    print_table(format, of_threads, threaded);
    json_decref(families);
    json_decref(weak);
    json_decref(threaded);
}

/* The headlines are worked out anew, because an older file's may name a noisy row. */
static void print_headlines(const json_t *profile, TableFormat format)
{
    json_t *summary = summary_of(profile);
    static const char *const keys[] = {"best", "worst"};
    for (size_t k = 0; k < 2; k++) {
        const json_t *row = json_object_get(summary, keys[k]);
        if (row && !json_object_get(row, "noisy"))
            print_sentence(format, "The %s row reaches %.0f%% of its roofline: %s", keys[k],
                           100 * number_at(row, "roofline_share"), text_at(row, "name"));
    }
    const json_t *peer = json_object_get(summary, "nearest_peer");
    if (peer)
        print_sentence(format, "cenn has %.2fx the speed of its nearest peer: %s",
                       number_at(peer, "ratio"), text_at(peer, "name"));
    json_decref(summary);
}

/* Gives the rows of an older file the keys that it lacks. Returns how many are noisy. */
static size_t complete_rows(json_t *rows, const Records *records)
{
    size_t noisy = 0;
    char name[NAME_BYTES];
    for (size_t r = 0; r < records->count; r++) {
        const Record *record = &records->items[r];
        json_t *row = json_array_get(rows, r);
        document_set(row, "name", json_string(subject_name(&record->subject, name)));
        document_set(row, "noisy", json_boolean(record->noisy));
        noisy += record->noisy;
    }
    return noisy;
}

void print_profile(const json_t *root, const char *path, ReportStyle style)
{
    json_t *profile = allocated(json_deep_copy(root)), *rows = json_object_get(profile, "kernels"),
           *peers = json_object_get(profile, "peers");
    const bool has_only_limits = json_is_array(rows) && json_array_size(rows) == 0;
    const Records records = has_only_limits ? (Records){0} : records_of(profile, path);
    const size_t noisy = complete_rows(rows, &records);
    const bool all = style.all_rows || records.count + json_array_size(peers) <= FEW_ROWS;
    if (style.format == AS_CSV) {
        json_array_extend(rows, peers);
        print_csv_rows(rows);
    } else {
        print_limits(profile, style.format);
        if (records.count > FEW_ROWS)
            print_summary(&records, rows, style.format);
        if (all)
            print_rows(rows, style.format);
        if (all || style.peers)
            print_rows(peers, style.format);
        print_headlines(profile, style.format);
        if (noisy || !all)
            print_sentence(style.format, "Too noisy to trust: %zu of %zu rows%s.", noisy,
                           records.count, all ? "" : ". --all lists every row, and marks these");
    }
    free(records.items);
    json_decref(profile);
}
