#include "bench/profile/compare.h"

#include <math.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/json/document.h"

/* Two runs differ by about this fraction, even if the rounds within each of them agree. */
#define LEAST_NOISE 0.1

enum {
    MAX_SIDES = MAX_TABLE_COLUMNS / 2 /* each has two columns */
};

/* One variant of one profile, among those that stand side by side. */
typedef struct {
    const Records *records;
    char isa[32];
} Side;

/* The caches count too, because virtual machines give several generations of CPU one name. */
static bool same_cpu(const cenn_topology *a, const cenn_topology *b)
{
    return !strcmp(a->cpu, b->cpu) &&
           !memcmp(a->cache_bytes, b->cache_bytes, sizeof a->cache_bytes);
}

RowChange change_since(const Records *old, const cenn_topology *machine, const Record *record)
{
    const Subject *s = &record->subject;
    const bool same_isa = records_have(old, s->isa);
    const Record *before = old->count ? records_find(old, s, same_isa ? s->isa : old->isa) : NULL;
    if (!before)
        return (RowChange){0};
    const double ratio = record->seconds / before->seconds;
    const double noise = LEAST_NOISE + before->spread + record->spread;
    return (RowChange){before, ratio, noise,
                       same_isa && same_cpu(machine, &old->machine) && ratio > 1 + noise};
}

json_t *comparison_as_json(const Records *old, const Records *new)
{
    json_t *rows = json_array();
    int regressions = 0;
    for (const Record *record = new->items; record < new->items + new->count; record++) {
        const RowChange change = change_since(old, &new->machine, record);
        char name[NAME_BYTES];
        regressions += change.regressed;
        if (change.before)
            document_append(rows, json_pack("{s:s, s:s, s:f, s:f, s:o, s:b}", "name",
                                            subject_name(&record->subject, name), "old_isa",
                                            change.before->subject.isa, "seconds", record->seconds,
                                            "ratio", change.ratio, "noise",
                                            document_of_real(change.noise), "regressed",
                                            change.regressed));
    }
    if (json_array_size(rows) == 0)
        fail("the two profiles have no row in common");
    return allocated(json_pack("{s:i, s:b, s:o}", "regressions", regressions, "same_cpu",
                               same_cpu(&old->machine, &new->machine), "rows", rows));
}

static size_t list_columns(const Records profiles[], size_t count, const char *isas, Side columns[])
{
    size_t width = 0;
    for (size_t n = 0; n < count; n++) {
        const Records *p = &profiles[n];
        const size_t before = width;
        const char *rest = isas ? isas : p->isa;
        do {
            if (width == MAX_SIDES)
                fail_usage("more than the limit of %d columns", MAX_SIDES);
            columns[width].records = p;
            rest = next_item(rest, columns[width].isa, sizeof columns->isa, true);
            width += records_have(p, columns[width].isa);
        } while (rest);
        if (width == before)
            fail("%s: it has no row of %s", p->path, isas ? isas : p->isa);
    }
    return width;
}

/* Adds the problem's row if column `own` is the first that has it, and is not the only one. */
static void add_table_row(json_t *rows, const Side columns[], size_t width, size_t own,
                          Subject problem)
{
    const Record *found[MAX_SIDES];
    size_t first = width, count = 0;
    for (size_t c = width; c-- > 0;) {
        found[c] = records_find(columns[c].records, &problem, columns[c].isa);
        first = found[c] ? c : first;
        count += found[c] != NULL;
    }
    if (first != own || count < 2)
        return;
    json_t *seconds = json_array(), *spreads = json_array();
    for (size_t c = 0; c < width; c++) {
        document_append(seconds, document_of_real(found[c] ? found[c]->seconds : NAN));
        document_append(spreads, document_of_real(found[c] ? found[c]->spread : NAN));
    }
    char name[NAME_BYTES];
    SET(problem.isa, "*");
    document_append(rows, json_pack("{s:s, s:o, s:o}", "name", subject_name(&problem, name),
                                    "seconds", seconds, "spreads", spreads));
}

json_t *side_by_side_as_json(const Records profiles[], size_t count, const char *isas)
{
    Side columns[MAX_SIDES];
    const size_t width = list_columns(profiles, count, isas, columns);
    json_t *heads = json_array(), *rows = json_array();
    for (size_t c = 0; c < width; c++) {
        const Records *p = columns[c].records;
        document_append(heads,
                        json_pack("{s:s, s:s, s:s}", "file", is_plain_text(p->path) ? p->path : "?",
                                  "cpu", p->machine.cpu, "isa", columns[c].isa));
        for (size_t r = 0; r < p->count; r++)
            if (strcmp(p->items[r].subject.isa, columns[c].isa) == 0)
                add_table_row(rows, columns, width, c, p->items[r].subject);
    }
    return allocated(json_pack("{s:o, s:o}", "columns", heads, "rows", rows));
}

void print_comparison(const json_t *comparison, TableFormat format)
{
    static const TableColumn columns[] = {{"name", "Row", SHOW_TEXT},
                                          {"seconds", "One call", SHOW_SECONDS},
                                          {"ratio", "New/old", SHOW_RATIO},
                                          {"noise", "Noise", SHOW_PERCENT},
                                          {"old_isa", "Old variant", SHOW_TEXT},
                                          {"verdict", "Verdict", SHOW_TEXT},
                                          {0}};
    size_t r;
    json_t *row, *rows = allocated(json_deep_copy(json_object_get(comparison, "rows")));
    json_array_foreach (rows, r, row)
        if (json_is_true(json_object_get(row, "regressed")))
            document_set(row, "verdict", json_string("REGRESSION"));
    print_table(format, columns, rows);
    if (json_is_true(json_object_get(comparison, "same_cpu")))
        print_sentence(format, "%.0f of %zu rows are slower beyond the noise, on the same variant",
                       number_at(comparison, "regressions"), json_array_size(rows));
    else
        print_sentence(format, "The CPUs differ, so no row counts as a regression");
    json_decref(rows);
}

/* The names of one side's two columns. */
typedef struct {
    char seconds[32], gain[32], heading[64];
} SideKeys;

/* Fills in one side's fields in the rows. Returns an object whose "text" sums them up. */
static json_t *add_side(json_t *rows, const json_t *head, size_t index, const SideKeys *keys)
{
    double least = INFINITY, most = 0, logs = 0, count = 0;
    size_t r;
    json_t *row;
    json_array_foreach (rows, r, row) {
        const json_t *times = json_object_get(row, "seconds");
        const double first = json_number_value(json_array_get(times, 0)),
                     own = json_number_value(json_array_get(times, index)), gain = first / own;
        document_set(row, keys->seconds, json_incref(json_array_get(times, index)));
        if (index == 0 || !(first > 0 && own > 0))
            continue;
        document_set(row, keys->gain, document_of_real(gain));
        least = fmin(least, gain), most = fmax(most, gain), logs += log(gain), count++;
    }
    json_t *side = allocated(json_object());
    add_phrase(side, "text", "%zu: %s, %s, %s", index + 1, text_at(head, "file"),
               text_at(head, "cpu"), text_at(head, "isa"));
    if (count > 0)
        add_phrase(side, "text", "%.2fx the speed of 1 on average, from %.2fx to %.2fx",
                   exp(logs / count), least, most);
    return side;
}

void print_side_by_side(const json_t *table, TableFormat format)
{
    SideKeys keys[MAX_SIDES];
    TableColumn columns[2 * MAX_SIDES + 1] = {{"name", "Row", SHOW_TEXT}}, *next = columns + 1;
    json_t *rows = allocated(json_deep_copy(json_object_get(table, "rows"))),
           *sides = allocated(json_array());
    size_t c;
    const json_t *item;
    json_array_foreach (json_object_get(table, "columns"), c, item) {
        (void)snprintf(keys[c].seconds, sizeof keys->seconds, "seconds_%zu", c + 1);
        (void)snprintf(keys[c].gain, sizeof keys->gain, "gain_%zu", c + 1);
        (void)snprintf(keys[c].heading, sizeof keys->heading, "%zu: %.31s", c + 1,
                       text_at(item, "isa"));
        *next++ = (TableColumn){keys[c].seconds, keys[c].heading, SHOW_SECONDS};
        if (c > 0)
            *next++ = (TableColumn){keys[c].gain, "Gain", SHOW_RATIO};
        document_append(sides, add_side(rows, item, c, &keys[c]));
    }
    print_table(format, columns, rows);
    json_array_foreach (sides, c, item)
        print_sentence(format, "%s", text_at(item, "text"));
    json_decref(sides);
    json_decref(rows);
}
