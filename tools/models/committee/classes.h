/* A model's machines together: one for two classes, or one for each class against the rest. */
#ifndef CENN_TOOLS_MODELS_COMMITTEE_CLASSES_H
#define CENN_TOOLS_MODELS_COMMITTEE_CLASSES_H

#include "tools/models/committee/model.h"

/* Sets the model's machines. The outcome is the sum of theirs. */
cenn_committee_outcome committee_learn(CommitteeModel *model, Method method, const Task *task,
                                       Messages *messages);

/* As machine_scores, with a column for each machine. */
bool committee_scores(const CommitteeModel *model, const cenn_plane *patterns, float *scores,
                      Messages *messages);

/*
 * As a task's labels: a single machine's outputs, or else the class that scores highest. The caller
 * frees them, also after a failure.
 */
int *committee_outputs(const CommitteeModel *model, const cenn_plane *patterns, Messages *messages);

#endif
