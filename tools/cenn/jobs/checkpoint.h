/*
 * A checkpoint is the file OUTPUT.checkpoint, which records what a long run has finished. It has a
 * line of settings, and then a line for each finished piece. Lines are appended, so saving a piece
 * takes the same time however many came before.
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

/*
 * If the existing checkpoint has other settings, `resume` makes that an error. Otherwise it is
 * renamed.
 */
Checkpoint checkpoint_open(const char *output, const json_t *settings, bool resume);

/* The settings in the checkpoint beside `output`, or NULL if it is missing or damaged. */
json_t *checkpoint_settings(const char *output);

/* Appends the entry to the file, and releases it. */
void checkpoint_add(Checkpoint *checkpoint, json_t *entry);

/* Deletes the file and frees the checkpoint. Call it only after the output has been written. */
void checkpoint_remove(Checkpoint *checkpoint);

#endif
