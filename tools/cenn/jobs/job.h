/* The options that `train` and `sweep` share, and the data that they name. */
#ifndef CENN_TOOLS_JOBS_JOB_H
#define CENN_TOOLS_JOBS_JOB_H

#include "tools/cenn/jobs/checkpoint.h"
#include "tools/cenn/options/data_options.h"
#include "tools/models/classifier/training.h"

typedef struct {
    size_t index, count;
} Shard;

typedef struct {
    TrainingSetup training;
    DataSource data_source, test_source;
    const char *output, *shard_text, *like;
    bool resume, json;
    json_t *like_settings; /* the settings stored in the shard `like` */
    /* From job_load: */
    Shard shard;
    Dataset data, test; /* the validation images are at the end of `data` */
} TrainingJob;

/* Adds every option except the template size, the layers, the seed and the output. */
void add_job_options(Option table[MAX_OPTIONS], TrainingJob *job);

/*
 * Reads the data, after the options are parsed. Any faulty file is reported here, before training.
 */
void job_load(TrainingJob *job);

/* Checks that the settings match the shard of --like, if there is one, and opens the checkpoint. */
Checkpoint job_begin(const TrainingJob *job, json_t *settings);

static inline bool is_in_shard(Shard shard, size_t piece)
{
    return (piece + 1) % shard.count == shard.index % shard.count;
}

void job_free(TrainingJob *job);

#endif
