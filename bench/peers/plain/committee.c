#include "bench/peers/plain/committee.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "solvers/random.h"

enum {
    N = PLAIN_INPUTS,
    K = PLAIN_MAX_HIDDEN,
    P = PLAIN_MAX_PATTERNS,
    R = PLAIN_MAX_BATCH,
    REFRESH_STEPS = 1024
};

typedef struct {
    unsigned constraints;
    double cost, factors[R], shifts[R];
} Unit;

/* A pattern's place in the search. */
typedef struct {
    int depth, tried, order[K];
    double cost, least_rises[K];
    bool solved[K];
    Unit candidates[K];
} Level;

static const cenn_committee_options *settings;
static float x[P][N], columns[N][P], gram[P][P], weights[K][N], fields[K][P];
static int hidden_count, batch_size, chosen[R];
static double best_cost, batch_gram[R][R], shortfalls[K][R], best[K][R];
static const Unit *units[K];

static void adatron(Unit *unit, const double *shortfall, int newest, double limit)
{
    for (int sweep = 0; sweep < settings->max_sweeps; sweep++) {
        double largest = 0;
        for (int b = newest; b >= 0; b--) {
            const double gap = shortfall[b] - unit->shifts[b], step = fmax(gap, -unit->factors[b]);
            if (!(unit->constraints >> b & 1) || step == 0)
                continue;
            unit->factors[b] += step;
            unit->cost += step * (2 * gap - step);
            for (int c = 0; c < R; c++)
                unit->shifts[c] += step * batch_gram[b][c];
            largest = sweep > 0 || b < newest ? fmax(largest, fabs(step)) : largest;
        }
        if (unit->cost >= limit || largest <= settings->tolerance)
            return;
    }
}

static void search(int depth, double cost);

/* Picks `left` more units for the majority, each solved only once it is needed. */
static void pick(Level *level, int from, int left, double cost)
{
    if (left == 0 || cost >= best_cost) {
        level->tried++;
        if (cost < best_cost)
            search(level->depth + 1, cost);
        return;
    }
    for (; from + left <= hidden_count; from++) {
        double bound = cost;
        for (int place = from; place < from + left; place++)
            bound += level->least_rises[level->order[place]];
        if (bound >= best_cost || level->tried >= settings->width)
            return;
        const int i = level->order[from];
        const Unit *before = units[i];
        Unit *after = &level->candidates[i];
        if (!level->solved[i]) {
            *after = *before;
            after->constraints |= 1U << level->depth;
            if (level->least_rises[i] > 0)
                adatron(after, shortfalls[i], level->depth, best_cost - level->cost + before->cost);
            level->solved[i] = true;
        }
        units[i] = after;
        pick(level, from + 1, left - 1, cost + after->cost - before->cost);
        units[i] = before;
    }
}

static void search(int depth, double cost)
{
    if (depth == batch_size) {
        best_cost = cost;
        for (int i = 0; i < hidden_count; i++)
            memcpy(best[i], units[i]->factors, sizeof best[i]);
        return;
    }
    static Level levels[R];
    Level *level = &levels[depth];
    level->depth = depth, level->tried = 0, level->cost = cost;
    for (int i = 0; i < hidden_count; i++) {
        const double gap = fmax(0, shortfalls[i][depth] - units[i]->shifts[depth]);
        level->least_rises[i] = gap * gap;
        level->solved[i] = false;
        int place = i;
        for (; place > 0 && level->least_rises[level->order[place - 1]] > gap * gap; place--)
            level->order[place] = level->order[place - 1];
        level->order[place] = i;
    }
    pick(level, 0, hidden_count / 2 + 1, cost);
}

static void move(int unit, int pattern, float factor, int count)
{
    for (int j = 0; j < N; j++)
        weights[unit][j] += factor * x[pattern][j];
    for (int p = 0; p < count; p++)
        fields[unit][p] += factor * gram[pattern][p];
}

static void madatron(int count)
{
    static const Unit none;
    for (int b = 0; b < batch_size; b++) {
        for (int c = 0; c < batch_size; c++)
            batch_gram[b][c] = gram[chosen[b]][chosen[c]];
        for (int i = 0; i < hidden_count; i++) {
            const double h = fields[i][chosen[b]];
            shortfalls[i][b] = 0 < h && h <= 1 ? 0 : 1 - h;
            units[i] = &none;
        }
    }
    best_cost = 1e300;
    search(0, 0);
    for (int i = 0; i < hidden_count; i++)
        for (int b = 0; b < batch_size; b++)
            if (best[i][b] != 0)
                move(i, chosen[b], (float)best[i][b], count);
}

static void madaline(int count)
{
    for (;;) {
        int votes = 0, nearest = 0;
        float least = 1e30F;
        for (int i = 0; i < hidden_count; i++) {
            const float h = fields[i][chosen[0]];
            votes += h > 0;
            nearest = h <= 0 && -h < least ? i : nearest;
            least = h <= 0 ? fminf(least, -h) : least;
        }
        if (2 * votes > hidden_count)
            return;
        move(nearest, chosen[0], 1 + least, count);
    }
}

static float dot(const float *a, const float *b)
{
    float sum = 0;
    for (int j = 0; j < N; j++)
        sum += a[j] * b[j];
    return sum;
}

static void project(const float *vector, float *out, int count)
{
    memset(out, 0, (size_t)count * sizeof *out);
    for (int j = 0; j < N; j++)
        for (int p = 0; p < count; p++)
            out[p] += vector[j] * columns[j][p];
}

static void prepare(const float *patterns, const int *labels, int count, Random *random)
{
    for (int p = 0; p < count; p++, patterns += N) {
        const float scale = (float)labels[p] / sqrtf(dot(patterns, patterns));
        for (int j = 0; j < N; j++)
            columns[j][p] = x[p][j] = scale * patterns[j];
    }
    for (int p = 0; p < count; p++)
        project(x[p], gram[p], count);
    for (int i = 0; i < hidden_count; i++)
        for (int j = 0; j < N; j++)
            weights[i][j] = (float)(0.1 * random_signed(random));
}

static int list_wrong(int count, int *wrong)
{
    int votes[P] = {0}, found = 0;
    for (int i = 0; i < hidden_count; i++)
        for (int p = 0; p < count; p++)
            votes[p] += fields[i][p] > 0;
    for (int p = 0; p < count; p++) {
        wrong[found] = p;
        found += 2 * votes[p] < hidden_count;
    }
    return found;
}

void plain_committee(const cenn_committee_options *options, const float *patterns,
                     const int *labels, int count, int hidden, float *best_weights)
{
    Random random = random_stream(options->seed, 0, 0);
    settings = options;
    hidden_count = hidden;
    prepare(patterns, labels, count, &random);
    int wrong[P], fewest = P;
    for (uint64_t step = 0;; step++) {
        for (int i = 0; i < hidden && step % REFRESH_STEPS == 0; i++)
            project(weights[i], fields[i], count);
        int left = list_wrong(count, wrong);
        if (left < fewest) {
            fewest = left;
            memcpy(best_weights, weights, (size_t)hidden * sizeof *weights);
        }
        if (left == 0 || step == options->max_steps)
            return;
        for (batch_size = 0; batch_size < options->batch && left > 0; batch_size++) {
            const size_t place = random_below(&random, (size_t)left--);
            chosen[batch_size] = wrong[place];
            memmove(wrong + place, wrong + place + 1, ((size_t)left - place) * sizeof *wrong);
        }
        (options->rule == CENN_RULE_MADALINE ? madaline : madatron)(count);
    }
}
