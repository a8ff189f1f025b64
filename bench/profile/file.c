#include "bench/profile/file.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bench/profile/records.h"
#include "tools/formats/error.h"
#include "tools/formats/json/document.h"

/* The first level of the caches that can hold so many bytes. */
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
    document_set(object, "close_rounds", json_integer(close_rounds(row)));
    document_set(object, "noisy", json_boolean(is_noisy(object)));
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
                        json_pack("{s:s, s:f, s:f, s:s}", "level", level_of(profile, row->bytes),
                                  "bytes", row->bytes, "gbytes_per_second",
                                  row->bytes / fmin(seconds, row->streaming) / 1e9, "pass",
                                  row->implementation));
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

json_t *profile_as_json(const Profile *profile)
{
    const cenn_topology *t = &profile->topology;
    const double noise = profile_noise(profile);
    json_t *kinds = json_array();
    for (size_t kind = 0;
         kind < sizeof t->kind_cores / sizeof *t->kind_cores && t->kind_cores[kind]; kind++)
        document_append(kinds, json_integer((json_int_t)t->kind_cores[kind]));
    json_t *root = allocated(
        json_pack("{s:s, s:i, s:s, s:s, s:s, s:I, s:o, s:[I, I, I], s:s, s:b, s:o, s:b, s:n, s:[], "
                  "s:[], s:[], "
                  "s:[]}",
                  "format", PROFILE_FORMAT, "version", PROFILE_VERSION, "cenn", cenn_version(),
                  "compiler", profile->compiler, "cpu", t->cpu, "cores", (json_int_t)t->cores,
                  "core_kinds", kinds, "cache_bytes", (json_int_t)t->cache_bytes[0],
                  (json_int_t)t->cache_bytes[1], (json_int_t)t->cache_bytes[2], "isa", cenn_isa(),
                  "pinned", profile->pinned, "noise", document_of_real(noise), "noisy",
                  noise > NOISY, "peak_gflops", "peaks", "bandwidth", "kernels", "peers"));
    for (size_t r = 0; r < profile->count; r++)
        add_row(root, profile, &profile->rows[r]);
    document_set(root, "summary", summary_of(root));
    return root;
}
