/* A committee's file. docs/formats.md describes it. */
#ifndef CENN_TOOLS_MODELS_COMMITTEE_MODEL_H
#define CENN_TOOLS_MODELS_COMMITTEE_MODEL_H

#include "tools/formats/json/document.h"
#include "tools/formats/json/label.h"
#include "tools/models/committee/features.h"
#include "tools/models/committee/method.h"

enum {
    /* These keep every model under the size that can be read back. */
    MAX_COMMITTEE_INPUTS = 1 << 17,
    MAX_COMMITTEE_WEIGHTS = 1 << 23
};

/* Which labels count as +1: those listed, or else the odd or the even ones. */
typedef struct {
    json_t *labels;
    bool even;
} Split;

typedef struct {
    /* Either two classes, with that of −1 first, or more, each with a machine against the rest. */
    json_t *labels; /* NULL where the split puts several labels together */
    Split split;    /* used only if there is a single machine */
    Features features;
    float lowest, highest; /* values in the training data */
    json_t *columns;       /* the names of the training data's columns, or NULL */
    Algorithm algorithm;
    Machine *machines;
    int *table; /* NULL for the majority */
} CommitteeModel;

int split_sign(const Split *split, const json_t *label);

static inline size_t machine_count(const CommitteeModel *model)
{
    return json_array_size(model->labels) > 2 ? json_array_size(model->labels) : 1;
}

/* Fails if machines of `hidden` units would be past the limit. */
bool check_committee_size(const CommitteeModel *model, size_t hidden, const char *path,
                          Messages *messages);

#define COMMITTEE_FORMAT "cenn-committee"

/* Releases the document. Free the model whether or not this fails. */
CommitteeModel committee_of_document(Document document);
json_t *committee_document(const CommitteeModel *model);

CommitteeModel committee_read(const char *path, Messages *messages);
bool committee_write(const char *path, const CommitteeModel *model, Messages *messages);
void committee_free(CommitteeModel *model);

#endif
