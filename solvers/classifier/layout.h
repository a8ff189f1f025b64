/*
 * Where a classifier's weights lie. A part is the unit that is trained on its own: a team of
 * networks with its readout, or a single network if there are no teams.
 */
#ifndef CENN_SOLVERS_CLASSIFIER_LAYOUT_H
#define CENN_SOLVERS_CLASSIFIER_LAYOUT_H

#include <cenn/classifier.h>

#include "solvers/weights.h"

static inline size_t part_count(const cenn_classifier_spec *spec)
{
    return (size_t)spec->ensemble * (spec->team ? 1 : (size_t)spec->classes);
}

static inline size_t networks_per_part(const cenn_classifier_spec *spec)
{
    return spec->team ? (size_t)spec->team : 1;
}

/* A part scores this many classes, starting from first_class_of. */
static inline size_t decisions_per_part(const cenn_classifier_spec *spec)
{
    return spec->team ? (size_t)spec->classes : 1;
}

static inline size_t first_class_of(const cenn_classifier_spec *spec, size_t part)
{
    return part / (size_t)spec->ensemble;
}

/* A mixed team runs as one stack, with a channel for each network. Any other stack has one. */
static inline ptrdiff_t channels_of(const cenn_classifier_spec *spec)
{
    return spec->mixed ? spec->team : 1;
}

/* A stationary network stores one layer, which all its layers use. The first ignores A. */
static inline StackOrder stored_order(const cenn_classifier_spec *spec)
{
    return (StackOrder){(ptrdiff_t)spec->k * spec->k, spec->stationary, 1, {channels_of(spec), 1}};
}

/* The offset of a layer's A, B or bias among the weights of its network. */
static inline size_t weight_offset(const cenn_classifier_spec *spec, int layer, int piece)
{
    return (size_t)stack_offset(stored_order(spec), spec->stationary ? 0 : layer, piece);
}

static inline size_t weights_per_network(const cenn_classifier_spec *spec)
{
    return (size_t)stack_length(stored_order(spec), spec->stationary ? 1 : spec->layers);
}

/* The number of inputs to a team's readout: one for each zone of each network. */
static inline size_t feature_count(const cenn_classifier_spec *spec)
{
    return (size_t)spec->team * (size_t)spec->zones * (size_t)spec->zones;
}

static inline size_t readout_offset(const cenn_classifier_spec *spec)
{
    return networks_per_part(spec) * weights_per_network(spec);
}

static inline size_t weights_per_part(const cenn_classifier_spec *spec)
{
    return readout_offset(spec) + (size_t)spec->classes * feature_count(spec);
}

static inline size_t weight_count(const cenn_classifier_spec *spec)
{
    return part_count(spec) * weights_per_part(spec);
}

#endif
