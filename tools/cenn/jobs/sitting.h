/* Training one model, with a progress bar and a checkpoint. */
#ifndef CENN_TOOLS_JOBS_SITTING_H
#define CENN_TOOLS_JOBS_SITTING_H

#include "tools/cenn/jobs/job.h"

typedef struct {
    const char *name; /* for the progress bar */
    size_t number;    /* among the runs in the checkpoint */
    Shard shard;      /* of the model's parts */
    Checkpoint *checkpoint;
} TrainingRun;

/*
 * Gives the model new weights. Returns the seconds, earlier sittings included; NaN if it diverged.
 */
double run_training(TrainingJob *job, TrainingRun run);

/* Adds NAME_accuracy and NAME_count to `report`, for those of the three sets that there are. */
void add_scores(json_t *report, const TrainingJob *job, bool training_set);

#endif
