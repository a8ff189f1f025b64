/*
 * Bit planes, which hold one bit for each cell (1 is black), and the Boolean rules that are
 * evaluated on them.
 *
 * Column j of a row is bit j % 64 of the row's word j / 64. The boundary is stored around the
 * cells: in a spare word after each row, and in spare rows above and below the grid.
 *
 *     ... W │ cells of row 0 │ E ... W │ cells of row 1 │ E ...     W, E: the boundary to the
 *                            └─ spare ─┘                            west and to the east
 *
 * A plane is thus one long string of bits in which each neighbour lies at a fixed distance from its
 * cell, so a rule needs no special case for the edges.
 */
#ifndef CENN_KERNELS_BITS_LAYOUT_H
#define CENN_KERNELS_BITS_LAYOUT_H

#include <cenn/settle.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    RULE_BLOCK = 32, /* a rule is evaluated on this many words at a time */
    MAX_RULE_TAPS = 64,
    MAX_RULE_NODES = 128,
    NODE_FALSE = 0,
    NODE_TRUE = 1,
    MAX_RANKED = 81 /* the most values that an order statistic can rank */
};

/* For the cells of word w, a tap reads the 64 bits that start at bit `shift` of words[w]. */
typedef struct {
    const uint64_t *words;
    int shift; /* from 0 to 63; words[w + 1] is read in any case */
    int end;   /* the tap's nodes run from the previous tap's `end` up to this one */
} RuleTap;

/* A node takes the value of one of two earlier nodes. The bit that its tap reads says which. */
typedef struct {
    uint8_t if_clear, if_set;
} RuleNode;

/* A Boolean function as a decision diagram. The first two nodes are the constants. */
typedef struct {
    int tap_count, root;
    RuleTap taps[MAX_RULE_TAPS];
    RuleNode nodes[MAX_RULE_NODES];
} BitRule;

/* The least and the greatest magnitude in a picture. Both are 1 if it is black and white. */
typedef struct {
    double least, most;
} Magnitudes;

static inline uint64_t tap_bits(const RuleTap *tap, ptrdiff_t word)
{
    return tap->words[word] >> tap->shift | tap->words[word + 1] << 1 << (63 - tap->shift);
}

/* Evaluates the rule for the 64 cells of one word. */
static inline uint64_t rule_bits(const BitRule *rule, ptrdiff_t word)
{
    uint64_t values[MAX_RULE_NODES];
    values[NODE_FALSE] = 0;
    values[NODE_TRUE] = UINT64_MAX;
    int n = NODE_TRUE + 1;
    for (const RuleTap *tap = rule->taps; tap < rule->taps + rule->tap_count; tap++)
        for (const uint64_t bits = tap_bits(tap, word); n < tap->end; n++)
            values[n] =
                (values[rule->nodes[n].if_set] & bits) | (values[rule->nodes[n].if_clear] & ~bits);
    return values[rule->root]; /* NOLINT(clang-analyzer-core.uninitialized.UndefReturn): a node */
}

static inline bool holds_bytes(const cenn_picture *picture)
{
    return picture->type >= CENN_PIXEL_U8;
}

static inline uint8_t white_level(const cenn_picture *picture)
{
    return picture->type == CENN_PIXEL_BOOL ? 1 : 255;
}

static inline size_t pixel_bytes(cenn_pixel type)
{
    return type == CENN_PIXEL_F32 ? sizeof(float) : type == CENN_PIXEL_F64 ? sizeof(double) : 1;
}

static inline void *picture_row(const cenn_picture *picture, ptrdiff_t i)
{
    return (char *)picture->data + i * picture->stride * (ptrdiff_t)pixel_bytes(picture->type);
}

#endif
