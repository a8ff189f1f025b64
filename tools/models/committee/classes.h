/* Trains and applies all of a model's machines: one for two classes, or else one for each class. */
#ifndef CENN_TOOLS_MODELS_COMMITTEE_CLASSES_H
#define CENN_TOOLS_MODELS_COMMITTEE_CLASSES_H

#include "tools/models/committee/model.h"

/* Trains the model's machines, and returns the sum of their outcomes. */
cenn_committee_outcome committee_learn(CommitteeModel *model, Method method, const Task *task,
                                       Messages *messages);

/* As machine_scores, with a column for each machine. */
bool committee_scores(const CommitteeModel *model, const cenn_plane *patterns, float *scores,
                      Messages *messages);

/*
 * Returns an answer for each pattern, in the form of a task's labels: the output of a single
 * machine, or else the class that scores highest. The caller frees them, even after a failure.
 */
int *committee_outputs(const CommitteeModel *model, const cenn_plane *patterns, Messages *messages);

#endif
