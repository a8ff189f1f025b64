#include "bench/profile/plan.h"

#include <cenn/network.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/setting.h"

#define LAYERS "layer_forward,layer_backward"
#define FIXED_KERNELS "layer_forward,correlate" /* those that take i8 */
#define LARGE "2048x2048"

enum {
    MAX_LARGE_THREADS = 16, /* each has 80 MiB of its own */
    TRIAD_COLS = 256
};

typedef struct {
    Profile *profile;
    const char *listing;
    int threads;
} Plan;

/* The rest of the first listed row that starts with these words, or NULL. */
static const char *listed(const char *listing, const char *kernel, const char *isa)
{
    char start[NAME_BYTES];
    const int length = snprintf(start, sizeof start, "\n%s/%s/f32/", kernel, isa);
    const char *row = strstr(listing, start);
    return row ? row + length : NULL;
}

static bool is_variant(const char *name)
{
    for (size_t v = 0; cenn_isa_available(v); v++)
        if (strcmp(name, cenn_isa_available(v)) == 0)
            return true;
    return false;
}

/* Steps to the next row of a listing, and copies its first three words. */
static bool next_listed(const char **listing, Subject *s)
{
    *listing = strchr(*listing, '\n');
    return *listing &&
           sscanf(++*listing, "%31[^/]/%31[^/]/%3[^/]", s->kernel, s->isa, s->dtype) == 3;
}

/* A solver's default sizes. Returns NULL for a kernel. */
static const char *solver_shapes(const char *kernel)
{
    static const char *const solvers[][2] = {
        {"fma_peak", ""},
        {"simulate", "64x64,256x256"},
        {"system", "512x512"},
        {"settle", "256x256"},
        {"simulate_backward", "64x64,256x256"},
        {"network_forward", "16x16,28x28"},
        {"network_both", "16x16,28x28"},
        {"predict", "16x16,28x28"},
        {"madaline", "840x30"},
        {"madatron", "840x30"},
    };
    for (size_t s = 0; s < sizeof solvers / sizeof *solvers; s++)
        if (strcmp(kernel, solvers[s][0]) == 0)
            return solvers[s][1];
    return NULL;
}

static bool has_i8(const char *dtypes)
{
    return dtypes && (strstr(dtypes, "i8") || strstr(dtypes, "I8"));
}

/* The values of an axis, given those of the earlier axes. An empty list leaves the axis out. */
static const char *list_of(const Plan *plan, const char *const lists[], Axis axis, const Subject *s)
{
    const char *given = lists[axis], *row = listed(plan->listing, s->kernel, cenn_isa());
    const bool is_peak = strcmp(s->kernel, "fma_peak") == 0;
    const char *shapes = solver_shapes(s->kernel); /* not all are listed for the scalar variant */
    if (axis > BY_KERNEL && !row && !shapes)
        fail_usage("there is no kernel '%s'; see 'cenn profile --help'", s->kernel);
    switch (axis) {
    case BY_KERNEL:
        return given                     ? given
               : lists[BY_TEMPLATE]      ? "simulate"
               : lists[BY_CHANNELS]      ? "network_both"
               : has_i8(lists[BY_DTYPE]) ? FIXED_KERNELS
                                         : LAYERS;
    case BY_ISA:
        return given ? given : cenn_isa();
    case BY_DTYPE:
        return given ? given : has_i8(s->dtype) ? "i8" : "f32";
    case BY_TEMPLATE:
        if (strcmp(s->kernel, "system") == 0)
            return given ? given : "median,turing";
        if (strcmp(s->kernel, "settle") == 0)
            return given ? given : "erode,hole-fill";
        return given && strcmp(s->kernel, "simulate") == 0 ? given : "";
    case BY_K:
        return *s->template || is_peak || (!shapes && isdigit((unsigned char)*row)) ? ""
               : given                                                              ? given
                                                                                    : "3,5";
    case BY_SHAPE:
        return given && !is_peak ? given : shapes ? shapes : "16x16,256x256," LARGE;
    default:
        return given && !is_peak ? given : "";
    }
}

static int parse_count(const char *option, const char *text, size_t limit)
{
    char *end;
    const size_t count = strtoul(text, &end, 10);
    if (*end || count < 1 || count > limit)
        fail_usage("--%s takes numbers from 1 to %zu, not '%s'", option, limit, text);
    return (int)count;
}

static void set_boundary(Subject *s, const char *text)
{
    cenn_boundary b;
    if (!parse_boundary(text + (strncmp(text, "fixed:", 6) ? 0 : 6), &b))
        fail_usage("--boundary takes numbers, zero-flux or periodic, not '%s'", text);
    if (b.kind == CENN_BOUNDARY_FIXED)
        (void)snprintf(s->boundary, sizeof s->boundary, "fixed:%g", b.value);
    else
        SET(s->boundary, b.kind == CENN_BOUNDARY_PERIODIC ? "periodic" : "zero-flux");
}

static void set_axis(const Plan *plan, Subject *s, Axis axis, const char *item)
{
    size_t sides[2];
    if (axis == BY_KERNEL) {
        /* The API's name for layer_forward in i8. */
        const bool is_fixed = strcmp(item, "fixed_layer") == 0;
        SET(s->kernel, is_fixed ? "layer_forward" : item);
        SET(s->dtype, is_fixed ? "i8" : "f32");
    } else if (axis == BY_ISA) {
        SET(s->isa, item);
        if (!is_variant(item) && !listed(plan->listing, s->kernel, item))
            fail_usage("no kernel '%s' runs here on '%s'", s->kernel, item);
    } else if (axis == BY_DTYPE) {
        parse_choice("dtype", item, (const char *[]){"i8", "f32", "f64", NULL}, or_exit);
        SET(s->dtype, item);
    } else if (axis == BY_TEMPLATE) {
        if (!is_plain_text(item))
            fail_usage("--template: '%s' is not plain UTF-8", item);
        SET(s->template, item);
    } else if (axis == BY_K) {
        if ((s->k = parse_count("k", item, CENN_MAX_K)) % 2 == 0)
            fail_usage("--k takes odd numbers, not '%s'", item);
    } else if (axis == BY_SHAPE) {
        set_text(&(Option){"shape", .sizes = sides, .limits = (size_t[]){MAX_CELLS, MAX_CELLS, 0}},
                 item, or_exit);
        if (sides[0] * sides[1] > MAX_CELLS)
            fail_usage("--shape %s is past the limit of %d cells", item, MAX_CELLS);
        s->rows = (int)sides[0];
        s->cols = (int)sides[1];
    } else if (axis == BY_BOUNDARY) {
        set_boundary(s, item);
    } else if (axis == BY_BATCH) {
        s->batch = parse_count("batch", item, MAX_CELLS);
    } else {
        s->channels = parse_count("channels", item, CENN_MAX_CHANNELS);
    }
}

/* Adds a row for every combination of the lists from `axis` on. */
static void combine(const Plan *plan, const char *const lists[], Axis axis, Subject s)
{
    if (axis == AXES) {
        s.threads = s.rows ? plan->threads : 1;
        profile_add(plan->profile, s);
        return;
    }
    const char *list = list_of(plan, lists, axis, &s);
    if (!*list && axis > BY_DTYPE) {
        combine(plan, lists, axis + 1, s);
        return;
    }
    for (char item[sizeof s.template]; list;) {
        list = next_item(list, item, sizeof item, axis != BY_TEMPLATE);
        set_axis(plan, &s, axis, item);
        combine(plan, lists, axis + 1, s);
    }
}

#define ADD(plan, ...) combine(plan, (const char *[AXES]){__VA_ARGS__}, 0, (Subject){0})

/* A few rows of each family but the plane kernels, to set the variants against each other. */
static void add_other_families(const Plan *plan, const char *isa)
{
    ADD(plan, "simulate", isa, [BY_K] = "3", "100x37,256x256");
    ADD(plan, "network_forward,network_both", isa, [BY_SHAPE] = "17x17", [BY_BATCH] = "64");
    ADD(plan, "network_both", isa, [BY_SHAPE] = "28x28", [BY_BATCH] = "64", [BY_CHANNELS] = "4");
    ADD(plan, "layer_forward", isa, "i8", [BY_SHAPE] = "64x64,256x256");
    ADD(plan, "settle,to_bits,from_bits,bit_rule", isa, [BY_SHAPE] = "256x256");
}

static void add_survey(Plan plan, int threads)
{
    static const char sizes[] =
        "16x16,17x17,28x28,33x33,100x37,64x64,128x128,256x256,512x512,1024x1024," LARGE;
    ADD(&plan, LAYERS, [BY_SHAPE] = sizes);
    ADD(&plan, LAYERS, [BY_K] = "7", "16x16,256x256");
    ADD(&plan, LAYERS, [BY_DTYPE] = "f64");
    ADD(&plan, LAYERS, [BY_SHAPE] = "17x17", [BY_BATCH] = "64");
    ADD(&plan, "simulate", [BY_K] = "3", "100x37,256x256");
    ADD(&plan, "simulate", [BY_TEMPLATE] = "edge", [BY_SHAPE] = "256x256");
    ADD(&plan, "simulate", [BY_TEMPLATE] = "median", [BY_SHAPE] = "100x100");
    ADD(&plan, "network_forward,network_both", [BY_SHAPE] = "17x17", [BY_BATCH] = "64");
    ADD(&plan, "network_both", [BY_SHAPE] = "28x28", [BY_BATCH] = "64", [BY_CHANNELS] = "4,8,16");
    ADD(&plan, "network_both", [BY_SHAPE] = "256x256", [BY_BATCH] = "1", [BY_CHANNELS] = "4,8,16");
    ADD(&plan, FIXED_KERNELS, [BY_DTYPE] = "i8", [BY_SHAPE] = "64x64,256x256,2048x2048");
    for (size_t v = 0; cenn_isa_available(v); v++) {
        const char *isa = cenn_isa_available(v);
        if (!listed(plan.listing, "mean", isa))
            continue;
        ADD(&plan, LAYERS ",correlate,evolve,activate,activate_backward,mean,update,product", isa);
        /* The scalar variant is slow, and is needed here only if it is one of the best two. */
        if (v > 0 || !cenn_isa_available(2))
            add_other_families(&plan, isa);
    }
    for (int count = 2; count / 2 < threads && threads > 1; count *= 2) {
        plan.threads = count < threads ? count : threads;
        ADD(&plan, "layer_forward", [BY_K] = "5",
            count <= MAX_LARGE_THREADS ? "256x256," LARGE : "256x256");
    }
}

/* Adds the plugin's or the peers' rows beside those they can match. Returns whether it did. */
static bool add_rivals(const Plan *plan, bool plugin, bool everywhere)
{
    const size_t count = plan->profile->count;
    for (size_t r = 0; r < count; r++) {
        const Subject own = plan->profile->rows[r].subject;
        const bool is_fixed = has_i8(own.dtype);
        const bool suits_peers =
            (own.k == 3 || own.k == 5 || (own.k == 7 && is_fixed)) && !*own.boundary &&
            (everywhere || own.rows == 16 || own.rows == 256 || own.rows == 2048);
        if (own.threads > 1 || own.batch || *own.template || !(plugin || suits_peers))
            continue;
        Subject found, rival = own;
        for (const char *rest = plan->listing; next_listed(&rest, &found);) {
            /* A plugin is listed in f32 alone, but takes f64 too. */
            const bool has_type = plugin ? !is_fixed : strcmp(found.dtype, own.dtype) == 0;
            memcpy(rival.isa, found.isa, sizeof rival.isa);
            if (strcmp(found.kernel, own.kernel) == 0 && has_type && !is_variant(rival.isa) &&
                is_plugin(&rival) == plugin)
                profile_add(plan->profile, rival);
        }
    }
    return plan->profile->count > count;
}

bool is_narrowed(const Selection *selection)
{
    for (Axis axis = 0; axis < AXES; axis++)
        if (selection->lists[axis])
            return true;
    return selection->plugin;
}

static void add_selected(const Plan *plan, Selection s)
{
    if (!s.plugin || s.lists[BY_KERNEL]) {
        combine(plan, s.lists, 0, (Subject){0});
        return;
    }
    Subject row;
    s.lists[BY_KERNEL] = row.kernel;
    for (const char *rest = plan->listing; next_listed(&rest, &row);)
        if (is_plugin(&row))
            combine(plan, s.lists, 0, (Subject){0});
}

void plan_rows(Profile *profile, const Selection *s, const char *listing)
{
    const Plan plan = {profile, listing, 1};
    if (is_narrowed(s)) {
        add_selected(&plan, *s);
        add_selected(&(Plan){profile, listing, s->threads ? s->threads : 1}, *s);
    } else {
        add_survey(plan, s->threads ? s->threads : cenn_default_threads());
    }
    if (s->plugin && !add_rivals(&plan, true, true))
        fail(
            "%s: it exports no symbol for these rows; <cenn/plugin.h> has none for a --template or "
            "a --batch",
            s->plugin);
    if (s->peers && !add_rivals(&plan, false, is_narrowed(s)))
        fail("no peer matches these rows; they need a cenn-bench built with -Dpeers=true, an f32 "
             "layer or an i8 correlate, and K of 3 or 5");
}

void plan_again(Profile *profile, const Records *old, const char *listing)
{
    for (size_t r = 0; r < old->count; r++) {
        Subject s = old->items[r].subject;
        if (!listed(listing, s.kernel, s.isa) && strcmp(s.isa, old->isa) == 0)
            SET(s.isa, cenn_isa());
        if (listed(listing, s.kernel, s.isa) && s.threads <= cenn_default_threads())
            profile_add(profile, s);
    }
}

void plan_probes(Profile *profile)
{
    const size_t count = profile->count;
    Subject probe = {"fma_peak", .dtype = "f32", .threads = 1};
    SET(probe.isa, cenn_isa());
    profile_add(profile, probe);
    for (size_t r = 0; r < count; r++) {
        Subject peak = probe;
        memcpy(peak.isa, profile->rows[r].subject.isa, sizeof peak.isa);
        memcpy(peak.dtype, profile->rows[r].subject.dtype, sizeof peak.dtype);
        if (is_variant(peak.isa))
            profile_add(profile, peak);
    }
    /* A virtual machine may own little of the L3 that it sees. */
    const size_t *caches = profile->topology.cache_bytes, mib = 1 << 20;
    const size_t levels[] = {caches[0] / 2, caches[1] / 2,
                             caches[2] / 2 < 4 * caches[1] ? caches[2] / 2 : 4 * caches[1],
                             caches[2] > 256 * mib  ? 768 * mib
                             : caches[2] > 32 * mib ? 3 * caches[2]
                                                    : 96 * mib};
    SET(probe.kernel, "triad");
    probe.cols = TRIAD_COLS;
    for (size_t level = 0; level < 4; level++) {
        probe.rows = (int)(levels[level] / (3 * sizeof(float) * TRIAD_COLS));
        if (probe.rows > 0)
            profile_add(profile, probe);
    }
}
