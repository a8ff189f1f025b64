#include "bench/profile/families.h"

#include <math.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/json/document.h"
#include "tools/formats/median.h"

static const struct {
    const char *name, *kernels;
} families[] = {
    {"forward layer", " layer_forward layer_forward_padded "},
    {"backward layer", " layer_backward layer_backward_padded "},
    {"correlation", " correlate "},
    {"derivative", " evolve "},
    {"cell by cell", " activate activate_backward update rescale "},
    {"sums and products", " mean largest dot product "},
    {"simulator", " simulate system simulate_backward "},
    {"networks", " network_forward network_both predict "},
    {"bits", " settle to_bits from_bits bit_rule "},
    {"channels", ""},
    {"bytes", ""},
    {"other kernels", ""},
};

enum {
    FAMILIES = sizeof families / sizeof *families,
    CHANNELS = FAMILIES - 3,
    BYTES,
    OTHERS
};

static size_t family_of(const Subject *s)
{
    if (s->channels > 1 || strcmp(s->dtype, "i8") == 0)
        return s->channels > 1 ? CHANNELS : BYTES;
    char word[sizeof s->kernel + 2];
    (void)snprintf(word, sizeof word, " %s ", s->kernel);
    size_t family = 0;
    while (family < OTHERS && !strstr(families[family].kernels, word))
        family++;
    return family;
}

static bool is_on(const Record *record, const char *isa)
{
    return strcmp(record->subject.isa, isa) == 0;
}

/*
 * How many times as fast one variant is as another: the geometric mean over the problems that both
 * have. NaN if there are none.
 */
static double gain_over(const Records *members, const char *isa, const char *other)
{
    double logs = 0, count = 0;
    for (const Record *r = members->items; r < members->items + members->count; r++) {
        const Record *theirs = is_on(r, isa) ? records_find(members, &r->subject, other) : NULL;
        if (theirs)
            logs += log(theirs->seconds / r->seconds), count++;
    }
    return count ? exp(logs / count) : NAN;
}

/* Whether no earlier row is on the same variant, so that a loop meets each variant once. */
static bool is_new_variant(const Records *members, size_t index)
{
    return !records_have(&(Records){members->items, .count = index},
                         members->items[index].subject.isa);
}

/* It stays with `best` unless the rows show another variant to be faster. */
static const char *fastest_variant(const Records *members, const char *best)
{
    for (size_t m = 0; m < members->count; m++)
        if (is_new_variant(members, m) &&
            gain_over(members, members->items[m].subject.isa, best) > 1)
            best = members->items[m].subject.isa;
    return best;
}

static void add_gain(json_t *family, const Records *members, const char *best)
{
    double least = INFINITY;
    for (size_t m = 0; m < members->count; m++) {
        const Record *r = &members->items[m];
        const double gain = !is_on(r, best) && is_new_variant(members, m)
                                ? gain_over(members, best, r->subject.isa)
                                : NAN;
        if (gain < least) {
            least = gain;
            document_set(family, "gain", document_of_real(gain));
            document_set(family, "next", json_string(r->subject.isa));
        }
    }
}

static void add_rates(json_t *family, const Records *members, const char *best)
{
    double *shares = allocate(members->count, sizeof *shares), flops = NAN, bytes = NAN;
    size_t count = 0;
    for (const Record *r = members->items; r < members->items + members->count; r++) {
        if (!is_on(r, best) || isnan(r->roofline_share))
            continue;
        flops = fmax(flops, r->flops / r->seconds);
        bytes = fmax(bytes, r->bytes / r->seconds);
        shares[count++] = r->roofline_share;
    }
    document_set(family, "gflops", document_of_real(flops / 1e9));
    document_set(family, "gbytes", document_of_real(bytes / 1e9));
    document_set(family, "median_share", document_of_real(median(shares, count)));
    free(shares);
}

static void add_weakest(json_t *family, const Records *members, const Records *all)
{
    const Record *weakest = NULL;
    for (const Record *r = members->items; r < members->items + members->count; r++)
        if (is_on(r, all->isa) &&
            r->roofline_share < (weakest ? weakest->roofline_share : INFINITY))
            weakest = r;
    if (weakest)
        document_set(family, "weakest",
                     json_integer(records_find(all, &weakest->subject, all->isa) - all->items));
}

json_t *families_as_json(const Records *records)
{
    json_t *list = allocated(json_array());
    Records members = {.items = allocate(records->count, sizeof(Record))};
    for (size_t f = 0; f < FAMILIES; f++) {
        const char *first = NULL; /* the variant in use, if the family has rows on it */
        members.count = 0;
        for (const Record *r = records->items; r < records->items + records->count; r++) {
            if (r->subject.threads > 1 || is_plugin(&r->subject) || family_of(&r->subject) != f)
                continue;
            first = first && !is_on(r, records->isa) ? first : r->subject.isa;
            if (!r->noisy)
                members.items[members.count++] = *r;
        }
        if (!first)
            continue;
        const char *best = fastest_variant(&members, first);
        json_t *family = allocated(json_pack("{s:s, s:s}", "family", families[f].name, "isa",
                                             records_have(&members, best) ? best : "too noisy"));
        add_gain(family, &members, best);
        add_rates(family, &members, best);
        add_weakest(family, &members, records);
        document_append(list, family);
    }
    free(members.items);
    return list;
}
