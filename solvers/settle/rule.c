/*
 * Compiles a weighted sum of bits into a decision diagram.
 *
 * Once the first terms are known, the remaining question is whether the other terms add up to more
 * than some t. All t between two sums that those terms can make ask the same question, and so share
 * a node. With equal weights there is therefore one node for each count. The root's own range of t
 * shows how near the sum can come to 0.
 */
#include <math.h>

#include "solvers/settle/bits.h"

enum {
    MAX_QUESTIONS = 4 * MAX_RULE_NODES
};

/* Whether the terms from `level` on exceed t, for any t in [low, high). */
typedef struct {
    int level, node;
    double low, high;
} Question;

typedef struct {
    BitSum sum;                     /* the heaviest terms first, which keeps the diagram small */
    double rest[MAX_RULE_TAPS + 1]; /* Σ |weight| from each level on */
    int question_count, node_count;
    bool full;
    Question questions[MAX_QUESTIONS];
    RuleNode nodes[MAX_RULE_NODES];
    int levels[MAX_RULE_NODES];
} Diagram;

void cenn_add_link(BitSum *sum, const BitPlanes *planes, const uint64_t *bits, Link link)
{
    const RuleTap tap = {bits + link.down * planes->pitch - (link.east < 0),
                         (int)(link.east + 64) % 64, 0};
    for (int t = 0; t < sum->count && t < MAX_RULE_TAPS; t++) {
        if (sum->terms[t].tap.words == tap.words && sum->terms[t].tap.shift == tap.shift) {
            sum->terms[t].weight += link.weight;
            return;
        }
    }
    if (sum->count < MAX_RULE_TAPS) {
        sum->terms[sum->count].tap = tap;
        sum->terms[sum->count].weight = link.weight;
    }
    sum->count++;
}

void cenn_add_links(BitSum *sum, const BitPlanes *planes, const uint64_t *bits, const Links *links,
                    double factor)
{
    for (const Link *link = links->links; link < links->links + links->count; link++)
        cenn_add_link(sum, planes, bits, (Link){link->down, link->east, factor * link->weight});
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than there are terms */
static Question ask(Diagram *b, int level, double t)
{
    if (b->full || t >= b->rest[level])
        return (Question){level, NODE_FALSE, b->rest[level], INFINITY};
    if (t < -b->rest[level])
        return (Question){level, NODE_TRUE, -INFINITY, -b->rest[level]};
    for (const Question *q = b->questions; q < b->questions + b->question_count; q++)
        if (q->level == level && q->low <= t && t < q->high)
            return *q;
    const double weight = b->sum.terms[level].weight;
    const Question clear = ask(b, level + 1, t + weight), set = ask(b, level + 1, t - weight);
    Question question = {level, set.node, fmax(clear.low - weight, set.low + weight),
                         fmin(clear.high - weight, set.high + weight)};
    b->full |= b->node_count == MAX_RULE_NODES || b->question_count == MAX_QUESTIONS;
    if (b->full)
        return question;
    if (clear.node != set.node) {
        question.node = b->node_count++;
        b->nodes[question.node] = (RuleNode){(uint8_t)clear.node, (uint8_t)set.node};
        b->levels[question.node] = level;
    }
    return b->questions[b->question_count++] = question;
}

static void sort_terms(BitSum *sorted, const BitSum *sum)
{
    sorted->count = sum->count;
    for (int t = 0; t < sum->count; t++) {
        int place = t;
        for (; place > 0 && fabs(sorted->terms[place - 1].weight) < fabs(sum->terms[t].weight);
             place--)
            sorted->terms[place] = sorted->terms[place - 1];
        sorted->terms[place] = sum->terms[t];
    }
}

/* The kernels need each tap's nodes to lie together, after the nodes that they choose between. */
static void write_rule(BitRule *rule, const Diagram *b, int root)
{
    uint8_t places[MAX_RULE_NODES] = {NODE_FALSE, NODE_TRUE};
    int end = NODE_TRUE + 1;
    rule->tap_count = 0;
    for (int level = b->sum.count - 1; level >= 0; level--) {
        const int begin = end;
        for (int n = NODE_TRUE + 1; n < b->node_count; n++) {
            if (b->levels[n] == level) {
                rule->nodes[end] =
                    (RuleNode){places[b->nodes[n].if_clear], places[b->nodes[n].if_set]};
                places[n] = (uint8_t)end++;
            }
        }
        const RuleTap tap = b->sum.terms[level].tap;
        if (end > begin)
            rule->taps[rule->tap_count++] = (RuleTap){tap.words, tap.shift, end};
    }
    rule->root = places[root];
}

bool cenn_compile_rule(BitRule *rule, const BitSum *sum, double margin)
{
    if (sum->count > MAX_RULE_TAPS)
        return false;
    Diagram b = {.node_count = NODE_TRUE + 1};
    sort_terms(&b.sum, sum);
    for (int level = sum->count - 1; level >= 0; level--)
        b.rest[level] = b.rest[level + 1] + fabs(b.sum.terms[level].weight);
    const Question root = ask(&b, 0, -sum->bias);
    if (b.full || root.low > -sum->bias - margin || root.high < -sum->bias + margin)
        return false;
    write_rule(rule, &b, root.node);
    return true;
}
