#include "bench/profile/file.h"

#include <cenn/network.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/json/document.h"

#define FORMAT "cenn-profile"

enum {
    VERSION = 2
};

/* The first that can hold so many bytes. */
static const char *level_of(const Profile *profile, double bytes)
{
    static const char *const names[] = {"L1", "L2", "L3"};
    for (size_t level = 0; level < 3; level++)
        if (bytes <= (double)profile->topology.cache_bytes[level])
            return names[level];
    return "memory";
}

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

static json_t *subject_as_json(const Row *row, const char *isa_key)
{
    const Subject *s = &row->subject;
    const double seconds = row->rounds[0];
    char name[NAME_BYTES];
    return json_pack("{s:s, s:s, s:s, s:s, s:s*, s:i, s:i, s:i, s:s*, s:o*, s:o*, s:i, s:f, s:o, "
                     "s:o, s:i, s:o*}",
                     "name", subject_name(s, name), "kernel", s->kernel, isa_key, s->isa, "dtype",
                     s->dtype, "template", unless_empty(s->template), "k", s->k, "rows", s->rows,
                     "cols", s->cols, "boundary", unless_empty(s->boundary), "batch",
                     s->batch ? json_integer(s->batch) : NULL, "channels",
                     s->channels ? json_integer(s->channels) : NULL, "threads", s->threads,
                     "seconds", seconds, "gflops", document_of_real(row->flops / seconds / 1e9),
                     "spread", document_of_real(row_spread(row)), "rounds", row->round_count,
                     "cenn_seconds", json_real(row->of_cenn));
}

static json_t *kernel_as_json(const Profile *profile, const Row *row)
{
    const double seconds = row->rounds[0];
    Subject alone = row->subject;
    alone.threads = 1;
    const Row *single = profile_find(profile, &alone);
    json_t *object = subject_as_json(row, "isa");
    json_object_update_new(
        object,
        json_pack(
            "{s:o, s:o, s:o, s:o, s:o, s:s, s:o*, s:o*}", "flops", document_of_real(row->flops),
            "bytes", document_of_real(row->bytes), "cells", document_of_real(row->cells),
            "peak_share", document_of_real(row->at_peak / seconds), "roofline_share",
            document_of_real(fmax(row->at_peak, row->streaming) / seconds), "bound",
            row->at_peak < row->streaming ? level_of(profile, row->bytes) : "compute", "speedup",
            single && single != row ? json_real(row->copies * single->rounds[0] / seconds) : NULL,
            "error", json_real(row->error)));
    if (strcmp(row->subject.dtype, "i8") == 0)
        document_set(object, "implementation", json_string(row->implementation));
    return object;
}

static void add_row(json_t *root, const Profile *profile, const Row *row)
{
    const Subject *s = &row->subject;
    const double seconds = row->rounds[0];
    if (strcmp(s->kernel, "fma_peak") == 0) {
        document_append(json_object_get(root, "peaks"),
                        json_pack("{s:s, s:s, s:f, s:f}", "isa", s->isa, "dtype", s->dtype,
                                  "gflops", 1e-9 / seconds, "ghz", row->hertz / 1e9));
        if (strcmp(s->isa, cenn_isa()) == 0 && strcmp(s->dtype, "f32") == 0)
            json_object_set_new(root, "peak_gflops", json_real(1e-9 / seconds));
    } else if (strcmp(s->kernel, "triad") == 0) {
        document_append(json_object_get(root, "bandwidth"),
                        json_pack("{s:s, s:f, s:f}", "level", level_of(profile, row->bytes),
                                  "bytes", row->bytes, "gbytes_per_second",
                                  row->bytes / fmin(seconds, row->streaming) / 1e9));
    } else if (!isnan(row->of_cenn) && !is_plugin(s)) {
        json_t *object = subject_as_json(row, "peer");
        json_object_update_new(object,
                               json_pack("{s:O?, s:s*}", "version",
                                         json_object_get(profile->peer_versions, s->isa),
                                         "implementation", unless_empty(row->implementation)));
        document_append(json_object_get(root, "peers"), object);
    } else {
        document_append(json_object_get(root, "kernels"), kernel_as_json(profile, row));
    }
}

static double optional_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static void keep_extreme(json_t *summary, const char *title, const json_t *row, const char *key,
                         double value, double sign)
{
    if (!isnan(value) &&
        !(sign * optional_number(json_object_get(summary, title), key) >= sign * value))
        document_set(summary, title,
                     json_pack("{s:O, s:f}", "name", json_object_get(row, "name"), key, value));
}

/* Of the first row's variant, which in a survey is the one in use. */
static json_t *summary_of(const json_t *root)
{
    json_t *summary = allocated(json_object());
    const json_t *row, *rows = json_object_get(root, "kernels");
    size_t r;
    json_array_foreach (rows, r, row) {
        if (!json_equal(json_object_get(row, "isa"),
                        json_object_get(json_array_get(rows, 0), "isa")))
            continue;
        const double share = optional_number(row, "roofline_share");
        keep_extreme(summary, "best", row, "roofline_share", share, 1);
        keep_extreme(summary, "worst", row, "roofline_share", share, -1);
    }
    json_array_foreach (json_object_get(root, "peers"), r, row)
        keep_extreme(summary, "nearest_peer", row, "ratio",
                     optional_number(row, "seconds") / optional_number(row, "cenn_seconds"), -1);
    return summary;
}

json_t *profile_as_json(const Profile *profile)
{
    const cenn_topology *t = &profile->topology;
    const double noise = profile_noise(profile);
    json_t *kinds = json_array();
    for (size_t kind = 0;
         kind < sizeof t->kind_cores / sizeof *t->kind_cores && t->kind_cores[kind]; kind++)
        document_append(kinds, json_integer((json_int_t)t->kind_cores[kind]));
    json_t *root = allocated(json_pack(
        "{s:s, s:i, s:s, s:s, s:I, s:o, s:[I, I, I], s:s, s:b, s:o, s:b, s:n, s:[], s:[], s:[], "
        "s:[]}",
        "format", FORMAT, "version", VERSION, "cenn", cenn_version(), "cpu", t->cpu, "cores",
        (json_int_t)t->cores, "core_kinds", kinds, "cache_bytes", (json_int_t)t->cache_bytes[0],
        (json_int_t)t->cache_bytes[1], (json_int_t)t->cache_bytes[2], "isa", cenn_isa(), "pinned",
        profile->pinned, "noise", document_of_real(noise), "noisy", noise > NOISY, "peak_gflops",
        "peaks", "bandwidth", "kernels", "peers"));
    for (size_t r = 0; r < profile->count; r++)
        add_row(root, profile, &profile->rows[r]);
    document_set(root, "summary", summary_of(root));
    return root;
}

static void read_name(const Document *document, const json_t *object, const char *key, char *name,
                      size_t size)
{
    const char *text = json_string_value(json_object_get(object, key));
    if (!text || strlen(text) >= size ||
        text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
        fail("%s: damaged: \"%s\" must be a short name in lower case", document->path, key);
    memcpy(name, text, strlen(text) + 1);
}

/* Leaves it empty if there is none. */
static void read_text(const Document *document, const json_t *object, const char *key, char *text,
                      size_t size)
{
    const json_t *value = json_object_get(object, key);
    const char *found = value ? json_string_value(value) : "";
    if (!found || strlen(found) >= size || !is_plain_text(found))
        fail("%s: damaged: \"%s\" must be a short line of text", document->path, key);
    memcpy(text, found, strlen(found) + 1);
}

static Record record_of(const Document *document, const json_t *object)
{
    Record record = {.seconds = optional_number(object, "seconds"),
                     optional_number(object, "spread")};
    Subject *s = &record.subject;
    read_name(document, object, "kernel", s->kernel, sizeof s->kernel);
    read_name(document, object, "isa", s->isa, sizeof s->isa);
    read_name(document, object, "dtype", s->dtype, sizeof s->dtype);
    read_text(document, object, "template", s->template, sizeof s->template);
    read_text(document, object, "boundary", s->boundary, sizeof s->boundary);
    if (json_object_get(object, "batch"))
        s->batch = (int)document_integer(document, object, "batch", 1, MAX_CELLS);
    if (json_object_get(object, "channels"))
        s->channels = (int)document_integer(document, object, "channels", 1, CENN_MAX_CHANNELS);
    s->k = (int)document_integer(document, object, "k", 0, CENN_MAX_K);
    s->rows = (int)document_integer(document, object, "rows", 1, MAX_CELLS);
    s->cols = (int)document_integer(document, object, "cols", 1, MAX_CELLS / s->rows);
    s->threads = (int)document_integer(document, object, "threads", 1, CENN_MAX_THREADS);
    if (!(record.seconds > 1e-12 && record.seconds < 1e12))
        fail("%s: damaged: \"seconds\" must be a positive time", document->path);
    return record;
}

Records records_of(const json_t *profile, const char *path)
{
    const json_t *list = json_object_get(profile, "kernels");
    const size_t count = json_array_size(list);
    if (count == 0 || count > MAX_ROWS)
        fail("%s: damaged: \"kernels\" must be a list of 1 to %d", path, MAX_ROWS);
    const Document document = {path, .messages = or_exit};
    Records records = {.count = count, path};
    read_text(&document, profile, "cpu", records.machine.cpu, sizeof records.machine.cpu);
    for (size_t level = 0; level < 3; level++)
        records.machine.cache_bytes[level] = (size_t)json_integer_value(
            json_array_get(json_object_get(profile, "cache_bytes"), level));
    read_text(&document, profile, "isa", records.isa, sizeof records.isa);
    records.items = allocate(count, sizeof(Record));
    for (size_t r = 0; r < count; r++)
        records.items[r] = record_of(&document, json_array_get(list, r));
    if (!records_have(&records, records.isa))
        SET(records.isa, records.items[0].subject.isa);
    return records;
}

bool records_have(const Records *records, const char *isa)
{
    for (size_t r = 0; r < records->count; r++)
        if (strcmp(records->items[r].subject.isa, isa) == 0)
            return true;
    return false;
}

const Record *records_find(const Records *records, const Subject *problem, const char *isa)
{
    for (const Record *r = records->items; r < records->items + records->count; r++)
        if (same_problem(&r->subject, problem) && strcmp(r->subject.isa, isa) == 0)
            return r;
    return NULL;
}

Records records_read(const char *path)
{
    const Document document = document_read(path, FORMAT, VERSION, or_exit);
    const Records records = records_of(document.root, path);
    json_decref(document.root);
    return records;
}
