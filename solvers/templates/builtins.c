/* The classic templates of the SZTAKI and MatCNN libraries. */
#include "solvers/templates/sources.h"

enum {
    MAX_BUILTIN_TAPS = 25
};

/* One linear layer needs no more than the fields up to `boundary`. Every τ is 1. */
typedef struct {
    const char *name, *description;
    size_t k;
    double a[MAX_BUILTIN_TAPS], b[MAX_BUILTIN_TAPS], bias;
    cenn_initial initial;
    double state;
    cenn_boundary boundary;
    double time, step;
    cenn_method method;
    const cenn_template_layer *second_layer;
    const cenn_term *terms;
    const cenn_product *products;
    size_t term_count;
} Builtin;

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
#define SECOND_LAYER(bias, first) .second_layer = (&(cenn_template_layer){bias, 1, first, 0})
#define IMAGE CENN_INITIAL_IMAGE
#define SECOND_IMAGE CENN_INITIAL_SECOND_IMAGE
#define NUMBER CENN_INITIAL_NUMBER

/* x moves until as many neighbours lie above it as the bias asks for. */
#define RANK_FILTER(bias) \
    3, CENTRE(1), {0}, bias, IMAGE, ZERO_FLUX, .time = 3, .step = 0.002, \
    TERMS({AROUND(0.5), ON(INPUT, STATE), F(STEPS, 0, -1, 2.5, 1)})

/*
 * Gray and Scott's reaction, with F = 0.04 and k = 0.06:
 *
 *     U' = 0.16 ∇²U − UV² + F (1 − U),    V' = 0.08 ∇²V + UV² − (F + k) V
 *
 * The layers hold U and q = 4V − 1, so that white has no V and black is a seed of V = 1/2. UV² is
 * then U (1 + 2q + q²) / 16. Each centre weight also makes up for the cell's own −x.
 */
#define STATE_LINK(from, into, weights) {weights, ON(STATE, NONE), .source = (from), .to = (into)}
static const cenn_factor q_and_q[] = {{CENN_SIGNAL_STATE, 1}, {CENN_SIGNAL_STATE, 1}};
#define GRAY_SCOTT \
    3, {0}, {0}, 0.04, NUMBER, 1, ZERO_FLUX, .time = 2000, .step = 0.5, SECOND_LAYER(-0.1, IMAGE), \
    TERMS(STATE_LINK(0, 0, WEIGHTS(0.2575, 0.16, 0)), \
          STATE_LINK(0, 0, ALONE(-0.125)), STATE_LINK(0, 0, ALONE(-0.0625)), \
          STATE_LINK(1, 1, WEIGHTS(0.58, 0.08, 0)), STATE_LINK(0, 1, ALONE(0.25)), \
          STATE_LINK(0, 1, ALONE(0.5)), STATE_LINK(0, 1, ALONE(0.25))), \
    .products = (cenn_product[]){{0}, {1, q_and_q}, {2, q_and_q}, \
                                 {0}, {0}, {1, q_and_q}, {2, q_and_q}}

static const Builtin builtins[] = {
    {"edge", "black pixels that touch a white one",
     3, CENTRE(1), RING(8, -1, -1), -1, WHITE},
    {"edge-grey", "black where a grey image is darker than its surroundings",
     3, CENTRE(2), RING(8, -1, -1), -0.5, WHITE},
    {"corner", "black pixels with at most three black neighbours",
     3, CENTRE(1), RING(4, -1, -1), -5, WHITE},
    {"hole-fill", "fills white that has no 4-connected path to the border",
     3, RING(3, 1, 0), CENTRE(4), -1, NUMBER, 1, WHITE},
    {"components", "one black pixel for each black run of a row, packed to the right",
     3, {0, 0, 0, 1, 2, -1, 0, 0, 0}, {0}, 0, IMAGE, WHITE},
    {"shadow-left", "black pixels cast a shadow to the left",
     3, {0, 0, 0, 0, 2, 2, 0, 0, 0}, CENTRE(2), 0, NUMBER, 1, WHITE},
    {"shadow-vertical", "a column with any black becomes all black",
     3, {0, 1, 0, 0, 2, 0, 0, 1, 0}, {0}, 2, IMAGE, WHITE},
    {"erode", "black where all nine pixels are",
     3, CENTRE(1), RING(1, 1, 1), -8, WHITE},
    {"dilate", "black where any of nine pixels is",
     3, CENTRE(1), RING(1, 1, 1), 8, WHITE},
    {"and", "black where the image and the state both are",
     3, CENTRE(2), CENTRE(1), -1, SECOND_IMAGE, WHITE},
    {"or", "black where the image or the state is",
     3, CENTRE(2), CENTRE(1), 1, SECOND_IMAGE, WHITE},
    {"not", "exchanges black and white",
     3, CENTRE(1), CENTRE(-2), 0, WHITE},
    {"difference", "black where the state is and the image is not",
     3, CENTRE(2), CENTRE(-1), -1, SECOND_IMAGE, WHITE},
    {"recall", "the 8-connected shapes that hold a marker, given as the state",
     3, RING(4, 0.5, 0.5), CENTRE(4), 2.5, SECOND_IMAGE, WHITE},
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
     3, RING(2, 1, 0), CENTRE(1), 4.5, IMAGE, WHITE},
    {"concavity-fill", "white with four or more black neighbours turns black, again and again",
     3, RING(2, 0.5, 0.5), CENTRE(2), 3.25, IMAGE, WHITE},
    {"threshold", "black where a grey image is darker than the middle; --bias -T moves that to T",
     3, CENTRE(2), {0}, 0, IMAGE, WHITE},
    {"diffuse", "blurs and keeps the mean; a longer --time blurs more",
     3, RING(0, 0.15, 0.1), {0}, 0, IMAGE, ZERO_FLUX, .time = 5},
    {"halftone", "black and white dots whose local mean follows a grey image",
     3, RING(1.03, -0.1, -0.07), RING(0.32, 0.1, 0.07), 0, IMAGE, WHITE},
    {"halftone5", "the same over a 5x5 neighbourhood",
     5, HALFTONE_5(1.05, -1), HALFTONE_5(0.81, 1), 0, IMAGE, WHITE},
    {"smooth", "smooths outlines by majority; the result depends on --step",
     3, RING(2, 1, 1), {0}, 0, IMAGE, WHITE},
    {"xor", "black where the image and the state differ",
     3, {0}, {0}, 0, SECOND_IMAGE, WHITE, .time = 1, .method = CENN_METHOD_DISCRETE,
     TERMS({ALONE(1), ON(INPUT, OUTPUT), F(LINES, -2, 1, 0, -1, 2, 1)})},
    {"median", "the median of nine grey pixels", RANK_FILTER(0)},
    {"grey-erode", "the lightest of nine grey pixels", RANK_FILTER(-4)},
    {"grey-dilate", "the darkest of nine grey pixels", RANK_FILTER(4)},
    {"global-min", "the lightest grey spreads over the whole image",
     3, CENTRE(1), {0}, 0, IMAGE, ZERO_FLUX,
     TERMS({AROUND(0.25), ON(OUTPUT, OUTPUT), F(LINES, -3, -3, 0, 0, 3, 0)})},
    {"global-max", "the darkest grey spreads over the whole image",
     3, CENTRE(1), {0}, 0, IMAGE, ZERO_FLUX, .step = 0.5,
     TERMS({AROUND(1), ON(OUTPUT, OUTPUT), F(LINES, -1, 0, 0, 0, 1, 0.125)})},
    {"gradient", "half of the mean difference from the neighbours, where 0 is mid-grey",
     3, {0}, {0}, 0, ZERO_FLUX,
     TERMS({AROUND(0.0625), ON(INPUT, INPUT), F(LINES, -3, 3, 0, 0, 3, 3)})},
    {"local-max", "black where no neighbour is darker",
     3, CENTRE(3), {0}, -7, WHITE,
     TERMS({AROUND(1), ON(INPUT, INPUT), F(STEPS, 0.01, 1, 2.5, -1)})},
    {"life", "two layers; Life's next generation is black in the first and white in the second",
     3, CENTRE(1), RING(0, -1, -1), -1, WHITE, SECOND_LAYER(-4, NUMBER),
     TERMS(LINK(1, 1, ALONE(1)), {WEIGHTS(-1, -1, -1), ON(INPUT, NONE), .to = 1})},
    {"delayed-cell", "lone cells that oscillate; under a delay below 1.209 they would come to rest",
     3, {0}, {0}, 0, NUMBER, 0.1, .time = 100, .step = 0.125,
     TERMS({ALONE(-2), ON(OUTPUT, NONE), .delay = 1.5})},
    {"turing", "two layers that grow stripes from any unevenness; a longer --time sharpens them",
     3, RING(1, 0.25, 0), {0}, 0, IMAGE, .boundary = {CENN_BOUNDARY_PERIODIC, 0},
     .time = 10, .step = 0.05, SECOND_LAYER(0, NUMBER),
     TERMS(LINK(1, 0, ALONE(-2)), LINK(0, 1, ALONE(2)), LINK(1, 1, WEIGHTS(-18, 4, 0)))},
    {"spiral", "two layers whose waves curl into spirals, with a period of about 15",
     3, RING(1.3, 0.1, 0), {0}, -0.3, IMAGE, ZERO_FLUX,
     .time = 100, .step = 0.1, SECOND_LAYER(0.3, IMAGE),
     TERMS(LINK(1, 0, ALONE(-1)), LINK(0, 1, ALONE(1)), LINK(1, 1, WEIGHTS(1.3, 0.1, 0)))},
    {"gray-scott", "two layers that react; a maze of stripes grows from black, in the second",
     GRAY_SCOTT},
};
// clang-format on

const char *cenn_template_builtin(size_t index)
{
    return index < sizeof builtins / sizeof *builtins ? builtins[index].name : NULL;
}

cenn_status cenn_create_builtin(size_t index, cenn_template **t, cenn_template_report *report)
{
    const Builtin *row = &builtins[index];
    cenn_template_layer layers[2] = {{row->bias, 1, row->initial, row->state}};
    if (row->second_layer)
        layers[1] = *row->second_layer;
    const cenn_template_spec spec = {
        .size = sizeof spec,
        .name = row->name,
        .description = row->description,
        .a = cenn_plane_f64(row->a, row->k, row->k, (ptrdiff_t)row->k),
        .b = cenn_plane_f64(row->b, row->k, row->k, (ptrdiff_t)row->k),
        .layers = layers,
        .layer_count = row->second_layer ? 2 : 1,
        .terms = row->terms,
        .products = row->products,
        .term_count = row->term_count,
        .boundary = row->boundary,
        .method = row->method,
        .time = row->time,
        .step = row->step,
    };
    return cenn_template_create(&spec, t, report);
}
