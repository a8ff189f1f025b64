#include "tools/models/committee/method.h"

#include <stdlib.h>
#include <string.h>

const char *const algorithm_names[] = {
    "madatron", "madaline",  "linear-least-action", "adaptive-least-action",
    "backprop", "backprop4", "quickprop",           "tiling",
    NULL};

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
    static const char *const orders[] = {"random", "cyclic", NULL};
    *r =
        (MethodRequest){{.hidden = 3, .options = CENN_COMMITTEE_OPTIONS_INIT}, .logic = "majority"};
    cenn_committee_options *o = &r->method.options;
    r->nodes = (int)o->max_nodes;
    add_options(
        table,
        (Option[]){
            {"algorithm", "NAME", "one of those listed above", .choice = &r->algorithm,
             .names = algorithm_names},
            {"hidden", "K", "hidden units", .integer = &r->method.hidden, .low = 1,
             .high = CENN_MAX_HIDDEN},
            {"steps", "N", "the most steps to take (default: depends on the algorithm)",
             .integer = &r->steps, .low = 1, .high = 2e9},
            {"batch", "R", "patterns in a MadaTron step", .integer = &o->batch, .low = 1,
             .high = CENN_MAX_BATCH},
            {"q", "Q", "the power in a MadaTron step's cost", .number = &o->q, .low = 0.01,
             .high = CENN_MAX_Q},
            {"width", "N", "prime vectors to try for each pattern; 0 is all", .integer = &o->width,
             .low = 0, .high = 1e9},
            {"nodes", "N", "the most prime vectors to try in one step", .integer = &r->nodes,
             .low = CENN_MAX_BATCH, .high = 2e9},
            {"logic", "FUNCTION", "MadaTron's majority, and, or, xor, or a table of 2^K bits",
             .text = &r->logic},
            {"cooling", "RATE", "the weights grow by this fraction every 1024 steps",
             .number = &o->cooling, .low = 0, .high = 1},
            {"patience", "N", "restart after N steps with no new best", .integer = &r->patience,
             .low = 1, .high = 2e9},
            {"order", "ORDER", "the order of patterns in least-action: random or cyclic",
             .choice = &o->cyclic, .names = orders},
            {"rate", "RATE", "the learning rate of backprop and quickprop (default: their own)",
             .number = &r->method.rate, .low = 1e-9, .high = 1e6},
            {"target", "T", "backprop and quickprop aim for outputs of +-T (default: their own)",
             .number = &r->method.target, .low = 0.01, .high = 1},
            seed_option(&o->seed),
            {0},
        });
}

/*
 * Returns the 2^hidden outputs of the Boolean function that --logic names, or NULL for the
 * majority.
 */
static int *truth_table(const char *logic, int hidden, Messages *messages)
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
            : parse_choice("logic", logic, (const char *[]){"majority", "and", "or", "xor", NULL},
                           messages);
    const size_t rows = (size_t)1 << hidden;
    if (kind != MAJORITY && hidden > CENN_MAX_TABLE_HIDDEN)
        refuse_usage(messages, "%slogic other than the majority takes %shidden up to %d",
                     dashes(messages), dashes(messages), CENN_MAX_TABLE_HIDDEN);
    if (kind == DIGITS && strlen(logic) != rows)
        refuse_usage(messages, "%slogic needs %zu digits for %d units, not %zu", dashes(messages),
                     rows, hidden, strlen(logic));
    int *table =
        kind == MAJORITY || has_failed(messages) ? NULL : obtain(messages, rows, sizeof *table);
    for (size_t row = 0; table && row < rows; row++) {
        const bool by_kind[] = {[AND] = row == rows - 1,
                                [OR] = row != 0,
                                [XOR] = __builtin_parityll(row),
                                [DIGITS] = kind == DIGITS && logic[row] == '1'};
        table[row] = by_kind[kind] ? 1 : -1;
    }
    return table;
}

Method requested_method(const MethodRequest *r, Messages *messages)
{
    Method method = r->method;
    cenn_committee_options *options = &method.options;
    const Algorithm algorithm = method.algorithm = (Algorithm)r->algorithm;
    const char *d = dashes(messages);
    options->max_steps = r->steps ? (uint64_t)r->steps : defaults[algorithm].steps;
    options->max_nodes = (uint64_t)r->nodes;
    options->patience = (uint64_t)r->patience;
    options->table = truth_table(r->logic, method.hidden, messages);
    if (options->table && algorithm != MADATRON)
        refuse_usage(messages, "%slogic is for madatron alone", d);
    if (options->cyclic && algorithm != LINEAR_LEAST_ACTION && algorithm != ADAPTIVE_LEAST_ACTION)
        refuse_usage(messages, "%sorder cyclic is for the two least-action algorithms alone", d);
    if (has_tanh_units(algorithm) && (options->cooling > 0 || r->patience))
        refuse_usage(messages, "%s takes no %scooling or %spatience", algorithm_names[algorithm], d,
                     d);
    if (!has_tanh_units(algorithm) && (method.rate > 0 || method.target > 0))
        refuse_usage(messages, "%s takes no %srate or %starget", algorithm_names[algorithm], d, d);
    if (!options->table && algorithm < BACKPROP && method.hidden % 2 == 0)
        refuse_usage(messages, "%shidden must be odd for a majority, not %d", d, method.hidden);
    method.rate = method.rate > 0 ? method.rate : defaults[algorithm].rate;
    method.target = method.target > 0 ? method.target : defaults[algorithm].target;
    options->batch = algorithm == MADATRON ? options->batch : 1;
    return method;
}

Method requested_committee_method(const MethodRequest *r, Messages *messages)
{
    const Method method = requested_method(r, messages);
    if (method.algorithm == TILING)
        refuse_usage(messages, "tiling builds no committee; it is for 'cenn capacity'");
    return method;
}

cenn_committee_outcome method_learn(const Method *method, const Task *task, Machine *machine,
                                    Messages *messages)
{
    const size_t hidden = (size_t)method->hidden;
    cenn_committee_options o = method->options;
    cenn_committee_outcome outcome = {0};
    cenn_status status;
    *machine = (Machine){plane_create(hidden, task->patterns.cols, CENN_F32, messages), NULL};
    if (has_tanh_units(method->algorithm)) {
        const cenn_backprop_options descent = {
            sizeof descent, (cenn_backprop_rule)(method->algorithm - BACKPROP),
            method->rate,   method->target,
            o.max_steps,    o.seed,
            o.progress,     o.user};
        machine->output_weights = obtain(messages, hidden, sizeof(float));
        status = cenn_backprop(&descent, &task->patterns, task->labels, &machine->weights,
                               machine->output_weights, &outcome);
    } else {
        o.rule = (cenn_rule)method->algorithm;
        status =
            cenn_committee_train(&o, &task->patterns, task->labels, &machine->weights, &outcome);
    }
    succeeded(messages, status == CENN_ERROR_CANCELLED ? CENN_OK : status);
    return outcome;
}
