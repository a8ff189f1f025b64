#include "tools/cenn/profile/file.h"

#include <cenn/kernels.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/json/document.h"

#define FORMAT "cenn-profile"

enum {
    VERSION = 1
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

static json_t *subject_as_json(const Row *row, const char *isa_key)
{
    const Subject *s = &row->subject;
    return json_pack("{s:s, s:s, s:s, s:i, s:i, s:i, s:i, s:f, s:f, s:o, s:i}", "kernel", s->kernel,
                     isa_key, s->isa, "dtype", s->dtype, "k", s->k, "rows", s->rows, "cols",
                     s->cols, "threads", s->threads, "seconds", row->rounds[0], "gflops",
                     row->flops / row->rounds[0] / 1e9, "spread", document_of_real(row_spread(row)),
                     "rounds", row->round_count);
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
            "{s:f, s:f, s:f, s:f, s:s, s:o*}", "flops", row->flops, "bytes", row->bytes,
            "peak_share", row->at_peak / seconds, "roofline_share",
            fmax(row->at_peak, row->streaming) / seconds, "bound",
            row->at_peak >= row->streaming ? "compute" : level_of(profile, row->bytes), "speedup",
            single && single != row ? json_real(row->subject.threads * single->rounds[0] / seconds)
                                    : NULL));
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
    } else if (!isnan(row->of_cenn)) {
        json_t *object = subject_as_json(row, "peer");
        json_object_update_new(object, json_pack("{s:O?, s:f}", "version",
                                                 json_object_get(profile->peer_versions, s->isa),
                                                 "cenn_seconds", row->of_cenn));
        document_append(json_object_get(root, "peers"), object);
    } else {
        document_append(json_object_get(root, "kernels"), kernel_as_json(profile, row));
    }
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

static double optional_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static Record record_of(const Document *document, const json_t *object)
{
    Record record = {.seconds = optional_number(object, "seconds"),
                     optional_number(object, "spread")};
    Subject *s = &record.subject;
    read_name(document, object, "kernel", s->kernel, sizeof s->kernel);
    read_name(document, object, "isa", s->isa, sizeof s->isa);
    read_name(document, object, "dtype", s->dtype, sizeof s->dtype);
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
    const Records records = {allocate(count, sizeof(Record)), count};
    for (size_t r = 0; r < count; r++)
        records.items[r] = record_of(&(Document){.path = path}, json_array_get(list, r));
    return records;
}

Records records_read(const char *path)
{
    const Document document = document_read(path, FORMAT, VERSION);
    const Records records = records_of(document.root, document.path);
    json_decref(document.root);
    return records;
}
