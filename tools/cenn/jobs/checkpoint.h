/*
 * What a long run has finished so far, beside the file that it is to write: a line of settings, and
 * then a line for each finished piece. Appending keeps the cost of a piece the same all along.
 */
#ifndef CENN_TOOLS_JOBS_CHECKPOINT_H
#define CENN_TOOLS_JOBS_CHECKPOINT_H

#include "tools/formats/json/document.h"
#include "tools/formats/output.h"

typedef struct {
    Document found; /* its root lists the entries of earlier runs with the same settings */
    char *path;     /* NULL if the output is no file */
    char *aside;    /* where another run's checkpoint goes once this one is written, or NULL */
    json_t *heading;
    Output file; /* it has a path once this run has added an entry */
} Checkpoint;

/* A checkpoint of other settings is an error if `resume`, and is otherwise set aside. */
Checkpoint checkpoint_open(const char *output, const json_t *settings, bool resume);

/* Those of the checkpoint beside `output`, or NULL if there is no sound one. */
json_t *checkpoint_settings(const char *output);

/* Releases the entry. */
void checkpoint_add(Checkpoint *checkpoint, json_t *entry);

/* Once the output is safe. */
void checkpoint_remove(Checkpoint *checkpoint);

#endif
