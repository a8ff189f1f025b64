/* What `train` and `sweep` are both asked, and the data that it names. */
#ifndef CENN_TOOLS_JOBS_JOB_H
#define CENN_TOOLS_JOBS_JOB_H

#include "tools/cenn/jobs/checkpoint.h"
#include "tools/cenn/options/data_options.h"
#include "tools/models/classifier/training.h"

typedef struct {
    size_t index, count;
} Shard;

typedef struct {
    Trainer training;
    DataSource data_source, test_source;
    const char *output, *shard_text, *like;
    bool resume, json;
    json_t *like_settings; /* those in the file `like` */
    /* From job_load: */
    Shard shard;
    Dataset data, test; /* the validation images end the data */
} TrainingJob;

/* All but the template size, the layers, the seed and the output. */
void add_job_options(Option table[MAX_OPTIONS], TrainingJob *job);

/* Once the options are set. Faults in any of the files show here, before the long part. */
void job_load(TrainingJob *job);

/* Opens the checkpoint, having made sure that the settings are those of any --like. */
Checkpoint job_begin(const TrainingJob *job, json_t *settings);

static inline bool is_in_shard(Shard shard, size_t piece)
{
    return (piece + 1) % shard.count == shard.index % shard.count;
}

void job_free(TrainingJob *job);

#endif
