/* The classic templates of the SZTAKI and MatCNN libraries. */
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "tools/formats/error.h"
#include "tools/formats/template/template.h"

// clang-format off
#define RING(centre, edge, corner) {corner, edge, corner, edge, centre, edge, corner, edge, corner}
#define CENTRE(value) RING(value, 0, 0)
#define HALFTONE_5(centre, s) { \
    (s) * 0.0245, (s) * 0.07,  (s) * 0.099, (s) * 0.07,  (s) * 0.0245, \
    (s) * 0.07,   (s) * 0.324, (s) * 0.46,  (s) * 0.324, (s) * 0.07, \
    (s) * 0.099,  (s) * 0.46,  centre,      (s) * 0.46,  (s) * 0.099, \
    (s) * 0.07,   (s) * 0.324, (s) * 0.46,  (s) * 0.324, (s) * 0.07, \
    (s) * 0.0245, (s) * 0.07,  (s) * 0.099, (s) * 0.07,  (s) * 0.0245}

/* The libraries mostly give a boundary of 0, with which half of these go wrong at the border. */
#define WHITE .boundary = {CENN_BOUNDARY_FIXED, -1}
#define ZERO_FLUX .boundary = {CENN_BOUNDARY_ZERO_FLUX, 0}

#define ON(neighbour_signal, centre_signal) \
    .neighbour = CENN_SIGNAL_##neighbour_signal, .centre = CENN_SIGNAL_##centre_signal
#define WEIGHTS(centre, edge, corner) {(double[])RING(centre, edge, corner), CENN_F64, 3, 3, 3}
#define AROUND(weight) WEIGHTS(0, weight, weight)
#define ALONE(weight) {(double[]){weight}, CENN_F64, 1, 1, 1}
#define LINK(from, into, weights) {weights, ON(OUTPUT, NONE), .source = (from), .to = (into)}
#define F(kind, ...) \
    .f = {CENN_FUNCTION_##kind, sizeof((double[]){__VA_ARGS__}) / sizeof(double) / 2, \
          (double[]){__VA_ARGS__}}
#define TERMS(...) \
    .terms = (cenn_term[]){__VA_ARGS__}, \
    .term_count = sizeof((cenn_term[]){__VA_ARGS__}) / sizeof(cenn_term)
#define SECOND_LAYER(bias, first) .later_count = 1, .later = {{.z = (bias), .start = (first)}}

/* x moves until as many neighbours lie above it as the bias asks for. */
#define RANK_FILTER(bias) \
    3, CENTRE(1), {0}, bias, START_AT_IMAGE, ZERO_FLUX, .time = 3, .step = 0.002, \
    TERMS({AROUND(0.5), ON(INPUT, STATE), F(STEPS, 0, -1, 2.5, 1)})

static const Template templates[] = {
    {"edge", "black pixels that touch a white one",
     3, CENTRE(1), RING(8, -1, -1), -1, WHITE},
    {"edge-grey", "black where a grey image is darker than its surroundings",
     3, CENTRE(2), RING(8, -1, -1), -0.5, WHITE},
    {"corner", "black pixels with at most three black neighbours",
     3, CENTRE(1), RING(4, -1, -1), -5, WHITE},
    {"hole-fill", "fills white that has no 4-connected path to the border",
     3, RING(3, 1, 0), CENTRE(4), -1, START_AT_VALUE, 1, WHITE},
    {"components", "one black pixel for each black run of a row, packed to the right",
     3, {0, 0, 0, 1, 2, -1, 0, 0, 0}, {0}, 0, START_AT_IMAGE, WHITE},
    {"shadow-left", "black pixels cast a shadow to the left",
     3, {0, 0, 0, 0, 2, 2, 0, 0, 0}, CENTRE(2), 0, START_AT_VALUE, 1, WHITE},
    {"shadow-vertical", "a column with any black becomes all black",
     3, {0, 1, 0, 0, 2, 0, 0, 1, 0}, {0}, 2, START_AT_IMAGE, WHITE},
    {"erode", "black where all nine pixels are",
     3, CENTRE(1), RING(1, 1, 1), -8, WHITE},
    {"dilate", "black where any of nine pixels is",
     3, CENTRE(1), RING(1, 1, 1), 8, WHITE},
    {"and", "black where the image and the state both are",
     3, CENTRE(2), CENTRE(1), -1, START_AT_SECOND_IMAGE, WHITE},
    {"or", "black where the image or the state is",
     3, CENTRE(2), CENTRE(1), 1, START_AT_SECOND_IMAGE, WHITE},
    {"not", "exchanges black and white",
     3, CENTRE(1), CENTRE(-2), 0, WHITE},
    {"difference", "black where the state is and the image is not",
     3, CENTRE(2), CENTRE(-1), -1, START_AT_SECOND_IMAGE, WHITE},
    {"recall", "the 8-connected shapes that hold a marker, given as the state",
     3, RING(4, 0.5, 0.5), CENTRE(4), 2.5, START_AT_SECOND_IMAGE, WHITE},
    {"isolated", "black pixels with no black neighbour",
     3, CENTRE(1), RING(1, -1, -1), -8, WHITE},
    {"despeckle", "removes black pixels with no black neighbour",
     3, CENTRE(1), RING(8, 1, 1), -1, WHITE},
    {"junction", "black pixels with at least three black neighbours",
     3, CENTRE(1), RING(6, 1, 1), -3, WHITE},
    {"diagonal", "pixels on a thin line from south-west to north-east",
     3, CENTRE(1), {-1, 0, 1, 0, 1, 0, 1, 0, -1}, -4, WHITE},
    {"shift-east", "moves the image one pixel to the right; a flipped template moves it left",
     3, CENTRE(2), {0, 0, 0, 1, 0, 0, 0, 0, 0}, 0, WHITE},
    {"patch", "black grows until it covers everything; stop it with --time",
     3, RING(2, 1, 0), CENTRE(1), 4.5, START_AT_IMAGE, WHITE},
    {"concavity-fill", "white with four or more black neighbours turns black, again and again",
     3, RING(2, 0.5, 0.5), CENTRE(2), 3.25, START_AT_IMAGE, WHITE},
    {"threshold", "black where a grey image is darker than the middle; --bias -T moves that to T",
     3, CENTRE(2), {0}, 0, START_AT_IMAGE, WHITE},
    {"diffuse", "blurs and keeps the mean; a longer --time blurs more",
     3, RING(0, 0.15, 0.1), {0}, 0, START_AT_IMAGE, ZERO_FLUX, .time = 5},
    {"halftone", "black and white dots whose local mean follows a grey image",
     3, RING(1.03, -0.1, -0.07), RING(0.32, 0.1, 0.07), 0, START_AT_IMAGE, WHITE},
    {"halftone5", "the same over a 5x5 neighbourhood",
     5, HALFTONE_5(1.05, -1), HALFTONE_5(0.81, 1), 0, START_AT_IMAGE, WHITE},
    {"smooth", "smooths outlines by majority; the result depends on --step",
     3, RING(2, 1, 1), {0}, 0, START_AT_IMAGE, WHITE},
    {"xor", "black where the image and the state differ",
     3, {0}, {0}, 0, START_AT_SECOND_IMAGE, WHITE, .time = 1, .method = CENN_METHOD_DISCRETE,
     TERMS({ALONE(1), ON(INPUT, OUTPUT), F(LINES, -2, 1, 0, -1, 2, 1)})},
    {"median", "the median of nine grey pixels", RANK_FILTER(0)},
    {"grey-erode", "the lightest of nine grey pixels", RANK_FILTER(-4)},
    {"grey-dilate", "the darkest of nine grey pixels", RANK_FILTER(4)},
    {"global-min", "the lightest grey spreads over the whole image",
     3, CENTRE(1), {0}, 0, START_AT_IMAGE, ZERO_FLUX,
     TERMS({AROUND(0.25), ON(OUTPUT, OUTPUT), F(LINES, -3, -3, 0, 0, 3, 0)})},
    {"global-max", "the darkest grey spreads over the whole image",
     3, CENTRE(1), {0}, 0, START_AT_IMAGE, ZERO_FLUX, .step = 0.5,
     TERMS({AROUND(1), ON(OUTPUT, OUTPUT), F(LINES, -1, 0, 0, 0, 1, 0.125)})},
    {"gradient", "half of the mean difference from the neighbours, where 0 is mid-grey",
     3, {0}, {0}, 0, ZERO_FLUX,
     TERMS({AROUND(0.0625), ON(INPUT, INPUT), F(LINES, -3, 3, 0, 0, 3, 3)})},
    {"local-max", "black where no neighbour is darker",
     3, CENTRE(3), {0}, -7, WHITE,
     TERMS({AROUND(1), ON(INPUT, INPUT), F(STEPS, 0.01, 1, 2.5, -1)})},
    {"life", "two layers; Life's next generation is black in the first and white in the second",
     3, CENTRE(1), RING(0, -1, -1), -1, WHITE, SECOND_LAYER(-4, START_AT_VALUE),
     TERMS(LINK(1, 1, ALONE(1)), {WEIGHTS(-1, -1, -1), ON(INPUT, NONE), .to = 1})},
    {"delayed-cell", "lone cells that oscillate; under a delay below 1.209 they would come to rest",
     3, {0}, {0}, 0, START_AT_VALUE, 0.1, .time = 100, .step = 0.125,
     TERMS({ALONE(-2), ON(OUTPUT, NONE), .delay = 1.5})},
    {"turing", "two layers that grow stripes from any unevenness; a longer --time sharpens them",
     3, RING(1, 0.25, 0), {0}, 0, START_AT_IMAGE, .boundary = {CENN_BOUNDARY_PERIODIC, 0},
     .time = 10, .step = 0.05, SECOND_LAYER(0, START_AT_VALUE),
     TERMS(LINK(1, 0, ALONE(-2)), LINK(0, 1, ALONE(2)), LINK(1, 1, WEIGHTS(-18, 4, 0)))},
    {"spiral", "two layers whose waves curl into spirals, with a period of about 15",
     3, RING(1.3, 0.1, 0), {0}, -0.3, START_AT_IMAGE, ZERO_FLUX,
     .time = 100, .step = 0.1, SECOND_LAYER(0.3, START_AT_IMAGE),
     TERMS(LINK(1, 0, ALONE(-1)), LINK(0, 1, ALONE(1)), LINK(1, 1, WEIGHTS(1.3, 0.1, 0)))},
};
// clang-format on

const Template *builtin_template(size_t index)
{
    return index < sizeof templates / sizeof *templates ? &templates[index] : NULL;
}

Template template_find(const char *name_or_path)
{
    for (size_t t = 0; builtin_template(t); t++)
        if (strcasecmp(templates[t].name, name_or_path) == 0)
            return templates[t];
    if (!strpbrk(name_or_path, "./") && strcmp(name_or_path, "-") != 0 &&
        access(name_or_path, F_OK) != 0)
        fail_usage("'%s' is neither a file nor a built-in template; 'cenn templates' lists those",
                   name_or_path);
    const char *colon = strrchr(name_or_path, ':');
    const size_t length = colon && access(name_or_path, F_OK) != 0 ? (size_t)(colon - name_or_path)
                                                                   : strlen(name_or_path);
    const bool library = length > 2 && strncasecmp(name_or_path + length - 2, ".m", 2) == 0;
    return library ? template_read_matcnn(name_or_path, length) : template_read(name_or_path);
}
