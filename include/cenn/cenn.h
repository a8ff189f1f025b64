/* cenn: vectorised kernels for cellular neural networks. This header brings in the whole API. */
#ifndef CENN_H
#define CENN_H

#include "base.h"
#include "classifier.h"
#include "committee.h"
#include "dynamics.h"
#include "kernels.h"
#include "machine.h"
#include "plane.h"

#endif
