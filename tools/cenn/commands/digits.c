/* Synthetic digits: pen strokes, bent and slanted at random. They stand in for real data. */
#include <math.h>
#include <stdio.h>

#include "tools/cenn/commands.h"
#include "tools/cenn/options/options.h"
#include "tools/formats/error.h"
#include "tools/formats/output.h"
#include "tools/models/random.h"

enum {
    SIDE = 16,
    MAX_POINTS = 16
};

/* The pen's path through a 10 × 10 box: pairs of digits, x then y, with y downwards. */
static const char *const strokes[10] = {
    "50 22 15 27 59 77 85 72 50", "31 50 59",          "22 40 60 72 64 28 29 89",
    "21 50 71 73 44 76 78 59 28", "50 16 86 66 62 69", "80 30 24 54 76 78 49 28",
    "60 33 26 38 59 77 65 45 26", "10 80 64 49",       "50 31 33 66 78 59 28 36 63 71 50",
    "73 45 23 31 50 71 74 59",
};

typedef struct {
    double x, y;
} PenPoint;

/* Returns a uniform random number in [−1, 1). */
static double draw_signed(uint64_t *random)
{
    return (double)(draw_bits(random) >> 11) * 0x1p-52 - 1;
}

static int draw_path(int digit, uint64_t *random, PenPoint path[MAX_POINTS])
{
    const double width = 1.3 + 0.25 * draw_signed(random);
    const double height = 1.4 + 0.1 * draw_signed(random);
    const double slant = 0.3 * draw_signed(random);
    const double centre = (SIDE - 1) / 2.0 + 0.7 * draw_signed(random);
    int count = 0;
    for (const char *pair = strokes[digit]; pair; pair = pair[2] ? pair + 3 : NULL) {
        const double x = pair[0] - '0' - 4.5 + 0.8 * draw_signed(random);
        const double y = pair[1] - '0' - 4.5 + 0.6 * draw_signed(random);
        path[count++] = (PenPoint){centre + width * x + slant * y, (SIDE - 1) / 2.0 + height * y};
    }
    return count;
}

static double distance_to_segment(PenPoint p, PenPoint a, PenPoint b)
{
    const double dx = b.x - a.x, dy = b.y - a.y;
    const double along = ((p.x - a.x) * dx + (p.y - a.y) * dy) / (dx * dx + dy * dy + 1e-9);
    const double t = fmin(fmax(along, 0), 1), x = a.x + t * dx - p.x, y = a.y + t * dy - p.y;
    return sqrt(x * x + y * y);
}

static void print_digit(const Output *output, int digit, uint64_t *random)
{
    PenPoint path[MAX_POINTS];
    const int points = draw_path(digit, random, path);
    const double pen = 1.3 + 0.35 * draw_signed(random);
    char line[2 + SIDE * SIDE * sizeof " -1.23e-16"];
    size_t length = (size_t)snprintf(line, sizeof line, "%d", digit);
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            double distance = SIDE;
            for (int p = 1; p < points; p++)
                distance =
                    fmin(distance, distance_to_segment((PenPoint){x, y}, path[p - 1], path[p]));
            length += (size_t)snprintf(line + length, sizeof line - length, " %.3g",
                                       2 * fmin(fmax(pen - distance, 0), 1) - 1);
        }
    }
    line[length] = '\n';
    output_append(output, line, length + 1);
}

void command_digits(int argc, char **argv)
{
    static const Usage usage = {
        "digits",
        "",
        0,
        0,
        "Draws synthetic 16x16 digits in the USPS text format. They are much easier than\n"
        "handwriting, so an accuracy on them says little about real data.",
        "cenn digits --count 2000 --seed 1 -o synthetic.txt"};
    const char *output = "-";
    int count = 1000;
    uint64_t seed = 1;
    const Option options[] = {
        {"output", "FILE", "the file to write", .text = &output, .letter = 'o'},
        {"count", "N", "the number of digits", .integer = &count, .low = 1, .high = 1e6},
        seed_option(&seed),
        {0},
    };
    parse_options(argc, argv, &usage, options);

    Output file;
    output_open(&file, output, or_exit);
    for (int i = 0; i < count; i++) {
        uint64_t random = mixed_seed(seed, (uint64_t)i, 0);
        print_digit(&file, i % 10, &random);
    }
    output_close(&file);
}
