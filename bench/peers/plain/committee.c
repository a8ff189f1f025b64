#include "bench/peers/plain/committee.h"

#include <math.h>
#include <string.h>

#include "solvers/random.h"

enum {
    N = PLAIN_INPUTS,
    K = PLAIN_MAX_HIDDEN,
    P = PLAIN_MAX_PATTERNS,
    R = PLAIN_MAX_BATCH,
    WIDTH = 10
};

typedef struct {
    unsigned constraints;
    float cost, factors[R];
} Unit;

static float x[P][N], gram[P][P], weights[K][N], fields[K][P], best_cost;
static int hidden_count, batch_size, chosen[R];
static Unit best[K];

static void adatron(Unit *unit, const float *field)
{
    float largest = 1;
    for (int sweep = 0; sweep < 1000 && largest > 0.01F; sweep++) {
        largest = 0;
        for (int b = 0; b < batch_size; b++) {
            if (!(unit->constraints >> b & 1))
                continue;
            const float h = field[chosen[b]];
            float gap = 0 < h && h <= 1 ? 0 : 1 - h;
            for (int c = 0; c < batch_size; c++)
                gap -= unit->factors[c] * gram[chosen[b]][chosen[c]];
            const float step = fmaxf(gap, -unit->factors[b]);
            unit->factors[b] += step;
            unit->cost += step * (2 * gap - step);
            largest = fmaxf(largest, fabsf(step));
        }
    }
}

/* Each unit's problem is solved once a node, and the primes are tried cheapest first. */
static void search(const Unit units[K], int depth, float cost)
{
    if (depth == batch_size) {
        best_cost = cost;
        memcpy(best, units, sizeof best);
        return;
    }
    Unit solved[K], next[K];
    float costs[1 << K];
    int primes[1 << K], count = 0;
    for (int i = 0; i < hidden_count; i++) {
        solved[i] = units[i];
        solved[i].constraints |= 1U << depth;
        adatron(&solved[i], fields[i]);
    }
    for (int prime = 0; prime < 1 << hidden_count; prime++) {
        if (__builtin_popcount((unsigned)prime) != hidden_count / 2 + 1)
            continue;
        costs[count] = 0;
        for (int i = 0; i < hidden_count; i++)
            costs[count] += (prime >> i & 1 ? solved : units)[i].cost;
        primes[count++] = prime;
    }
    for (int tried = 0; tried < WIDTH && tried < count; tried++) {
        int cheapest = 0;
        for (int p = 1; p < count; p++)
            cheapest = costs[p] < costs[cheapest] ? p : cheapest;
        if (costs[cheapest] >= best_cost)
            return;
        for (int i = 0; i < hidden_count; i++)
            next[i] = (primes[cheapest] >> i & 1 ? solved : units)[i];
        search(next, depth + 1, costs[cheapest]);
        costs[cheapest] = 1e30F;
    }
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
    best_cost = 1e29F;
    search((Unit[K]){{0}}, 0, 0);
    for (int i = 0; i < hidden_count; i++)
        for (int b = 0; b < batch_size; b++)
            if (best[i].factors[b] != 0)
                move(i, chosen[b], best[i].factors[b], count);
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

static void prepare(const float *patterns, const int *labels, int count, Random *random)
{
    static float columns[N][P];
    for (int p = 0; p < count; p++, patterns += N) {
        const float scale = (float)labels[p] / sqrtf(dot(patterns, patterns));
        for (int j = 0; j < N; j++)
            columns[j][p] = x[p][j] = scale * patterns[j];
    }
    for (int p = 0; p < count; p++) {
        memset(gram[p], 0, sizeof gram[p]);
        for (int j = 0; j < N; j++)
            for (int o = 0; o < count; o++)
                gram[p][o] += x[p][j] * columns[j][o];
    }
    for (int i = 0; i < hidden_count; i++) {
        for (int j = 0; j < N; j++)
            weights[i][j] = 0.1F * (float)random_signed(random);
        for (int p = 0; p < count; p++)
            fields[i][p] = dot(weights[i], x[p]);
    }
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

int plain_committee(const float *patterns, const int *labels, int count, int hidden, int batch,
                    int steps)
{
    Random random = {1};
    hidden_count = hidden;
    prepare(patterns, labels, count, &random);
    int wrong[P], left;
    while ((left = list_wrong(count, wrong)) > 0 && steps-- > 0) {
        for (batch_size = 0; batch_size < batch && left > 0; batch_size++) {
            const size_t place = random_below(&random, (size_t)left);
            chosen[batch_size] = wrong[place];
            wrong[place] = wrong[--left];
        }
        (batch == 1 ? madaline : madatron)(count);
    }
    return left;
}
