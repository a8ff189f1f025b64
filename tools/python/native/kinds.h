/* The two kinds of model that have a file, behind one set of calls. All run inside attempt(). */
#ifndef CENN_TOOLS_PYTHON_NATIVE_KINDS_H
#define CENN_TOOLS_PYTHON_NATIVE_KINDS_H

#include <cenn/classifier.h>

#include "tools/cenn/committee/model.h"
#include "tools/formats/data/types.h"
#include "tools/formats/json/model.h"

/* Zeros but for its own kind's fields. Once whole it never changes, so threads may share it. */
typedef struct {
    const struct Kind *kind;
    Model model;
    cenn_classifier *classifier;
    CommitteeModel committee;
} Stored;

typedef struct {
    const json_t *options; /* the command's by name, each as it would be typed */
    Dataset data;          /* borrowed; those held out are moved to its end */
    cenn_progress *progress;
    void *user;
    size_t held_out, errors; /* results */
} Fitting;

typedef struct Kind {
    const char *format;
    cenn_status (*read)(Stored *stored, Document document);
    cenn_status (*train)(Stored *stored, Fitting *fitting);
    json_t *(*document)(const Stored *stored);
    json_t *(*summary)(const Stored *stored); /* the fields of Summary in _models.py */
    size_t (*cells)(const Stored *stored);
    size_t (*outputs)(const Stored *stored);
    cenn_status (*score)(const Stored *stored, const float *rows, size_t count, int threads,
                         float *scores);
} Kind;

/* NULL if there is none. */
const Kind *kind_of(const char *format);

/* Of one that is whole or not. */
void stored_free(Stored *stored);

#endif
