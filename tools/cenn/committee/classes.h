/* A model's machines together: one for two classes, or one for each class against the rest. */
#ifndef CENN_TOOLS_COMMITTEE_CLASSES_H
#define CENN_TOOLS_COMMITTEE_CLASSES_H

#include "tools/cenn/committee/model.h"

/* Sets the model's machines. The outcome is the sum of theirs. */
cenn_committee_outcome committee_learn(CommitteeModel *model, Method method, const Task *task);

/* As machine_scores, with a column for each machine. The caller frees them. */
float *committee_scores(const CommitteeModel *model, const cenn_plane *patterns);

/* As a task's labels: a single machine's outputs, or else the class that scores highest. */
int *committee_outputs(const CommitteeModel *model, const cenn_plane *patterns);

#endif
