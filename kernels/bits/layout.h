/*
 * Planes of one bit a cell, where 1 is black, and the rules that are evaluated on them.
 *
 * Column j of a row is bit j % 64 of its word j / 64. A spare word follows each row, and spare rows
 * lie above and below, to hold the boundary:
 *
 *     ... west │ row 0 ........ east   west │ row 1 ........ east ...
 *
 * A plane is thus one string of bits in which each neighbour lies at a fixed distance, and a rule
 * has no edge cases.
 */
#ifndef CENN_KERNELS_BITS_LAYOUT_H
#define CENN_KERNELS_BITS_LAYOUT_H

#include <cenn/settle.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    RULE_BLOCK = 32, /* the words that a rule takes at once */
    MAX_RULE_TAPS = 64,
    MAX_RULE_NODES = 128,
    NODE_FALSE = 0,
    NODE_TRUE = 1,
    MAX_RANKED = 81 /* the values of an order statistic */
};

/* For the cells of word w, a tap reads the 64 bits that start at bit `shift` of words[w]. */
typedef struct {
    const uint64_t *words;
    int shift; /* from 0 to 63; words[w + 1] is read in any case */
    int end;   /* its nodes follow those of the tap before, and end here */
} RuleTap;

/* A node's value is that of one of two earlier nodes, as its tap's bit chooses. */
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

/* The rule for the cells of one word. */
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
