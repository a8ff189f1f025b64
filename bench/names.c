#include "bench/names.h"

#include <cenn/machine.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "bench/harness/probes.h"
#include "bench/kernels/rows.h"
#include "bench/peers/contest.h"
#include "bench/solvers/simulation.h"

/* Steps over `word` and the slash after it, if they come next. */
static bool take_word(const char **text, const char *word)
{
    const size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0 || ((*text)[length] != '/' && (*text)[length] != '\0'))
        return false;
    *text += length + ((*text)[length] == '/');
    return true;
}

/* The number after `prefix`, or 0 if they do not come next. */
static size_t take_number(const char **text, const char *prefix, size_t limit)
{
    const size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) != 0 || !isdigit((unsigned char)(*text)[length]))
        return 0;
    char *end;
    const size_t number = strtoul(*text + length, &end, 10);
    *text = end + (*end == '/');
    return number <= limit ? number : 0;
}

static const Case *take_case(const char **text)
{
    size_t c = 0;
    while (case_at(c) && !take_word(text, case_at(c)->name))
        c++;
    return case_at(c);
}

static const Variant *take_variant(const char **text)
{
    size_t v = 0;
    while (cenn_variant_available(v) && !take_word(text, cenn_isa_available(v)))
        v++;
    return cenn_variant_available(v);
}

static const Peer *take_peer(const char **text, const Case *what)
{
    size_t p = 0;
    while (peer_at(p) &&
           !(strcmp(peer_kernel(peer_at(p)), what->name) == 0 && take_word(text, peer_at(p)->name)))
        p++;
    return peer_at(p);
}

static const Template *take_template(const char **text)
{
    size_t t = 0;
    while (builtin_template(t) && !take_word(text, builtin_template(t)->name))
        t++;
    return builtin_template(t);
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
        *text = end + (*end == '/');
    }
    return true;
}

/* The size, and all that may follow it. */
static const char *take_grid(const char *rest, bool is_peer, Problem *problem, int *threads)
{
    problem->rows = take_number(&rest, "", MAX_PROBLEM_CELLS);
    problem->cols = problem->rows ? take_number(&rest, "x", MAX_PROBLEM_CELLS / problem->rows) : 0;
    if (problem->cols == 0)
        return "the size must be ROWSxCOLS, with 1 to 2^26 cells";
    *threads = 1;
    if (!is_peer) {
        problem->has_boundary = take_boundary(&rest, &problem->boundary);
        problem->gap = take_number(&rest, "gap:", MAX_PROBLEM_CELLS / problem->rows);
        *threads = *rest ? (int)take_number(&rest, "threads:", CENN_MAX_THREADS) : 1;
    }
    return *threads == 0 || *rest
               ? "only a variant's boundary, gap:N and threads:N may follow the size, in that order"
               : NULL;
}

const char *register_named(const char *name)
{
    const char *rest = name;
    const bool is_peak = take_word(&rest, "fma_peak"),
               is_run = !is_peak && take_word(&rest, "simulate");
    const Case *what = is_peak || is_run ? NULL : take_case(&rest);
    if (!what && !is_peak && !is_run)
        return "no such kernel";
    Problem problem = {.variant = take_variant(&rest)};
    const Peer *peer = problem.variant || !what ? NULL : take_peer(&rest, what);
    if (!problem.variant && !peer)
        return "no such variant or peer can run here";
    problem.type = !peer && take_word(&rest, "f64") ? CENN_F64 : CENN_F32;
    if (problem.type == CENN_F32 && !take_word(&rest, "f32"))
        return "the type must be f32, or f64 for a variant";
    if (is_peak) {
        register_peak(name, problem.variant->kernels[problem.type]);
        return NULL;
    }

    const Template *template = is_run ? take_template(&rest) : NULL;
    problem.k = take_number(&rest, "K", CENN_MAX_K);
    if ((is_run ? !template : what->flops_per_tap > 0)
            ? problem.k % 2 == 0 || (peer && problem.k != 3 && problem.k != 5)
            : problem.k != 0)
        return "a kernel with a template takes an odd K up to 15, and a peer 3 or 5";
    problem.k += problem.k == 0;
    int threads;
    const char *fault = take_grid(rest, peer, &problem, &threads);
    if (fault)
        return fault;
    problem.grids = what ? what->grids : 0;
    problem.padded = what && what->padded;
    if (is_run)
        register_simulation(name, template, problem, threads);
    else if (peer)
        register_contest(name, peer, what, problem);
    else
        register_row(name, what, problem, threads);
    return NULL;
}
