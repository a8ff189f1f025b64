#include "bench/profile/compare.h"

#include <math.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/json/document.h"

/* Rounds that agree within a run still differ from another run's by about this. */
#define LEAST_NOISE 0.1

enum {
    MAX_COLUMNS = 32
};

typedef struct {
    const Records *records;
    char isa[32];
} Column;

/* Virtual machines give several generations one name. */
static bool same_cpu(const cenn_topology *a, const cenn_topology *b)
{
    return !strcmp(a->cpu, b->cpu) &&
           !memcmp(a->cache_bytes, b->cache_bytes, sizeof a->cache_bytes);
}

Verdict judge(const Records *old, const cenn_topology *machine, const Record *record)
{
    const Subject *s = &record->subject;
    const bool same_isa = records_have(old, s->isa);
    const Record *before = old->count ? records_find(old, s, same_isa ? s->isa : old->isa) : NULL;
    if (!before)
        return (Verdict){0};
    const double ratio = record->seconds / before->seconds;
    const double noise = LEAST_NOISE + before->spread + record->spread;
    return (Verdict){before, ratio, noise,
                     same_isa && same_cpu(machine, &old->machine) && ratio > 1 + noise};
}

json_t *comparison_as_json(const Records *old, const Records *new)
{
    json_t *rows = json_array();
    int regressions = 0;
    for (const Record *record = new->items; record < new->items + new->count; record++) {
        const Verdict verdict = judge(old, &new->machine, record);
        char name[NAME_BYTES];
        regressions += verdict.regressed;
        if (verdict.before)
            document_append(rows, json_pack("{s:s, s:s, s:f, s:f, s:o, s:b}", "name",
                                            subject_name(&record->subject, name), "old_isa",
                                            verdict.before->subject.isa, "seconds", record->seconds,
                                            "ratio", verdict.ratio, "noise",
                                            document_of_real(verdict.noise), "regressed",
                                            verdict.regressed));
    }
    if (json_array_size(rows) == 0)
        fail("the two profiles have no row in common");
    return allocated(json_pack("{s:i, s:b, s:o}", "regressions", regressions, "same_cpu",
                               same_cpu(&old->machine, &new->machine), "rows", rows));
}

static size_t list_columns(const Records profiles[], size_t count, const char *isas,
                           Column columns[])
{
    size_t width = 0;
    for (size_t n = 0; n < count; n++) {
        const Records *p = &profiles[n];
        const size_t before = width;
        const char *rest = isas ? isas : p->isa;
        do {
            if (width == MAX_COLUMNS)
                fail_usage("more than the limit of %d columns", MAX_COLUMNS);
            columns[width].records = p;
            rest = next_item(rest, columns[width].isa, sizeof columns->isa, true);
            width += records_have(p, columns[width].isa);
        } while (rest);
        if (width == before)
            fail("%s: it has no row of %s", p->path, isas ? isas : p->isa);
    }
    return width;
}

/* Adds the problem's row, unless an earlier column has it, or no later one. */
static void add_table_row(json_t *rows, const Column columns[], size_t width, size_t own,
                          Subject problem)
{
    const Record *found[MAX_COLUMNS];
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

json_t *table_as_json(const Records profiles[], size_t count, const char *isas)
{
    Column columns[MAX_COLUMNS];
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
