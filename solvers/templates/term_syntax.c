#include "solvers/templates/term_syntax.h"

#include <math.h>
#include <stdlib.h>

enum {
    MAX_MAP_CELLS = 1 << 24,
    MAP_CELL_BYTES = 32 /* each cell of a map raises the limit on the file's size by this much */
};

size_t cenn_take_layer(Words *words)
{
    const size_t line = words->line, count = words->builder->template->spec.layer_count;
    double number = 1;
    if (!cenn_take_number(words, &number))
        REFUSE(words->builder, line, "a layer's number is missing");
    if (number != floor(number) || number < 1 || number > (double)count)
        REFUSE(words->builder, line, "there is no layer %s: they go from 1 to %zu", BRIEFLY(number),
               count);
    return words->builder->status ? 0 : (size_t)number - 1;
}

double cenn_take_delay(Words *words)
{
    const size_t line = words->line;
    double delay = 0;
    if (!cenn_take_number(words, &delay) || delay < 0)
        REFUSE(words->builder, line, "a delay must be a number, 0 or more");
    return delay;
}

static cenn_signal signal_named(char letter)
{
    cenn_signal signal = CENN_SIGNAL_OUTPUT;
    while (signal && *cenn_signal_names[signal] != lower_case(letter))
        signal--;
    return signal;
}

/* Reads a size, such as 3x5. */
static cenn_plane take_size(Words *words, const char *keyword)
{
    char *end = NULL;
    const size_t rows = words->word ? strtoul(words->word, &end, 10) : 0;
    const size_t cols = rows && lower_case(*end) == 'x' ? strtoul(end + 1, &end, 10) : 0;
    if (!cols || *end || rows > MAX_MAP_CELLS || cols > MAX_MAP_CELLS)
        REFUSE(words->builder, words->line, "%s are followed by their rows and columns, as in 3x5",
               keyword);
    cenn_next_word(words);
    return cenn_plane_f64(NULL, rows, cols, (ptrdiff_t)cols);
}

cenn_plane cenn_take_grids(Words *words, const char *name, size_t count)
{
    const size_t line = words->line;
    cenn_plane grids = take_size(words, name);
    if ((double)count * (double)grids.rows * (double)grids.cols >
        (double)(MAX_MAP_CELLS - words->map_cells))
        REFUSE(words->builder, line, "the maps hold more than the limit of %d numbers",
               MAX_MAP_CELLS);
    grids.rows *= count;
    const size_t cells = grids.rows * grids.cols;
    double *numbers = grids.data = cenn_builder_scratch(words->builder, cells * sizeof *numbers);
    if (!numbers)
        return grids;
    words->map_cells += cells;
    words->lines->byte_limit += cells * MAP_CELL_BYTES;
    size_t taken = 0;
    while (taken < cells && cenn_take_number(words, &numbers[taken]))
        taken++;
    if (taken < cells)
        REFUSE(words->builder, line, "the %s need %zu numbers, not %zu", name, cells, taken);
    return grids;
}

/* A term with what it points to, while it is being read. */
typedef struct {
    cenn_term term;
    double points[MAX_TAPS], weights[MAX_TAPS];
    cenn_factor factors[CENN_MAX_FACTORS];
    size_t factor_count;
} TermDraft;

/* Reads a factor, such as `x 2`, or `u` alone. */
static void read_factor(Words *words, TermDraft *draft, size_t line)
{
    const cenn_signal signal = (cenn_signal)(1 + cenn_take_name(words, cenn_signal_names + 1));
    if (!signal)
        REFUSE(words->builder, line, "times takes u, or x or y and a layer, as in 'times x 2'");
    const size_t layer = signal == CENN_SIGNAL_INPUT ? 0 : cenn_take_layer(words);
    if (draft->factor_count == CENN_MAX_FACTORS)
        REFUSE(words->builder, line, "more than the limit of %d factors", CENN_MAX_FACTORS);
    else
        draft->factors[draft->factor_count++] = (cenn_factor){signal, layer};
}

/* Reads one of the options between a term's signals and its weights. */
static void read_modifier(Words *words, TermDraft *draft)
{
    cenn_term *term = &draft->term;
    const size_t line = words->line;
    const int kind = 1 + cenn_take_name(words, cenn_function_names + 1);
    if (kind)
        term->f = cenn_builder_function(words->builder, (cenn_function_kind)kind, draft->points,
                                        cenn_take_numbers(words, draft->points), line);
    else if (TAKE_WORD(words, "from"))
        term->source = cenn_take_layer(words);
    else if (TAKE_WORD(words, "delay"))
        term->delay = cenn_take_delay(words);
    else if (TAKE_WORD(words, "times-v"))
        term->times_v = true;
    else if (TAKE_WORD(words, "times"))
        read_factor(words, draft, line);
    else
        REFUSE(words->builder, line,
               "a term takes from, delay, steps, open-steps, lines, times-v and times, and then "
               "needs its weights");
}

void cenn_read_term(Words *words, size_t layer)
{
    const char *word = words->word ? words->word : "";
    TermDraft draft = {.term = {.neighbour = signal_named(word[0]), .source = layer, .to = layer}};
    cenn_term *term = &draft.term;
    term->centre = strlen(word) == 3 && word[1] == '-' ? signal_named(word[2]) : CENN_SIGNAL_NONE;
    if (!term->neighbour || (word[1] && !term->centre))
        REFUSE(words->builder, words->line,
               "a term is on u, x or y, or on a difference such as u-x, not '%.40s'", word);
    cenn_next_word(words);
    while (!words->builder->status && !IS_ONE_OF(words->word, "weights"))
        read_modifier(words, &draft);
    const size_t line = words->line;
    cenn_next_word(words);
    term->weights = take_size(words, "weights");
    term->weights.data = draft.weights;
    const size_t count = cenn_take_numbers(words, draft.weights);
    if (count != term->weights.rows * term->weights.cols)
        REFUSE(words->builder, line, "%zux%zu weights cannot be %zu numbers", term->weights.rows,
               term->weights.cols, count);
    if (TAKE_WORD(words, "maps"))
        term->maps = cenn_take_grids(words, "maps", count);
    cenn_builder_add_term(words->builder, term, &(cenn_product){draft.factor_count, draft.factors},
                          line);
    free(term->maps.data);
}

/* Turns a function of centre − neighbour into one of neighbour − centre. */
static cenn_function mirrored(cenn_function f, bool times_v, double *points)
{
    const bool steps = f.kind == CENN_FUNCTION_STEPS;
    for (size_t n = 0; n < f.count; n++) {
        const double *p = f.points + 2 * (f.count - 1 - n);
        /* A step's value applies before its point, so the last point only has to be the largest. */
        points[2 * n] = !steps ? 0 - p[0] : n + 1 < f.count ? 0 - p[-2] : fabs(p[0]) * 2 + 1;
        points[2 * n + 1] = times_v ? 0 - p[1] : p[1];
    }
    return (cenn_function){steps ? CENN_FUNCTION_OPEN_STEPS : f.kind, f.count, points};
}

typedef struct {
    size_t k;
    cenn_term base;
    bool mirrors;
    char letters[MAX_TAPS]; /* 0 for a number, or once the letter's function has been read */
    bool differences[MAX_TAPS];
} Lettered;

/* Adds up to two terms for a letter: one for its taps on a difference, and one for the others. */
static void add_letter(Builder *builder, Lettered *matrix, char letter, cenn_function f,
                       size_t line)
{
    for (int difference = 0; difference < 2; difference++) {
        double weights[MAX_TAPS] = {0}, points[2 * CENN_MAX_POINTS];
        bool used = false;
        for (size_t t = 0; t < matrix->k * matrix->k; t++) {
            if (matrix->letters[t] == letter && matrix->differences[t] == difference) {
                weights[t] = 1;
                used = true;
                matrix->letters[t] = 0;
            }
        }
        cenn_term term = matrix->base;
        term.weights = cenn_plane_f64(weights, matrix->k, matrix->k, (ptrdiff_t)matrix->k);
        term.centre = difference ? term.centre : CENN_SIGNAL_NONE;
        term.f = difference && matrix->mirrors ? mirrored(f, term.times_v, points) : f;
        if (used)
            cenn_builder_add_term(builder, &term, NULL, line);
    }
}

static char letter_in_view(const Words *words)
{
    const char *word = words->word;
    return (char)(word && is_letter(word[0]) ? lower_case(word[0]) : 0);
}

static void read_letters(Words *words, Lettered *matrix)
{
    Builder *builder = words->builder;
    const size_t start = words->line, k = matrix->k;
    double numbers[MAX_TAPS] = {0};
    bool linear = false;
    for (size_t t = 0; t < k * k; t++) {
        double number;
        if (cenn_take_number(words, &number)) {
            linear |= (numbers[t] = number) != 0;
            continue;
        }
        if (!letter_in_view(words) || !IS_ONE_OF(words->word + 1, "", "-", "0")) {
            REFUSE(words->builder, start, "the matrix needs %zu numbers or letters, not %zu", k * k,
                   t);
            return;
        }
        matrix->letters[t] = letter_in_view(words);
        matrix->differences[t] = words->word[1] != '0';
        cenn_next_word(words);
    }
    cenn_term plain = {cenn_plane_f64(numbers, k, k, (ptrdiff_t)k), matrix->base.neighbour,
                       .source = matrix->base.source, .to = matrix->base.to};
    if (linear && plain.source + plain.to == 0 && plain.neighbour != CENN_SIGNAL_STATE)
        cenn_builder_add_taps(builder, plain.neighbour, numbers, k);
    else if (linear)
        cenn_builder_add_term(builder, &plain, NULL, start);
    for (char letter; (letter = letter_in_view(words)) && !words->word[1] &&
                      memchr(matrix->letters, letter, k * k);) {
        const size_t line = words->line;
        cenn_next_word(words);
        const size_t count = cenn_take_numbers(words, numbers);
        add_letter(builder, matrix, letter,
                   cenn_builder_coded_function(builder, numbers, count, line), line);
    }
    for (size_t t = 0; t < k * k; t++)
        if (matrix->letters[t])
            REFUSE(words->builder, start, "the function '%c' does not follow its matrix",
                   matrix->letters[t]);
}

void cenn_read_lettered_matrix(Words *words, cenn_term base, size_t k)
{
    base.centre = base.neighbour;
    read_letters(words, &(Lettered){.k = k, .base = base, .mirrors = true});
}

void cenn_read_d_matrix(Words *words, cenn_term base, size_t k)
{
    const char *word = words->word ? words->word : "";
    const size_t length = strlen(word);
    const bool mirrors = length >= 4 && word[1] == '-' && word[3] == '#';
    if (mirrors || (length >= 4 && word[1] == '#' && word[2] == '-')) {
        base.neighbour = signal_named(word[mirrors ? 2 : 0]);
        base.centre = signal_named(word[mirrors ? 0 : 3]);
    }
    base.times_v = length == 7 && word[4] == word[0] && word[6] == word[mirrors ? 2 : 3];
    if (!base.neighbour || !base.centre || (length != 4 && !base.times_v))
        REFUSE(words->builder, words->line,
               "nonlin_d takes signals such as x-u# or x-x#x-x, not '%.40s'", word);
    cenn_next_word(words);
    read_letters(words, &(Lettered){.k = k, .base = base, .mirrors = mirrors});
}
