/* Trains one model with a progress bar, resuming from a checkpoint and adding to it. */
#ifndef CENN_TOOLS_JOBS_SITTING_H
#define CENN_TOOLS_JOBS_SITTING_H

#include "tools/cenn/jobs/job.h"

typedef struct {
    const char *name; /* for the progress bar */
    size_t number;    /* among the runs in the checkpoint */
    Shard shard;      /* which of the model's parts to train */
    Checkpoint *checkpoint;
} TrainingRun;

/*
 * Trains the model. Returns the seconds taken, including those before a resume, or NaN if it
 * diverged.
 */
double run_training(TrainingJob *job, TrainingRun run);

/*
 * Scores the validation and test sets that exist, and the training set if asked to. The results go
 * into `report` as NAME_accuracy and NAME_count, or are printed if it is NULL.
 */
void add_scores(json_t *report, const TrainingJob *job, bool training_set);

#endif
