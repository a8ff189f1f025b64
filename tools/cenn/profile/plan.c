#include "tools/cenn/profile/plan.h"

#include <cenn/kernels.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/setting.h"

#define LAYERS "layer_forward,layer_backward"
#define LARGE "2048x2048"

enum {
    MAX_LARGE_THREADS = 16, /* each has 80 MiB of its own */
    TRIAD_COLS = 256
};

/* Copies the next item of a list in lower case, and steps past it. False at the end. */
static bool next_item(const char **list, char *item, size_t size)
{
    if (!*list)
        return false;
    const size_t length = strcspn(*list, ",");
    if (length >= size)
        fail_usage("'%.*s' is too long", (int)length, *list);
    for (size_t c = 0; c < length; c++)
        item[c] = (char)tolower((unsigned char)(*list)[c]);
    item[length] = '\0';
    *list = (*list)[length] ? *list + length + 1 : NULL;
    return true;
}

#define EACH_ITEM(item, list) for (const char *rest = (list); next_item(&rest, item, sizeof(item));)

static bool has_row(const char *listing, const Subject *s, const char *ending)
{
    char start[NAME_BYTES];
    (void)snprintf(start, sizeof start, "\n%s/%s/%s/%s", s->kernel, s->isa, s->dtype, ending);
    return strstr(listing, start);
}

bool is_listed(const char *listing, const Subject *subject)
{
    return has_row(listing, subject, subject->k ? "K3/" : "16x16");
}

static void add_shapes(Profile *profile, Subject subject, const char *shapes)
{
    char shape[32];
    EACH_ITEM (shape, shapes) {
        size_t sides[2];
        parse_sizes("shape", shape, 2, (size_t[]){MAX_CELLS, MAX_CELLS}, sides);
        if (sides[0] * sides[1] > MAX_CELLS)
            fail_usage("--shape %s is past the limit of %d cells", shape, MAX_CELLS);
        subject.rows = (int)sides[0];
        subject.cols = (int)sides[1];
        profile_add(profile, subject);
    }
}

static void add_templates(Profile *profile, Subject subject, const Selection *s,
                          const char *listing)
{
    if (has_row(listing, &subject, "16x16")) {
        add_shapes(profile, subject, s->shapes);
        return;
    }
    if (!has_row(listing, &subject, "K3/"))
        fail_usage("no %s kernel '%s' runs here on '%s'; see 'cenn profile --help'", subject.dtype,
                   subject.kernel, subject.isa);
    char k[16], *end;
    EACH_ITEM (k, s->ks) {
        const long size = strtol(k, &end, 10);
        if (*end || size < 1 || size > CENN_MAX_K || size % 2 == 0)
            fail_usage("--k takes odd numbers from 1 to %d, not '%s'", CENN_MAX_K, k);
        subject.k = (int)size;
        add_shapes(profile, subject, s->shapes);
    }
}

static void add_types(Profile *profile, Subject subject, const Selection *s, const char *listing)
{
    char dtype[32];
    EACH_ITEM (dtype, s->dtypes) {
        parse_choice("dtype", dtype, (const char *[]){"f32", "f64", NULL});
        memcpy(subject.dtype, dtype, sizeof subject.dtype);
        add_templates(profile, subject, s, listing);
    }
}

static void add_variants(Profile *profile, Subject subject, const Selection *s, const char *listing)
{
    EACH_ITEM (subject.isa, s->isas)
        add_types(profile, subject, s, listing);
}

/* Every combination. */
static void add_all(Profile *profile, Selection s, const char *listing)
{
    Subject subject = {.threads = s.threads};
    EACH_ITEM (subject.kernel, s.kernels)
        add_variants(profile, subject, &s, listing);
}

static void add_survey(Profile *profile, int threads, const char *listing)
{
    const char *best = cenn_isa();
    add_all(profile,
            (Selection){LAYERS, best, "f32", "3,5",
                        "16x16,28x28,64x64,128x128,256x256,512x512,1024x1024," LARGE, 1, false},
            listing);
    add_all(profile, (Selection){LAYERS, best, "f32", "7", "16x16,256x256", 1, false}, listing);
    add_all(profile, (Selection){LAYERS, best, "f64", "3,5", "16x16,256x256," LARGE, 1, false},
            listing);
    for (size_t v = 0; cenn_isa_available(v); v++) {
        Subject sample = {"mean", .dtype = "f32"};
        (void)snprintf(sample.isa, sizeof sample.isa, "%s", cenn_isa_available(v));
        if (is_listed(listing, &sample))
            add_all(profile,
                    (Selection){LAYERS
                                ",correlate,evolve,activate,activate_backward,mean,update,product",
                                sample.isa, "f32", "3,5", "16x16,256x256," LARGE, 1, false},
                    listing);
    }
    for (int count = 2; count / 2 < threads && threads > 1; count *= 2)
        add_all(profile,
                (Selection){"layer_forward", best, "f32", "5",
                            count <= MAX_LARGE_THREADS ? "256x256," LARGE : "256x256",
                            count < threads ? count : threads, false},
                listing);
}

/* Beside each row that they can match. */
static void add_peers(Profile *profile, const char *listing, bool everywhere)
{
    static const char *const peers[] = {"onednn", "onednn-depthwise", "opencv",
                                        "halide", "plain-gcc",        "plain-clang"};
    const size_t count = profile->count;
    for (size_t r = 0; r < count; r++) {
        Subject s = profile->rows[r].subject;
        if (s.threads > 1 || (s.k != 3 && s.k != 5) ||
            !(everywhere || s.rows == 16 || s.rows == 256 || s.rows == 2048))
            continue;
        for (size_t p = 0; p < sizeof peers / sizeof *peers; p++) {
            (void)snprintf(s.isa, sizeof s.isa, "%s", peers[p]);
            if (is_listed(listing, &s))
                profile_add(profile, s);
        }
    }
    if (profile->count == count)
        fail("no peer matches these rows; they need a cenn-bench built with -Dpeers=true, an f32 "
             "layer and K of 3 or 5");
}

void plan_rows(Profile *profile, const Selection *s, const char *listing)
{
    const Selection whole = {s->kernels ? s->kernels : LAYERS,
                             s->isas ? s->isas : cenn_isa(),
                             s->dtypes ? s->dtypes : "f32",
                             s->ks ? s->ks : "3,5",
                             s->shapes ? s->shapes : "16x16,256x256," LARGE,
                             1,
                             false};
    if (!is_narrowed(s)) {
        add_survey(profile, s->threads ? s->threads : cenn_default_threads(), listing);
    } else {
        add_all(profile, whole, listing);
        Selection crowded = whole;
        crowded.threads = s->threads ? s->threads : 1;
        add_all(profile, crowded, listing);
    }
    if (s->peers)
        add_peers(profile, listing, is_narrowed(s));
}

void plan_probes(Profile *profile)
{
    const size_t count = profile->count;
    Subject probe = {"fma_peak", .dtype = "f32", .threads = 1};
    (void)snprintf(probe.isa, sizeof probe.isa, "%s", cenn_isa());
    profile_add(profile, probe);
    for (size_t r = 0; r < count; r++) {
        Subject peak = probe;
        memcpy(peak.isa, profile->rows[r].subject.isa, sizeof peak.isa);
        memcpy(peak.dtype, profile->rows[r].subject.dtype, sizeof peak.dtype);
        for (size_t v = 0; cenn_isa_available(v); v++)
            if (strcmp(peak.isa, cenn_isa_available(v)) == 0)
                profile_add(profile, peak);
    }
    /* A virtual machine may own little of the L3 that it sees. */
    const size_t *caches = profile->topology.cache_bytes, mib = 1 << 20;
    const size_t levels[] = {caches[0] / 2, caches[1] / 2,
                             caches[2] / 2 < 4 * caches[1] ? caches[2] / 2 : 4 * caches[1],
                             caches[2] > 256 * mib  ? 768 * mib
                             : caches[2] > 32 * mib ? 3 * caches[2]
                                                    : 96 * mib};
    memcpy(probe.kernel, "triad", sizeof "triad");
    probe.cols = TRIAD_COLS;
    for (size_t level = 0; level < 4; level++) {
        probe.rows = (int)(levels[level] / (3 * sizeof(float) * TRIAD_COLS));
        if (probe.rows > 0)
            profile_add(profile, probe);
    }
}
