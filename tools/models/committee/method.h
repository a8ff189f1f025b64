/* The ways to learn a two-class task, behind one call, and the options that choose and tune them.
 */
#ifndef CENN_TOOLS_MODELS_COMMITTEE_METHOD_H
#define CENN_TOOLS_MODELS_COMMITTEE_METHOD_H

#include "tools/formats/setting.h"
#include "tools/models/committee/task.h"

/* The first four are in the order of cenn_rule, and the next three in that of cenn_backprop_rule.
 */
typedef enum {
    MADATRON,
    MADALINE,
    LINEAR_LEAST_ACTION,
    ADAPTIVE_LEAST_ACTION,
    BACKPROP,
    BACKPROP4,
    QUICKPROP,
    TILING /* builds no committee, so it is with the capacity experiment */
} Algorithm;

/* By Algorithm, and then NULL. */
extern const char *const algorithm_names[];

typedef struct {
    Algorithm algorithm;
    int hidden;
    cenn_committee_options
        options;         /* gradient descent reads the seed, the budget and the callback */
    double rate, target; /* of gradient descent */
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

/* Once the options are set. The caller frees options.table, also after a failure. */
Method requested_method(const MethodRequest *request, Messages *messages);

/* The same, of those that leave a machine. */
Method requested_committee_method(const MethodRequest *request, Messages *messages);

/*
 * Leaves the best machine seen, which the caller frees even after a failure. A callback that
 * cancels merely ends the budget.
 */
cenn_committee_outcome method_learn(const Method *method, const Task *task, Machine *machine,
                                    Messages *messages);

#endif
