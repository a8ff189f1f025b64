/* The options that choose and tune a learning algorithm. */
#ifndef CENN_TOOLS_OPTIONS_METHOD_OPTIONS_H
#define CENN_TOOLS_OPTIONS_METHOD_OPTIONS_H

#include "tools/cenn/committee/method.h"
#include "tools/cenn/options/options.h"

typedef struct {
    Method method;
    const char *algorithm, *order, *logic;
    int steps, patience, nodes;
} MethodRequest;

void add_method_options(Option table[MAX_OPTIONS], MethodRequest *request);

/* After parsing. The caller frees options.table. */
Method requested_method(const MethodRequest *request);

/* The same, of those that leave a machine. */
Method requested_committee_method(const MethodRequest *request);

#endif
