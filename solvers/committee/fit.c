#include "solvers/committee/fit.h"

enum {
    LINE = 64,
    /* Rows of a larger Gram matrix would miss the cache anyway, and most are never needed. */
    MAX_GRAM_BYTES = 16 << 20
};

static cenn_plane padded_plane(Arena *arena, cenn_type type, size_t rows, size_t cols)
{
    return arena_plane(arena, type, rows,
                       (size_t)round_up((ptrdiff_t)cols, LINE / (ptrdiff_t)cell_bytes(type)));
}

static void add_pattern(CommitteeFit *fit, const cenn_plane *pattern, size_t index)
{
    const double largest = fit->kernels->largest(pattern); /* dividing by it avoids overflow */
    if (largest == 0) {
        fit->zero_count++;
        return;
    }
    double sum = 0;
    for (size_t j = 0; j < pattern->cols; j++)
        sum += value_at(pattern, 0, j) / largest * (value_at(pattern, 0, j) / largest);
    const double factor = fit->labels[index] / sqrt(sum);
    for (size_t j = 0; j < pattern->cols; j++) {
        const double value = value_at(pattern, 0, j) / largest * factor;
        set_value(&fit->patterns, index, j, value);
        set_value(&fit->columns, j, index, value);
    }
    fit->learnable[fit->labels[index] > 0][index / 64] |= (uint64_t)1 << index % 64;
}

/* out = rows · patternsᵀ */
static void project(const CommitteeFit *fit, cenn_plane rows, const cenn_plane *out)
{
    rows.rows = out->rows;
    rows.cols = fit->columns.rows;
    fit->kernels->product(&rows, &fit->columns, out);
}

static bool has_whole_gram(const CommitteeFit *fit)
{
    return fit->gram.rows == fit->count;
}

bool cenn_fit_init(CommitteeFit *fit, Arena *arena, const int *table, size_t hidden,
                   const cenn_plane *patterns, const int *labels, size_t largest_batch)
{
    const cenn_type type = patterns->type;
    const size_t p = patterns->rows, n = patterns->cols, words = (p + 63) / 64;
    const bool fits = p * p <= MAX_GRAM_BYTES / cell_bytes(type);
    *fit = (CommitteeFit){cenn_kernels(type),
                          cenn_logic_of(arena, table, hidden),
                          p,
                          words,
                          labels,
                          .patterns = padded_plane(arena, type, p, n),
                          .columns = padded_plane(arena, type, n, p),
                          .weights = padded_plane(arena, type, hidden, n),
                          .fields = padded_plane(arena, type, hidden, p),
                          .taken = padded_plane(arena, type, largest_batch, n),
                          .gram = padded_plane(arena, type, fits ? p : largest_batch, p),
                          .positive =
                              arena_allocate(arena, (2 * hidden + 3) * words, sizeof(uint64_t)),
                          .wrong_in_word = arena_allocate(arena, words, 1)};
    if (arena->failed)
        return false;
    fit->negative = fit->positive + hidden * words;
    fit->learnable[false] = fit->negative + hidden * words;
    fit->learnable[true] = fit->learnable[false] + words;
    fit->wrong = fit->learnable[true] + words;
    for (size_t index = 0; index < p; index++) {
        const cenn_plane pattern = row_of(patterns, index);
        add_pattern(fit, &pattern, index);
    }
    if (has_whole_gram(fit))
        project(fit, fit->patterns, &fit->gram);
    return true;
}

static void take_signs(CommitteeFit *fit, size_t unit)
{
    const cenn_plane fields = row_of(&fit->fields, unit);
    fit->kernels->sign_bits(&fields, 1, fit->positive + unit * fit->words);
    if (!fit->logic.quorum)
        fit->kernels->sign_bits(&fields, -1, fit->negative + unit * fit->words);
}

void cenn_fit_refresh(CommitteeFit *fit)
{
    project(fit, fit->weights, &fit->fields);
    for (size_t unit = 0; unit < fit->fields.rows; unit++)
        take_signs(fit, unit);
    cenn_fit_mark(fit);
}

void cenn_fit_set_weights(CommitteeFit *fit, const cenn_plane *weights)
{
    const cenn_plane own = fit_weights(fit);
    copy_cells(&own, weights, 0, 0);
    cenn_fit_refresh(fit);
}

/* Baseline x86-64 has no popcount instruction, so the builtin would become a function call. */
static unsigned count_bits(uint64_t word)
{
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    return (unsigned)(((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

void cenn_fit_mark(CommitteeFit *fit)
{
    const Logic logic = fit->logic;
    size_t count = 0;
    for (size_t word = 0; word < fit->words; word++) {
        const Signs signs = {fit->positive + word, fit->negative + word, fit->words};
        const uint64_t minus = fit->learnable[false][word], plus = fit->learnable[true][word];
        const uint64_t wrong = logic.quorum
                                   ? (minus | plus) & ~majority_met(&logic, signs)
                                   : (minus & ~cenn_logic_met(&fit->logic, false, signs)) |
                                         (plus & ~cenn_logic_met(&fit->logic, true, signs));
        fit->wrong[word] = wrong;
        count += fit->wrong_in_word[word] = (uint8_t)count_bits(wrong);
    }
    fit->wrong_count = count;
}

uint32_t cenn_fit_pop_wrong(CommitteeFit *fit, size_t rank)
{
    size_t word = 0;
    while (rank >= fit->wrong_in_word[word])
        rank -= fit->wrong_in_word[word++];
    uint64_t later = fit->wrong[word];
    for (; rank > 0; rank--)
        later &= later - 1;
    fit->wrong[word] ^= later & -later;
    fit->wrong_in_word[word]--;
    fit->wrong_count--;
    return (uint32_t)(64 * word) + (uint32_t)__builtin_ctzll(later);
}

void cenn_fit_take(CommitteeFit *fit, const uint32_t *patterns, size_t count)
{
    fit->batch_size = count;
    for (size_t b = 0; b < count; b++) {
        fit->batch[b] = patterns[b];
        fit->gram_rows[b] = has_whole_gram(fit) ? patterns[b] : b;
    }
    if (has_whole_gram(fit)) {
        /*
         * Prefetch the rows now, so that they arrive during the search and before a move needs
         * them.
         */
        for (size_t b = 0; b < count && count > 1; b++)
            for (size_t byte = 0; byte < fit->gram.cols * cell_bytes(fit->gram.type);
                 byte += 2 * (size_t)LINE)
                __builtin_prefetch(bytes_at(&fit->gram, patterns[b], 0) + byte, 0, 2);
        return;
    }
    for (size_t b = 0; b < count; b++) {
        const cenn_plane row = row_of(&fit->taken, b);
        copy_cells(&row, &fit->patterns, patterns[b], 0);
    }
    cenn_plane rows = fit->gram;
    rows.rows = count;
    project(fit, fit->taken, &rows);
}

void cenn_fit_move(CommitteeFit *fit, int unit, const double *factors)
{
    size_t count = 0, patterns[CENN_MAX_BATCH], gram_rows[CENN_MAX_BATCH];
    double nonzero[CENN_MAX_BATCH];
    for (size_t b = 0; b < fit->batch_size; b++) {
        patterns[count] = fit->batch[b];
        gram_rows[count] = fit->gram_rows[b];
        nonzero[count] = factors[b];
        count += factors[b] != 0;
    }
    if (count == 0)
        return;
    const cenn_plane weights = row_of(&fit->weights, (size_t)unit);
    const cenn_plane fields = row_of(&fit->fields, (size_t)unit);
    fit->kernels->add_rows(&fit->patterns, count, patterns, nonzero, &weights);
    fit->kernels->add_rows(&fit->gram, count, gram_rows, nonzero, &fields);
    take_signs(fit, (size_t)unit);
}
