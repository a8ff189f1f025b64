#include "tools/cenn/options/method_options.h"

#include <stdlib.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/setting.h"

/*
 * Step budgets, and the settings that gave the largest capacity at n = 30 and k = 5. With targets
 * of ±1, squared error gives up on the patterns that saturate the output the wrong way.
 */
static const struct {
    uint64_t steps;
    double rate, target;
} defaults[] = {
    [MADATRON] = {.steps = 200000},
    [MADALINE] = {.steps = 1000000},
    [LINEAR_LEAST_ACTION] = {.steps = 1000000},
    [ADAPTIVE_LEAST_ACTION] = {.steps = 1000000},
    [BACKPROP] = {10000, 1, 0.5},
    [BACKPROP4] = {10000, 2, 1},
    [QUICKPROP] = {10000, 3, 1},
    [TILING] = {.steps = 10000},
};

void add_method_options(Option table[MAX_OPTIONS], MethodRequest *r)
{
    *r = (MethodRequest){{MADATRON, 3, CENN_COMMITTEE_OPTIONS_INIT, false, 0, 0},
                         "madatron",
                         "random",
                         "majority",
                         0,
                         0,
                         0};
    cenn_committee_options *o = &r->method.options;
    r->nodes = (int)o->max_nodes;
    add_options(table,
                (Option[]){
                    {"algorithm", "NAME", "see above", .text = &r->algorithm},
                    {"hidden", "K", "hidden units", .integer = &r->method.hidden, .low = 1,
                     .high = CENN_MAX_HIDDEN},
                    {"steps", "N", "the budget (default: by algorithm)", .integer = &r->steps,
                     .low = 1, .high = 2e9},
                    {"batch", "R", "patterns in a MadaTron step", .integer = &o->batch, .low = 1,
                     .high = CENN_MAX_BATCH},
                    {"q", "Q", "the power in a MadaTron step's cost", .number = &o->q, .low = 0.01,
                     .high = CENN_MAX_Q},
                    {"width", "N", "prime vectors tried a pattern; 0 is all", .integer = &o->width,
                     .low = 0, .high = 1e9},
                    {"nodes", "N", "prime vectors tried a step", .integer = &r->nodes,
                     .low = CENN_MAX_BATCH, .high = 2e9},
                    {"logic", "FUNCTION",
                     "MadaTron's majority, and, or, xor, or 2^K digits 0 and 1", .text = &r->logic},
                    {"cooling", "RATE", "the weights grow by this every 1024 steps",
                     .number = &o->cooling, .low = 0, .high = 1},
                    {"patience", "N", "restart after N steps with no new best",
                     .integer = &r->patience, .low = 1, .high = 2e9},
                    {"order", "ORDER", "Least Action's: random or cyclic", .text = &r->order},
                    {"rate", "RATE", "of Backprop and Quickprop (default: by algorithm)",
                     .number = &r->method.rate, .low = 1e-9, .high = 1e6},
                    {"target", "T", "their outputs aim for +-T (default: by algorithm)",
                     .number = &r->method.target, .low = 0.01, .high = 1},
                    seed_option(&o->seed),
                    {0},
                });
}

/* NULL for the majority. */
static int *truth_table(const char *logic, int hidden)
{
    enum {
        MAJORITY,
        AND,
        OR,
        XOR,
        DIGITS
    };
    const int kind =
        *logic && !logic[strspn(logic, "01")]
            ? DIGITS
            : parse_choice("logic", logic, (const char *[]){"majority", "and", "or", "xor", NULL});
    if (kind == MAJORITY)
        return NULL;
    if (hidden > CENN_MAX_TABLE_HIDDEN)
        fail_usage("--logic other than the majority takes --hidden up to %d",
                   CENN_MAX_TABLE_HIDDEN);
    const size_t rows = (size_t)1 << hidden;
    if (kind == DIGITS && strlen(logic) != rows)
        fail_usage("--logic needs %zu digits for %d units, not %zu", rows, hidden, strlen(logic));
    int *table = allocate(rows, sizeof *table);
    for (size_t row = 0; row < rows; row++) {
        const bool by_kind[] = {[AND] = row == rows - 1,
                                [OR] = row != 0,
                                [XOR] = __builtin_parityll(row),
                                [DIGITS] = kind == DIGITS && logic[row] == '1'};
        table[row] = by_kind[kind] ? 1 : -1;
    }
    return table;
}

Method requested_method(const MethodRequest *r)
{
    Method method = r->method;
    cenn_committee_options *options = &method.options;
    const Algorithm algorithm = (Algorithm)parse_choice("algorithm", r->algorithm, algorithm_names);
    method.algorithm = algorithm;
    method.cyclic = parse_choice("order", r->order, (const char *[]){"random", "cyclic", NULL});
    options->max_steps = r->steps ? (uint64_t)r->steps : defaults[algorithm].steps;
    options->max_nodes = (uint64_t)r->nodes;
    options->patience = (uint64_t)r->patience;
    options->table = guard(truth_table(r->logic, method.hidden), free);
    if (options->table && algorithm != MADATRON)
        fail_usage("--logic is for madatron alone");
    if (method.cyclic && algorithm != LINEAR_LEAST_ACTION && algorithm != ADAPTIVE_LEAST_ACTION)
        fail_usage("--order cyclic is for the two least-action algorithms alone");
    if (has_tanh_units(algorithm) ? options->cooling > 0 || r->patience
                                  : method.rate > 0 || method.target > 0)
        fail_usage("%s takes no %s", algorithm_names[algorithm],
                   has_tanh_units(algorithm) ? "--cooling or --patience" : "--rate or --target");
    if (!options->table && algorithm < BACKPROP && method.hidden % 2 == 0)
        fail_usage("--hidden must be odd for a majority, not %d", method.hidden);
    method.rate = method.rate > 0 ? method.rate : defaults[algorithm].rate;
    method.target = method.target > 0 ? method.target : defaults[algorithm].target;
    options->batch = algorithm == MADATRON ? options->batch : 1;
    unguard(options->table);
    return method;
}

Method requested_committee_method(const MethodRequest *r)
{
    const Method method = requested_method(r);
    if (method.algorithm == TILING)
        fail_usage("tiling builds no committee; it is for 'cenn capacity'");
    return method;
}
