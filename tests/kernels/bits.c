/* Each call is followed by its oracle. */
#include "tests/kernels/bits.h"

#include <string.h>

#include "solvers/random.h"
#include "tests/kernels/oracle.h"
#include "tests/support/test.h"

#define PLANE(role) (&s->planes[role])

static int white_of(const Scenario *s)
{
    return s->choices[1] ? 1 : 255;
}

/* Y as levels: black and white, or with greys. */
static int level_at(const Scenario *s, ptrdiff_t i, ptrdiff_t j)
{
    const double cell = get_cell(PLANE(Y), i, j);
    if (s->choices[1] || s->choices[2])
        return cell > 0 ? 0 : white_of(s);
    return (int)(fabs(cell) * 1000) % 256;
}

/* Makes a picture of Y's levels. Its rows have a gap of one byte, which must stay as it is. */
static cenn_picture create_levels(const Scenario *s)
{
    const size_t rows = PLANE(Y)->rows, cols = PLANE(Y)->cols, size = rows * (cols + 1) - 1;
    uint8_t *data = malloc(size);
    REQUIRE(data, "out of memory");
    memset(data, 77, size);
    EACH_CELL (PLANE(Y), i, j)
        data[i * (ptrdiff_t)(cols + 1) + j] = (uint8_t)level_at(s, i, j);
    return (cenn_picture){data, s->choices[1] ? CENN_PIXEL_BOOL : CENN_PIXEL_U8, rows, cols,
                          (ptrdiff_t)cols + 1};
}

static void deliver_levels(const Scenario *s, const cenn_picture *levels)
{
    EACH_CELL (PLANE(OUT), i, j) {
        const uint8_t *row = picture_row(levels, i);
        set_cell(PLANE(OUT), i, j, row[j]);
        assert_true(i == 0 || row[-1] == 77);
    }
    free(levels->data);
}

static ptrdiff_t pitch_of(const Scenario *s)
{
    return (ptrdiff_t)(PLANE(Y)->cols + 63) / 64 + 1;
}

/* Makes a bit plane in which all bits are set. */
static uint64_t *create_bits(const Scenario *s)
{
    const size_t size = PLANE(Y)->rows * (size_t)pitch_of(s) * sizeof(uint64_t);
    uint64_t *bits = malloc(size);
    REQUIRE(bits, "out of memory");
    return memset(bits, 0xff, size);
}

void run_to_bits(const Kernels *k, Scenario *s)
{
    const cenn_picture levels = create_levels(s), cells = cenn_picture_of(*PLANE(Y));
    const ptrdiff_t pitch = pitch_of(s);
    uint64_t *bits = create_bits(s);
    const Magnitudes seen = k->to_bits(s->choices[0] ? &levels : &cells, bits, pitch);
    s->result = seen.most - 2 * seen.least;
    EACH_CELL (PLANE(OUT), i, j) {
        const uint64_t *row = bits + i * pitch;
        set_cell(PLANE(OUT), i, j, (double)(row[j / 64] >> j % 64 & 1));
        if (j == 0)
            assert_true(row[pitch - 2] >> (cells.cols - 1) % 64 <= 1 && !~row[pitch - 1]);
    }
    free(bits);
    free(levels.data);
}

void oracle_to_bits(Scenario *s)
{
    double least = INFINITY, most = s->choices[0];
    EACH_CELL (PLANE(OUT), i, j) {
        const double cell =
            s->choices[0] ? 1 - 2.0 * level_at(s, i, j) / white_of(s) : get_cell(PLANE(Y), i, j);
        set_cell(PLANE(OUT), i, j, cell > 0);
        least = fmin(least, s->choices[0] ? floor(fabs(cell)) : fabs(cell));
        most = fmax(most, fabs(cell));
    }
    s->result = most - 2 * least;
}

void run_from_bits(const Kernels *k, Scenario *s)
{
    const cenn_picture levels = create_levels(s), cells = cenn_picture_of(*PLANE(OUT));
    uint64_t *bits = create_bits(s);
    EACH_CELL (PLANE(U), i, j)
        bits[i * pitch_of(s) + j / 64] ^= (uint64_t)(get_cell(PLANE(U), i, j) <= 0) << j % 64;
    k->from_bits(bits, pitch_of(s), s->choices[0] ? &levels : &cells);
    free(bits);
    if (s->choices[0])
        deliver_levels(s, &levels);
    else
        free(levels.data);
}

void oracle_from_bits(Scenario *s)
{
    const double black = s->choices[0] ? 0 : 1, white = s->choices[0] ? white_of(s) : -1;
    EACH_CELL (PLANE(OUT), i, j)
        set_cell(PLANE(OUT), i, j, get_cell(PLANE(U), i, j) > 0 ? black : white);
}

enum {
    RULE_WORDS = 3 * RULE_BLOCK,
    SOURCE_WORDS = RULE_WORDS + 8
};

static BitRule draw_rule(const Scenario *s, uint64_t *source)
{
    Random random = random_stream(s->variety, 0, 0);
    for (int w = 0; w < SOURCE_WORDS; w++)
        source[w] = random_bits(&random);
    BitRule rule = {.tap_count = (int)random_below(&random, 12), .root = NODE_TRUE};
    for (int t = 0; t < rule.tap_count; t++) {
        const size_t earlier = (size_t)rule.root + 1;
        for (size_t count = 1 + random_below(&random, 10); count > 0; count--)
            rule.nodes[++rule.root] =
                (RuleNode){(uint8_t)random_below(&random, earlier), (uint8_t)(earlier - 1)};
        rule.taps[t].words = source + random_below(&random, 8);
        rule.taps[t].shift = t % 3 ? (int)random_below(&random, 64) : 0;
        rule.taps[t].end = rule.root + 1;
    }
    return rule;
}

/* The result is a hash of the words, which a double holds exactly. */
static void deliver_words(Scenario *s, const uint64_t *words)
{
    uint64_t hash = 0;
    for (int w = 0; w < RULE_WORDS; w++)
        hash = (hash ^ hash >> 29 ^ words[w]) * 0x9e3779b97f4a7c15;
    s->result = (double)(hash >> 12);
}

void run_bit_rule(const Kernels *k, Scenario *s)
{
    uint64_t source[SOURCE_WORDS], out[RULE_WORDS];
    const BitRule rule = draw_rule(s, source);
    k->bit_rule(&rule, RULE_WORDS, out);
    deliver_words(s, out);
}

/* Walks down from the root, one cell at a time. */
void oracle_bit_rule(Scenario *s)
{
    uint64_t source[SOURCE_WORDS], out[RULE_WORDS] = {0};
    const BitRule rule = draw_rule(s, source);
    for (int cell = 0; cell < 64 * RULE_WORDS; cell++) {
        int node = rule.root;
        while (node > NODE_TRUE) {
            const RuleTap *tap = rule.taps;
            while (tap->end <= node)
                tap++;
            const int bit = cell + tap->shift;
            node = tap->words[bit / 64] >> bit % 64 & 1 ? rule.nodes[node].if_set
                                                        : rule.nodes[node].if_clear;
        }
        out[cell / 64] |= (uint64_t)node << cell % 64;
    }
    deliver_words(s, out);
}

void run_from_levels(const Kernels *k, Scenario *s)
{
    const cenn_picture levels = create_levels(s);
    k->from_levels(&levels, PLANE(OUT));
    free(levels.data);
}

void oracle_from_levels(Scenario *s)
{
    EACH_CELL (PLANE(OUT), i, j)
        set_cell(PLANE(OUT), i, j, 1 - 2.0 * level_at(s, i, j) / white_of(s));
}

/* U gets cells that lie up to 0.4 of a level from those of Y. */
void run_to_levels(const Kernels *k, Scenario *s)
{
    const cenn_picture levels = create_levels(s);
    oracle_to_levels(s);
    EACH_CELL (PLANE(Y), i, j)
        ((uint8_t *)picture_row(&levels, i))[j] = 99;
    k->to_levels(PLANE(U), &levels);
    deliver_levels(s, &levels);
}

void oracle_to_levels(Scenario *s)
{
    EACH_CELL (PLANE(OUT), i, j) {
        const double level = level_at(s, i, j) + 0.4 * (double)((i + j) % 3 - 1);
        set_cell(PLANE(U), i, j, fmax(-1, fmin(1 - 2 * level / white_of(s), 1)));
        set_cell(PLANE(OUT), i, j, level_at(s, i, j));
    }
}

static int ranked_count(const Scenario *s)
{
    return s->choices[0] ? 9 : 1 + (int)(s->variety % MAX_RANKED);
}

static int rank_of(const Scenario *s)
{
    return (int)(s->variety / MAX_RANKED % (size_t)ranked_count(s));
}

void run_order_statistic(const Kernels *k, Scenario *s)
{
    const cenn_picture y = cenn_picture_of(*PLANE(Y));
    const cenn_plane out = corner_of(s, OUT, 1, y.cols);
    const void *rows[MAX_RANKED];
    for (int r = 0; r < ranked_count(s); r++)
        rows[r] = picture_row(&y, r % (ptrdiff_t)y.rows);
    k->order_statistic(rows, ranked_count(s), rank_of(s), &out);
}

/* The greatest value that has no more than `rank` below it. */
void oracle_order_statistic(Scenario *s)
{
    const ptrdiff_t rows = (ptrdiff_t)PLANE(Y)->rows;
    for (ptrdiff_t j = 0; j < (ptrdiff_t)PLANE(Y)->cols; j++) {
        double best = -INFINITY;
        for (int r = 0; r < ranked_count(s); r++) {
            const double value = get_cell(PLANE(Y), r % rows, j);
            int below = 0;
            for (int other = 0; other < ranked_count(s); other++)
                below += get_cell(PLANE(Y), other % rows, j) < value;
            best = below <= rank_of(s) ? fmax(best, value) : best;
        }
        set_cell(PLANE(OUT), 0, j, best);
    }
}
