/*
 * Evaluates a rule on a block of words at a time. A tap's bits are loaded once and stay in
 * registers for all of its nodes, each of which costs one bitwise selection for each vector.
 */
#include "kernels/isa/words.h"

enum {
    VECTOR_WORDS = VECTOR_BYTES / 8,
    BLOCK_VECTORS = RULE_BLOCK / VECTOR_WORDS
};

INLINE WordVec load_words_at(const uint64_t *words)
{
    WordVec vector;
    memcpy(&vector, words, sizeof vector);
    return vector;
}

INLINE void load_tap(const RuleTap *tap, ptrdiff_t first, WordVec *bits)
{
    const uint64_t *words = tap->words + first;
    const int shift = tap->shift;
    UNROLL
    for (ptrdiff_t v = 0; v < BLOCK_VECTORS; v++)
        bits[v] = load_words_at(words + v * VECTOR_WORDS);
    if (!shift)
        return;
    UNROLL
    for (ptrdiff_t v = 0; v < BLOCK_VECTORS; v++)
        bits[v] = bits[v] >> shift | load_words_at(words + v * VECTOR_WORDS + 1) << (64 - shift);
}

void KERNEL(bit_rule)(const BitRule *rule, ptrdiff_t words, uint64_t *out)
{
    WordVec values[MAX_RULE_NODES][BLOCK_VECTORS];
    memset(values[NODE_FALSE], 0, sizeof *values);
    memset(values[NODE_TRUE], 0xff, sizeof *values);
    for (ptrdiff_t first = 0; first < words; first += RULE_BLOCK) {
        int n = NODE_TRUE + 1;
        for (const RuleTap *tap = rule->taps; tap < rule->taps + rule->tap_count; tap++) {
            WordVec bits[BLOCK_VECTORS];
            load_tap(tap, first, bits);
            for (const int end = tap->end; n < end; n++) {
                const WordVec *clear = values[rule->nodes[n].if_clear],
                              *set = values[rule->nodes[n].if_set];
                UNROLL
                for (int v = 0; v < BLOCK_VECTORS; v++)
                    values[n][v] = (set[v] & bits[v]) | (clear[v] & ~bits[v]);
            }
        }
        UNROLL
        for (ptrdiff_t v = 0; v < BLOCK_VECTORS; v++)
            memcpy(out + first + v * VECTOR_WORDS, &values[rule->root][v], sizeof(WordVec));
    }
}
