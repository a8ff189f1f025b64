/*
 * The features that a committee takes as its inputs: raw values, a small grey image, or Hough bins.
 */
#ifndef CENN_TOOLS_MODELS_COMMITTEE_FEATURES_H
#define CENN_TOOLS_MODELS_COMMITTEE_FEATURES_H

#include "tools/formats/planes.h"

typedef enum {
    FEATURES_RAW,
    FEATURES_GREY,
    FEATURES_HOUGH
} FeatureKind;

/* Indexed by FeatureKind, and ended by NULL. */
extern const char *const feature_names[];

enum {
    MAX_GRID_SIDE = 256,
    /*
     * The Hough transform resamples an image to this side. It also has this many angles, this many
     * offsets, and this many centres along each axis.
     */
    HOUGH_SIDE = 16,
    HOUGH_RADII = 4
};

typedef struct {
    FeatureKind kind;
    size_t shape[2];   /* of an image; 1 × the number of values if raw */
    size_t grid[2];    /* of the grey image */
    size_t lines[2];   /* bins of angle and of offset */
    size_t circles[3]; /* bins of the centre's row and column, and of radius */
    float *centre;     /* subtracted from each feature; NULL until features_fit */
    float *scale;      /* each is then multiplied by this; NULL for none */
    float constant;    /* one more input, which gives the units thresholds; 0 for none */
} Features;

/* The number of features, not counting the constant input. */
size_t features_count(const Features *features);

static inline size_t input_count(const Features *features)
{
    return features_count(features) + (features->constant != 0);
}

/* Fills each row of `patterns` from the next image. */
bool features_extract(const Features *features, const float *images, const cenn_plane *patterns,
                      Messages *messages);

/*
 * Computes the centre, and the value of any constant input, from freshly extracted patterns. If
 * `scaled`, it also finds the scale that gives each feature a variance of 1.
 */
bool features_fit(Features *features, const cenn_plane *patterns, bool scaled, Messages *messages);

/* Subtracts the centre, scales, and sets the constant. */
void features_apply(const Features *features, const cenn_plane *patterns);

#endif
