/* The training loop, open to other rules so that rivals can be measured in it. */
#ifndef CENN_SOLVERS_COMMITTEE_TRAIN_H
#define CENN_SOLVERS_COMMITTEE_TRAIN_H

#include "solvers/committee/search.h"
#include "solvers/random.h"

typedef struct Trainer Trainer;

/* One step: takes a batch and moves units. Some pattern is wrong. */
typedef void Rule(Trainer *trainer, const void *context);

struct Trainer {
    Rule *rule;
    const void *context;
    cenn_committee_options options;
    cenn_committee_outcome outcome;
    Fit fit;
    Search *search;
    Random random;
};

/* Copies a caller's options over those in `options`, and checks them. */
bool cenn_committee_adopt_options(cenn_committee_options *options,
                                  const cenn_committee_options *given);

/* cenn_committee_train with any rule, or NULL for the one in the options. */
cenn_status cenn_committee_train_by(Rule *rule, const void *context,
                                    const cenn_committee_options *options,
                                    const cenn_plane *patterns, const int *labels,
                                    const cenn_plane *weights, cenn_committee_outcome *outcome);

/* Takes up to `count` different wrong patterns, at random. */
void cenn_trainer_draw(Trainer *trainer, size_t count);

/* Of the units that disagree with the batch's first pattern, the one whose field is nearest 0. */
int cenn_nearest_dissenter(const Fit *fit);

#endif
