#include "solvers/committee/logic.h"

#include "solvers/committee/checks.h"

/* A cube sets some units to −1 or +1, and leaves the rest free. It has a base-3 digit for each. */
enum {
    MINUS,
    PLUS,
    EITHER,
    DIGITS
};

static cenn_prime vector_of(size_t cube, size_t hidden)
{
    cenn_prime vector = {0};
    for (size_t unit = 0; unit < hidden; unit++, cube /= DIGITS) {
        vector.positive |= (uint64_t)(cube % DIGITS == PLUS) << unit;
        vector.negative |= (uint64_t)(cube % DIGITS == MINUS) << unit;
    }
    return vector;
}

/* A cube implies the output if both of its halves do. Those have smaller numbers, so are known. */
static bool implies(const bool *implicants, size_t cube, const int *table, size_t hidden,
                    int output)
{
    for (size_t place = 1; place <= cube; place *= DIGITS)
        if (cube / place % DIGITS == EITHER)
            return implicants[cube - place] && implicants[cube - 2 * place];
    return table[vector_of(cube, hidden).positive] == output;
}

static bool is_prime(const bool *implicants, size_t cube, size_t cubes)
{
    bool prime = implicants[cube];
    for (size_t place = 1; place < cubes && prime; place *= DIGITS) {
        const size_t wider = cube + (EITHER - cube / place % DIGITS) * place;
        prime = wider == cube || !implicants[wider];
    }
    return prime;
}

/* Primes that constrain lower-numbered units come first. Returns NULL if out of memory. */
static cenn_prime *list_primes(Arena *arena, const int *table, size_t hidden, int output,
                               size_t *count)
{
    size_t cubes = 1;
    for (size_t unit = 0; unit < hidden; unit++)
        cubes *= DIGITS;
    bool *implicants = arena_allocate(arena, cubes, sizeof *implicants);
    if (!implicants)
        return NULL;
    for (size_t cube = 0; cube < cubes; cube++)
        implicants[cube] = implies(implicants, cube, table, hidden, output);
    *count = 0;
    for (size_t cube = 0; cube < cubes; cube++)
        *count += is_prime(implicants, cube, cubes);
    cenn_prime *primes = arena_allocate(arena, *count, sizeof *primes);
    for (size_t cube = cubes, next = 0; primes && cube--;)
        if (is_prime(implicants, cube, cubes))
            primes[next++] = vector_of(cube, hidden);
    return primes;
}

cenn_status cenn_prime_vectors(const int *table, int hidden, int output, cenn_prime *primes,
                               size_t capacity, size_t *count)
{
    Checks checks = {0};
    require(&checks, table && hidden > 0 && count && (primes || !capacity), CENN_ERROR_ARGUMENT);
    check_logic(&checks, table, (size_t)hidden);
    check_signs(&checks, &output, 1);
    if (checks.status)
        return checks.status;
    Arena arena = {0};
    const cenn_prime *all = list_primes(&arena, table, (size_t)hidden, output, count);
    for (size_t p = 0; all && p < *count && p < capacity; p++)
        primes[p] = all[p];
    arena_release(&arena);
    return arena.failed ? CENN_ERROR_MEMORY : CENN_OK;
}

Logic cenn_logic_of(Arena *arena, const int *table, size_t hidden)
{
    Logic logic = {(int)hidden, .quorum = table ? 0 : (int)hidden / 2 + 1};
    for (int label = 0; label < 2 && table; label++)
        logic.primes[label] =
            list_primes(arena, table, hidden, 2 * label - 1, &logic.prime_counts[label]);
    for (size_t p = 0; logic.primes[false] && p < logic.prime_counts[false]; p++) {
        cenn_prime *prime = &logic.primes[false][p];
        *prime = (cenn_prime){prime->negative, prime->positive};
    }
    return logic;
}

uint64_t cenn_logic_met(const Logic *logic, bool label, Signs signs)
{
    if (logic->quorum)
        return majority_met(logic, signs);
    uint64_t met = 0;
    for (size_t p = 0; p < logic->prime_counts[label]; p++) {
        uint64_t all = ~met;
        for (uint64_t units = logic->primes[label][p].positive; units && all; units &= units - 1)
            all &= signs.positive[(size_t)__builtin_ctzll(units) * signs.stride];
        for (uint64_t units = logic->primes[label][p].negative; units && all; units &= units - 1)
            all &= signs.negative[(size_t)__builtin_ctzll(units) * signs.stride];
        met |= all;
    }
    return met;
}
