/*
 * One-way waves. If A only attracts, and all the cells that are unstable at first have one colour,
 * then each cell that turns can only help others to turn the same way. The order does not matter,
 * so the cells turn in whichever is cheapest: a queue holds the words that have a neighbour which
 * has just turned, and the work follows the wave's path.
 *
 * The code below always sets bits. For a wave that turns cells white, the state is inverted first.
 */
#include "solvers/settle/bits.h"

#include <string.h>

enum {
    /* While more than one word in this many turns, a vector pass over all words beats the queue. */
    DENSE_SHARE = 24,
    SWEEP_SHARE = 4 /* the same for a flood, where a sweep over the words beats the queue */
};

/*
 * Tells which cells see a word's cells through one link. They are the word's bits, rotated. They
 * lie in the word `offset` further on, except for the bits that wrapped around, which belong to the
 * word west or east of that.
 */
typedef struct {
    ptrdiff_t offset;
    int rotation;
    bool ends_row; /* the next link has another offset */
    uint64_t west, east;
} Echo;

typedef struct {
    const Kernels *kernels;
    BitPlanes *planes;
    const SimpleNetwork *network;
    double margin;
    double colour; /* the colour that a set bit of the state stands for */
    BitRule rule;
    /* In a flood, one turned neighbour is enough for any cell that can turn at all. */
    bool floods, runs_east, runs_west;
    int echo_count;
    Echo echoes[MAX_RULE_TAPS];
} Wave;

/* B ⋆ u + z, with the sign that makes it positive towards the wave's colour. */
static BitSum drive_of(const Wave *wave)
{
    const SimpleNetwork *n = wave->network;
    BitSum sum = {.bias = wave->colour * n->bias};
    cenn_add_links(&sum, wave->planes, wave->planes->input, &n->b, wave->colour);
    return sum;
}

static bool compile_wave(Wave *wave)
{
    const SimpleNetwork *n = wave->network;
    BitSum sum = drive_of(wave);
    cenn_add_links(&sum, wave->planes, wave->planes->state, &n->a, 1);
    cenn_add_link(&sum, wave->planes, wave->planes->state, (Link){0, 0, n->centre - 1});
    return cenn_compile_rule(&wave->rule, &sum, wave->margin);
}

static void apply_rule(const Wave *wave, uint64_t *out)
{
    Boundaries boundaries = wave->network->boundaries;
    boundaries.ends.value *= wave->colour;
    boundaries.sides.value *= wave->colour;
    cenn_surround_bits(wave->planes, wave->planes->state, boundaries, wave->network->a.reach);
    wave->kernels->bit_rule(&wave->rule, wave->planes->words, out);
}

/* Marks the clear cells that would turn if their neighbours' sum were `pull`. */
static bool find_turning(const Wave *wave, double pull, uint64_t *out)
{
    const BitPlanes *planes = wave->planes;
    BitSum sum = drive_of(wave);
    sum.bias += pull - (wave->network->centre - 1);
    /* A weight that outweighs all the rest leaves out the cells that are already set. */
    const double veto = fabs(sum.bias) + wave->network->b.total + 1;
    sum.bias -= veto;
    cenn_add_link(&sum, planes, planes->state, (Link){0, 0, -veto});
    BitRule rule;
    if (!cenn_compile_rule(&rule, &sum, 0))
        return false;
    wave->kernels->bit_rule(&rule, planes->words, out);
    cenn_trim_bits(planes, out);
    return true;
}

/* Prepares the wave. It sets `open` to the cells that can still turn, which confine the wave. */
static bool survey(Wave *wave)
{
    const BitPlanes *planes = wave->planes;
    const Links *a = &wave->network->a;
    double weakest = INFINITY;
    for (const Link *link = a->links; link < a->links + a->count; link++) {
        weakest = fmin(weakest, link->weight);
        wave->runs_east |= link->down == 0 && link->east == -1;
        wave->runs_west |= link->down == 0 && link->east == 1;
        const uint64_t kept = link->east > 0 ? UINT64_MAX >> link->east : UINT64_MAX << -link->east;
        wave->echoes[wave->echo_count++] =
            (Echo){-link->down * planes->pitch, (int)(link->east + 64) % 64,
                   link + 1 == a->links + a->count || link[1].down != link->down,
                   link->east > 0 ? ~kept : 0, link->east < 0 ? ~kept : 0};
    }
    if (!find_turning(wave, a->total, planes->open) ||
        !find_turning(wave, 2 * weakest - a->total, planes->next))
        return false;
    wave->floods = !memcmp(planes->open, planes->next, (size_t)planes->words * sizeof(uint64_t));
    return true;
}

/* Runs a flood along a whole word: eastwards by an addition's carry, and westwards by doubling. */
static uint64_t flood_word(const Wave *wave, uint64_t turned, uint64_t open)
{
    if (wave->runs_east)
        turned |= ((open + turned) ^ open) & open;
    if (wave->runs_west) {
#pragma GCC unroll 6
        for (int by = 1; by < 64; by *= 2) {
            turned |= open & turned >> by;
            open &= open >> by;
        }
    }
    return turned;
}

/* A word is in the queue exactly as long as it has pending bits. */
typedef struct {
    const uint64_t *open;
    uint64_t *pending;
    uint32_t *ring;
    size_t mask, head, tail;
} Queue;

/*
 * Queues cells to be looked at. It has no branch, which a noisy picture would make unpredictable.
 */
static inline void alert(Queue *queue, ptrdiff_t word, uint64_t cells)
{
    const uint64_t before = queue->pending[word], after = before | (cells & queue->open[word]);
    queue->pending[word] = after;
    queue->ring[queue->tail & queue->mask] = (uint32_t)word;
    queue->tail += (size_t)(before == 0) & (size_t)(after != 0);
}

/* The links of a row are taken together, as an alert costs far more than a rotation. */
static inline void alert_neighbours(const Wave *wave, Queue *queue, ptrdiff_t word, uint64_t turned)
{
    uint64_t west = 0, middle = 0, east = 0;
    for (const Echo *echo = wave->echoes; echo < wave->echoes + wave->echo_count; echo++) {
        const uint64_t cells = turned >> echo->rotation | turned << (-echo->rotation & 63);
        west |= cells & echo->west;
        east |= cells & echo->east;
        middle |= cells & ~(echo->west | echo->east);
        if (!echo->ends_row)
            continue;
        alert(queue, word + echo->offset, middle);
        if (west | east) {
            alert(queue, word + echo->offset - 1, west);
            alert(queue, word + echo->offset + 1, east);
        }
        west = middle = east = 0;
    }
}

static inline void visit(const Wave *wave, Queue *queue, ptrdiff_t word)
{
    const BitPlanes *planes = wave->planes;
    const uint64_t alerted = queue->pending[word];
    const uint64_t turned = wave->floods ? flood_word(wave, alerted, queue->open[word])
                                         : alerted & rule_bits(&wave->rule, word);
    queue->pending[word] = 0;
    if (!turned)
        return;
    planes->state[word] |= turned;
    planes->open[word] &= ~turned;
    alert_neighbours(wave, queue, word, turned);
}

static Queue empty_queue(const BitPlanes *planes)
{
    return (Queue){planes->open, planes->pending, planes->queue, planes->queue_size - 1, 0, 0};
}

/*
 * Visits the pending words from top to bottom, and back. Many fronts then cross a word in one
 * visit, where the queue would need a visit for each. Returns the number of visits.
 */
static size_t sweep(const Wave *wave)
{
    const ptrdiff_t words = wave->planes->words;
    Queue unread = empty_queue(wave->planes);
    size_t visits = 0;
    for (ptrdiff_t n = 0; n < 2 * words; n++) {
        const ptrdiff_t word = n < words ? n : 2 * words - 1 - n;
        if (unread.pending[word]) {
            visit(wave, &unread, word);
            visits++;
        }
    }
    return visits;
}

static void drain(const Wave *wave)
{
    Queue queue = empty_queue(wave->planes);
    for (ptrdiff_t w = 0; w < wave->planes->words; w++) {
        queue.ring[queue.tail] = (uint32_t)w;
        queue.tail += queue.pending[w] != 0;
    }
    while (queue.head != queue.tail)
        visit(wave, &queue, queue.ring[queue.head++ & queue.mask]);
}

/* Makes the unstable cells pending, and returns how many words have some. */
static size_t find_unstable(const Wave *wave)
{
    const BitPlanes planes = *wave->planes;
    size_t count = 0;
    apply_rule(wave, planes.pending);
    for (ptrdiff_t w = 0; w < planes.words; w++) {
        planes.pending[w] &= planes.open[w];
        count += planes.pending[w] != 0;
    }
    return count;
}

static void turn_all_pending(BitPlanes planes)
{
    for (ptrdiff_t w = 0; w < planes.words; w++) {
        planes.state[w] |= planes.pending[w];
        planes.open[w] &= ~planes.pending[w];
    }
}

/* The queue does not follow a wave across a zero-flux or periodic boundary; the next pass does. */
static void spread(const Wave *wave)
{
    const Boundaries *boundaries = &wave->network->boundaries;
    const bool walled = boundaries->ends.kind == CENN_BOUNDARY_FIXED &&
                        boundaries->sides.kind == CENN_BOUNDARY_FIXED;
    for (size_t count; (count = find_unstable(wave)) > 0;) {
        if (!wave->floods && count * DENSE_SHARE > (size_t)wave->planes->words) {
            turn_all_pending(*wave->planes);
            continue;
        }
        while (wave->floods && sweep(wave) * SWEEP_SHARE > (size_t)wave->planes->words)
            continue;
        drain(wave);
        if (walled)
            return;
    }
}

static void invert_state(BitPlanes planes)
{
    for (ptrdiff_t w = 0; w < planes.words; w++)
        planes.state[w] = ~planes.state[w];
}

bool cenn_run_wave(const Kernels *kernels, BitPlanes *planes, const SimpleNetwork *network,
                   double margin)
{
    Wave wave = {kernels, planes, network, margin, .colour = 1};
    if (!compile_wave(&wave))
        return false;
    apply_rule(&wave, planes->next);
    cenn_trim_bits(planes, planes->state);
    cenn_trim_bits(planes, planes->next);
    uint64_t blacken = 0, whiten = 0;
    for (ptrdiff_t w = 0; w < planes->words; w++) {
        blacken |= planes->next[w] & ~planes->state[w];
        whiten |= planes->state[w] & ~planes->next[w];
    }
    if (!blacken == !whiten)
        return !blacken;
    if (whiten) {
        wave.colour = -1;
        invert_state(*planes);
    }
    if ((whiten && !compile_wave(&wave)) || !survey(&wave))
        return false;
    spread(&wave);
    if (whiten)
        invert_state(*planes);
    return true;
}
