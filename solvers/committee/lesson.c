#include "solvers/committee/lesson.h"

#include <stdlib.h>

enum {
    LINE = 64,
    /* A larger matrix would come from memory a row at a time, and most rows are never needed. */
    MAX_GRAM_BYTES = 16 << 20
};

static bool allocate_plane(cenn_plane *plane, cenn_type type, size_t rows, size_t cols)
{
    const ptrdiff_t stride = round_up((ptrdiff_t)cols, LINE / (ptrdiff_t)cell_bytes(type));
    size_t bytes;
    if (__builtin_mul_overflow(rows, (size_t)stride * cell_bytes(type), &bytes))
        return false;
    *plane = (cenn_plane){aligned_alloc(LINE, bytes), type, rows, (size_t)stride, stride};
    return plane->data && memset(plane->data, 0, bytes);
}

static void add_pattern(Lesson *lesson, const cenn_plane *pattern, size_t index)
{
    const double largest = lesson->kernels->largest(pattern); /* so that no square overflows */
    if (largest == 0) {
        lesson->zero_count++;
        return;
    }
    double sum = 0;
    for (size_t j = 0; j < pattern->cols; j++)
        sum += value_at(pattern, 0, j) / largest * (value_at(pattern, 0, j) / largest);
    const double factor = lesson->labels[index] / sqrt(sum);
    for (size_t j = 0; j < pattern->cols; j++) {
        const double value = value_at(pattern, 0, j) / largest * factor;
        set_value(&lesson->patterns, index, j, value);
        set_value(&lesson->columns, j, index, value);
    }
    lesson->learnable[lesson->labels[index] > 0][index / 64] |= (uint64_t)1 << index % 64;
}

/* out = rows · patternsᵀ */
static void project(const Lesson *lesson, cenn_plane rows, const cenn_plane *out)
{
    rows.rows = out->rows;
    rows.cols = lesson->columns.rows;
    lesson->kernels->product(&rows, &lesson->columns, out);
}

static bool has_whole_gram(const Lesson *lesson)
{
    return lesson->gram.rows == lesson->count;
}

bool cenn_lesson_init(Lesson *lesson, const int *table, size_t hidden, const cenn_plane *patterns,
                      const int *labels, size_t largest_batch)
{
    const cenn_type type = patterns->type;
    const size_t p = patterns->rows, n = patterns->cols, words = (p + 63) / 64;
    const bool fits = p * p <= MAX_GRAM_BYTES / cell_bytes(type);
    *lesson = (Lesson){cenn_kernels(type), .count = p, .words = words, .labels = labels};
    lesson->positive = calloc((2 * hidden + 3) * words, sizeof(uint64_t));
    lesson->wrong_in_word = calloc(words, 1);
    if (!lesson->positive || !lesson->wrong_in_word ||
        !cenn_logic_init(&lesson->logic, table, hidden) ||
        !allocate_plane(&lesson->patterns, type, p, n) ||
        !allocate_plane(&lesson->columns, type, n, p) ||
        !allocate_plane(&lesson->weights, type, hidden, n) ||
        !allocate_plane(&lesson->fields, type, hidden, p) ||
        !allocate_plane(&lesson->taken, type, largest_batch, n) ||
        !allocate_plane(&lesson->gram, type, fits ? p : largest_batch, p))
        return false;
    lesson->negative = lesson->positive + hidden * words;
    lesson->learnable[false] = lesson->negative + hidden * words;
    lesson->learnable[true] = lesson->learnable[false] + words;
    lesson->wrong = lesson->learnable[true] + words;
    for (size_t index = 0; index < p; index++) {
        const cenn_plane pattern = row_of(patterns, index);
        add_pattern(lesson, &pattern, index);
    }
    if (has_whole_gram(lesson))
        project(lesson, lesson->patterns, &lesson->gram);
    return true;
}

void cenn_lesson_release(Lesson *lesson)
{
    void *memory[] = {lesson->positive,     lesson->wrong_in_word, lesson->patterns.data,
                      lesson->columns.data, lesson->weights.data,  lesson->fields.data,
                      lesson->taken.data,   lesson->gram.data};
    for (size_t m = 0; m < sizeof memory / sizeof *memory; m++)
        free(memory[m]);
    cenn_logic_release(&lesson->logic);
}

static void take_signs(Lesson *lesson, size_t unit)
{
    const cenn_plane fields = row_of(&lesson->fields, unit);
    lesson->kernels->sign_bits(&fields, 1, lesson->positive + unit * lesson->words);
    if (!lesson->logic.quorum)
        lesson->kernels->sign_bits(&fields, -1, lesson->negative + unit * lesson->words);
}

void cenn_lesson_refresh(Lesson *lesson)
{
    project(lesson, lesson->weights, &lesson->fields);
    for (size_t unit = 0; unit < lesson->fields.rows; unit++)
        take_signs(lesson, unit);
    cenn_lesson_mark(lesson);
}

void cenn_lesson_set_weights(Lesson *lesson, const cenn_plane *weights)
{
    const cenn_plane own = lesson_weights(lesson);
    copy_cells(&own, weights, 0, 0);
    cenn_lesson_refresh(lesson);
}

/* The builtin would be a call, as plain x86-64 has no such instruction. */
static unsigned count_bits(uint64_t word)
{
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    return (unsigned)(((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

void cenn_lesson_mark(Lesson *lesson)
{
    const Logic logic = lesson->logic;
    size_t count = 0;
    for (size_t word = 0; word < lesson->words; word++) {
        const Signs signs = {lesson->positive + word, lesson->negative + word, lesson->words};
        const uint64_t minus = lesson->learnable[false][word], plus = lesson->learnable[true][word];
        const uint64_t wrong = logic.quorum
                                   ? (minus | plus) & ~majority_met(&logic, signs)
                                   : (minus & ~cenn_logic_met(&lesson->logic, false, signs)) |
                                         (plus & ~cenn_logic_met(&lesson->logic, true, signs));
        lesson->wrong[word] = wrong;
        count += lesson->wrong_in_word[word] = (uint8_t)count_bits(wrong);
    }
    lesson->wrong_count = count;
}

uint32_t cenn_lesson_pop_wrong(Lesson *lesson, size_t rank)
{
    size_t word = 0;
    while (rank >= lesson->wrong_in_word[word])
        rank -= lesson->wrong_in_word[word++];
    uint64_t later = lesson->wrong[word];
    for (; rank > 0; rank--)
        later &= later - 1;
    lesson->wrong[word] ^= later & -later;
    lesson->wrong_in_word[word]--;
    lesson->wrong_count--;
    return (uint32_t)(64 * word) + (uint32_t)__builtin_ctzll(later);
}

void cenn_lesson_take(Lesson *lesson, const uint32_t *patterns, size_t count)
{
    lesson->batch_size = count;
    for (size_t b = 0; b < count; b++) {
        lesson->batch[b] = patterns[b];
        lesson->gram_rows[b] = has_whole_gram(lesson) ? patterns[b] : b;
    }
    if (has_whole_gram(lesson))
        return;
    for (size_t b = 0; b < count; b++) {
        const cenn_plane row = row_of(&lesson->taken, b);
        copy_cells(&row, &lesson->patterns, patterns[b], 0);
    }
    cenn_plane rows = lesson->gram;
    rows.rows = count;
    project(lesson, lesson->taken, &rows);
}

void cenn_lesson_move(Lesson *lesson, int unit, const double *factors)
{
    size_t count = 0, patterns[CENN_MAX_BATCH], gram_rows[CENN_MAX_BATCH];
    double nonzero[CENN_MAX_BATCH];
    for (size_t b = 0; b < lesson->batch_size; b++) {
        patterns[count] = lesson->batch[b];
        gram_rows[count] = lesson->gram_rows[b];
        nonzero[count] = factors[b];
        count += factors[b] != 0;
    }
    if (count == 0)
        return;
    const cenn_plane weights = row_of(&lesson->weights, (size_t)unit);
    const cenn_plane fields = row_of(&lesson->fields, (size_t)unit);
    lesson->kernels->add_rows(&lesson->patterns, count, patterns, nonzero, &weights);
    lesson->kernels->add_rows(&lesson->gram, count, gram_rows, nonzero, &fields);
    take_signs(lesson, (size_t)unit);
}
