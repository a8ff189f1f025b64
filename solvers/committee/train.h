#ifndef CENN_SOLVERS_COMMITTEE_TRAIN_H
#define CENN_SOLVERS_COMMITTEE_TRAIN_H

#include "solvers/committee/search.h"

/* Copies a caller's options over those in `options`, and checks them. */
bool cenn_committee_adopt_options(cenn_committee_options *options,
                                  const cenn_committee_options *given);

#endif
