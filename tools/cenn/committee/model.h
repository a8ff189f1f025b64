/* A committee's file. docs/formats.md describes it. */
#ifndef CENN_TOOLS_COMMITTEE_MODEL_H
#define CENN_TOOLS_COMMITTEE_MODEL_H

#include "tools/cenn/committee/features.h"
#include "tools/formats/json/label.h"

enum {
    MAX_COMMITTEE_INPUTS = 1 << 17 /* keeps every model under the size that can be read back */
};

/* Which labels count as +1: those listed, or else the odd or the even ones. */
typedef struct {
    json_t *labels;
    bool even;
} Split;

typedef struct {
    Split split;
    Features features;
    float lowest, highest; /* values in the training data */
    json_t *columns;       /* their names, or NULL */
    Algorithm algorithm;
    Machine machine;
    int *table; /* NULL for the majority */
} CommitteeModel;

int split_sign(const Split *split, const json_t *label);

CommitteeModel committee_read(const char *path);
void committee_write(const char *path, const CommitteeModel *model);
void committee_free(CommitteeModel *model);

#endif
