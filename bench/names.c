#include "bench/names.h"

#include <cenn/machine.h>
#include <cenn/network.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/kernels/fixed.h"
#include "bench/kernels/rows.h"
#include "bench/peers/contest.h"
#include "bench/plugin.h"
#include "bench/roofline/roofline.h"
#include "bench/solvers/rows.h"

/* The rows that are not a Case. Each returns NULL, or what it cannot do of the problem. */
static const struct {
    const char *name;
    const char *(*add)(const char *name, Problem problem);
} solvers[] = {
    {"fma_peak", register_peak},
    {"simulate", register_simulation},
    {"simulate_backward", register_gradient},
    {"predict", register_prediction},
    {"madaline", register_madaline},
    {"madatron", register_madatron},
    {"network_forward", register_network_forward},
    {"network_both", register_network_both},
    {"system", register_system},
    {"settle", register_settling},
    {0},
};

/* Steps over `word` and the slash after it, if they come next. */
static bool take_word(const char **text, const char *word)
{
    const size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0 || ((*text)[length] != '/' && (*text)[length] != '\0'))
        return false;
    *text += length + ((*text)[length] == '/');
    return true;
}

/* Steps over `prefix` and a number from 1 to `limit`. Returns the number, or 0 if none is next. */
static size_t take_number(const char **text, const char *prefix, size_t limit)
{
    const size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) != 0 || !isdigit((unsigned char)(*text)[length]))
        return 0;
    char *end;
    const size_t number = strtoul(*text + length, &end, 10);
    if (number > limit || !strchr("/x", *end))
        return 0;
    *text = end + (*end == '/');
    return number;
}

static const Case *take_case(const char **text)
{
    size_t c = 0;
    while (case_at(c) && !take_word(text, case_at(c)->name))
        c++;
    return case_at(c);
}

/* Returns the variant in use if none is named. */
static const Variant *take_variant(const char **text)
{
    const Variant *in_use = NULL;
    for (size_t v = 0; cenn_variant_available(v); v++) {
        if (take_word(text, cenn_isa_available(v)))
            return cenn_variant_available(v);
        if (strcmp(cenn_isa_available(v), cenn_isa()) == 0)
            in_use = cenn_variant_available(v);
    }
    return in_use;
}

static const Peer *take_peer(const char **text, const Case *what)
{
    size_t p = 0;
    while (peer_at(p) &&
           !(strcmp(peer_kernel(peer_at(p)), what->name) == 0 && take_word(text, peer_at(p)->name)))
        p++;
    return peer_at(p);
}

static bool is_size(const char *text)
{
    int length = 0;
    (void)sscanf(text, "%*[0-9]x%*[0-9]%n", &length);
    return length && strchr("/", text[length]);
}

/* A template may be a path with slashes of its own, so it reaches as far as the last size. */
static const char *take_template(const char **text)
{
    static char name[PATH_MAX];
    const char *end = NULL;
    for (const char *slash = *text; (slash = strchr(slash, '/')); slash++)
        end = is_size(slash + 1) ? slash : end;
    if (!end || end == *text)
        return NULL;
    (void)snprintf(name, sizeof name, "%.*s", (int)(end - *text), *text);
    *text = end + 1;
    return name;
}

static bool take_boundary(const char **text, cenn_boundary *boundary)
{
    if (take_word(text, "zero-flux"))
        boundary->kind = CENN_BOUNDARY_ZERO_FLUX;
    else if (take_word(text, "periodic"))
        boundary->kind = CENN_BOUNDARY_PERIODIC;
    else if (strncmp(*text, "fixed:", 6) != 0)
        return false;
    else {
        char *end;
        boundary->value = strtod(*text + 6, &end);
        if (end == *text + 6 || !isfinite((float)boundary->value))
            return false;
        *text = end + (*end == '/');
    }
    return true;
}

/* Reads all that follows the variant. Returns NULL, or what is wrong with it. */
static const char *take_problem(const char *rest, Problem *p)
{
    if (take_word(&rest, "f64"))
        p->type = CENN_F64;
    else if (take_word(&rest, "i8"))
        p->is_fixed = true;
    else
        take_word(&rest, "f32");
    p->k = take_number(&rest, *rest == 'K' ? "K" : "hidden:", INT_MAX);
    p->template = p->k ? NULL : take_template(&rest);
    if (is_size(rest)) {
        p->rows = take_number(&rest, "", MAX_PROBLEM_CELLS);
        p->cols = p->rows ? take_number(&rest, "x", MAX_PROBLEM_CELLS / p->rows) : 0;
        if (!p->cols)
            return "the size must be ROWSxCOLS, with 1 to 2^26 cells";
        p->has_boundary = take_boundary(&rest, &p->boundary);
        p->gap = take_number(&rest, "gap:", MAX_PROBLEM_CELLS / p->rows);
    }
    if (strncmp(rest, "batch:", 6) == 0 &&
        !(p->batch = take_number(&rest, "batch:", MAX_PROBLEM_CELLS)))
        return "a batch must be of 1 to 2^26";
    if (strncmp(rest, "channels:", 9) == 0 &&
        !(p->channels = take_number(&rest, "channels:", CENN_MAX_CHANNELS)))
        return "a network has 1 to 64 channels";
    if (p->batch * (p->channels + !p->channels) * p->rows * (p->cols + p->gap) > MAX_PROBLEM_CELLS)
        return "a batch is past the limit of 2^26 cells";
    p->threads = strncmp(rest, "threads:", 8) == 0
                     ? (int)take_number(&rest, "threads:", CENN_MAX_THREADS)
                     : 1;
    take_word(&rest, "manual_time"); /* which Google Benchmark adds to what it prints */
    return *rest || !p->threads ? "it must be KERNEL[/VARIANT][/TYPE][/Kk]/ROWSxCOLS[/BOUNDARY]"
                                  "[/gap:N][/batch:N][/channels:N][/threads:N]"
                                : NULL;
}

const char *register_named(const char *name)
{
    const char *rest = name;
    size_t s = 0;
    while (solvers[s].name && !take_word(&rest, solvers[s].name))
        s++;
    const Case *what = solvers[s].name ? NULL : take_case(&rest);
    if (!what && !solvers[s].name)
        return "no such kernel";
    const Peer *peer = what ? take_peer(&rest, what) : NULL;
    Problem problem = {.by_plugin = take_word(&rest, "plugin")};
    problem.variant = take_variant(&rest);
    const char *fault = take_problem(rest, &problem);
    if (fault)
        return fault;
    if (problem.template &&
        ((solvers[s].add != register_simulation && solvers[s].add != register_system &&
          solvers[s].add != register_settling) ||
         strstr(problem.template, "f32/K") || strstr(problem.template, "f64/K") ||
         strstr(problem.template, "i8/K")))
        return "no such variant, peer or type can run here";
    if (problem.channels && solvers[s].add != register_network_forward &&
        solvers[s].add != register_network_both)
        return "only a network has channels";
    if (problem.by_plugin && !(what ? plugin_run(what->name) != NULL
                                    : solvers[s].add == register_simulation && plugin_step))
        return "no --plugin defines this kernel";
    if (problem.by_plugin && (problem.template || problem.batch || problem.threads > 1))
        return "a plugin takes no template but Kk, no batch and no threads";
    if (!what && problem.is_fixed && solvers[s].add != register_peak)
        return "no solver takes i8";
    if (!what)
        return solvers[s].add(name, problem);
    if ((fault = stencil_fault(&problem, what->flops_per_tap)))
        return fault;
    problem.k += !problem.k;
    problem.grids = grids_used(what);
    problem.padded = what->padded;
    if (peer && peer->cells != PEER_FLOATS)
        return register_fixed_contest(name, peer, problem);
    if (!peer && problem.is_fixed)
        return register_fixed_row(name, what, problem);
    return peer ? register_contest(name, peer, what, problem) : register_row(name, what, problem);
}
