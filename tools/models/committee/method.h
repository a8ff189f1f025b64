/* The algorithms that learn a two-class task, and the options that choose and tune them. */
#ifndef CENN_TOOLS_MODELS_COMMITTEE_METHOD_H
#define CENN_TOOLS_MODELS_COMMITTEE_METHOD_H

#include "tools/formats/setting.h"
#include "tools/models/committee/task.h"

/* The first four follow the order of cenn_rule, and the next three that of cenn_backprop_rule. */
typedef enum {
    MADATRON,
    MADALINE,
    LINEAR_LEAST_ACTION,
    ADAPTIVE_LEAST_ACTION,
    BACKPROP,
    BACKPROP4,
    QUICKPROP,
    TILING /* builds no committee; see bench/capacity */
} Algorithm;

/* Indexed by Algorithm, and ended by NULL. */
extern const char *const algorithm_names[];

typedef struct {
    Algorithm algorithm;
    int hidden;
    cenn_committee_options options; /* gradient descent uses only the seed, steps and callback */
    double rate, target;            /* of gradient descent */
} Method;

typedef struct {
    Method method;
    const char *logic;
    int algorithm, steps, patience, nodes;
} MethodRequest;

static inline bool has_tanh_units(Algorithm algorithm)
{
    return BACKPROP <= algorithm && algorithm <= QUICKPROP;
}

void add_method_options(Option table[MAX_OPTIONS], MethodRequest *request);

/*
 * Checks the parsed options, and fills in defaults. The caller frees options.table, even on
 * failure.
 */
Method requested_method(const MethodRequest *request, Messages *messages);

/* The same, but it refuses tiling, which builds no machine. */
Method requested_committee_method(const MethodRequest *request, Messages *messages);

/*
 * Stores the best machine seen, which the caller frees even after a failure. A callback that
 * cancels is no failure: it only ends the training early.
 */
cenn_committee_outcome method_learn(const Method *method, const Task *task, Machine *machine,
                                    Messages *messages);

#endif
