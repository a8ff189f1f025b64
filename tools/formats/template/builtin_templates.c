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
    return template_read(name_or_path);
}
