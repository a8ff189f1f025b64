#include "bench/profile/records.h"

#include <cenn/network.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/json/document.h"

double number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return !text ? "" : is_plain_text(text) ? text : "?";
}

bool is_noisy(const json_t *row)
{
    /* Threads that share one call may beat their count, since they have more cache together. */
    const bool runs_copies = number_at(row, "bytes") > 0 && !json_object_get(row, "batch");
    /* Even if most rounds were disturbed, a best time that came up three times is no accident. */
    const bool is_confirmed =
        number_at(row, "spread") <= NOISY || number_at(row, "close_rounds") >= 3;
    return !is_confirmed || number_at(row, "roofline_share") > TOLERANCE ||
           (runs_copies && number_at(row, "speedup") > TOLERANCE * number_at(row, "threads"));
}

/* Puts the row under `title`, if sign · value is greater than that of the row that is there. */
static void keep_extreme(json_t *summary, const char *title, const json_t *row, const char *key,
                         double value, double sign)
{
    if (isfinite(value) &&
        !(sign * number_at(json_object_get(summary, title), key) >= sign * value))
        document_set(summary, title,
                     json_pack("{s:s, s:f, s:o*}", "name", text_at(row, "name"), key, value,
                               "noisy", is_noisy(row) ? json_true() : NULL));
}

json_t *summary_of(const json_t *profile)
{
    json_t *summary = allocated(json_object());
    const json_t *row, *rows = json_object_get(profile, "kernels");
    const char *isa = text_at(json_array_get(rows, 0), "isa");
    size_t r;
    for (int noisy = 0; noisy < 2 && json_object_size(summary) == 0; noisy++) {
        json_array_foreach (rows, r, row) {
            if (is_noisy(row) != noisy || strcmp(text_at(row, "isa"), isa) != 0)
                continue;
            const double share = number_at(row, "roofline_share");
            keep_extreme(summary, "best", row, "roofline_share", share, 1);
            keep_extreme(summary, "worst", row, "roofline_share", share, -1);
        }
    }
    json_array_foreach (json_object_get(profile, "peers"), r, row)
        keep_extreme(summary, "nearest_peer", row, "ratio",
                     number_at(row, "seconds") / number_at(row, "cenn_seconds"), -1);
    return summary;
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

/* Leaves `text` empty if the key is missing. */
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
    Record record = {.seconds = number_at(object, "seconds"),
                     .spread = number_at(object, "spread"),
                     .flops = number_at(object, "flops"),
                     .bytes = number_at(object, "bytes"),
                     .roofline_share = number_at(object, "roofline_share"),
                     .noisy = is_noisy(object)};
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

json_t *profile_read(const char *path)
{
    return document_read(path, PROFILE_FORMAT, PROFILE_VERSION, or_exit).root;
}

Records records_read(const char *path)
{
    json_t *root = profile_read(path);
    const Records records = records_of(root, path);
    json_decref(root);
    return records;
}
