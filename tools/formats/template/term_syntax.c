#include "tools/formats/template/term_syntax.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_MAP_CELLS = 1 << 24,
    MAP_CELL_BYTES = 32 /* by which each raises the limit of the file's size */
};

size_t take_layer(Words *words, const Template *template)
{
    const Place at = words->at;
    double number;
    if (!take_number(words, &number))
        FAIL_AT(at, "%s", "a layer's number is missing");
    if (number != floor(number) || number < 1 || number > (double)template_layers(template))
        FAIL_AT(at, "there is no layer %g: they go from 1 to %zu", number,
                template_layers(template));
    return (size_t)number - 1;
}

double take_delay(Words *words)
{
    const Place at = words->at;
    double delay;
    if (!take_number(words, &delay) || delay < 0)
        FAIL_AT(at, "%s", "a delay must be a number, 0 or more");
    return delay;
}

static cenn_signal signal_named(char letter)
{
    cenn_signal signal = CENN_SIGNAL_OUTPUT;
    while (signal && *signal_names[signal] != tolower((unsigned char)letter))
        signal--;
    return signal;
}

/* As in 3x5. */
static cenn_plane take_size(Words *words, const char *keyword)
{
    char *end = NULL;
    const size_t rows = words->word ? strtoul(words->word, &end, 10) : 0;
    const size_t cols =
        rows && tolower((unsigned char)*end) == 'x' ? strtoul(end + 1, &end, 10) : 0;
    if (!cols || *end || rows > MAX_MAP_CELLS || cols > MAX_MAP_CELLS)
        FAIL_AT(words->at, "%s are followed by their rows and columns, as in 3x5", keyword);
    next_word(words);
    return cenn_plane_f64(NULL, rows, cols, (ptrdiff_t)cols);
}

static cenn_plane take_maps(Words *words, Template *template, size_t taps)
{
    const Place at = words->at;
    cenn_plane maps = take_size(words, "maps");
    maps.rows *= taps;
    size_t cells = maps.rows * maps.cols, total = cells;
    for (size_t t = 0; t < template->term_count; t++)
        total += template->terms[t].maps.rows * template->terms[t].maps.cols;
    if (total > MAX_MAP_CELLS)
        FAIL_AT(at, "the maps hold more than the limit of %d numbers", MAX_MAP_CELLS);
    words->input.byte_limit += cells * MAP_CELL_BYTES;
    double *numbers = maps.data = template_allocate(template, cells * sizeof *numbers);
    for (size_t n = 0; n < cells; n++)
        if (!take_number(words, &numbers[n]))
            FAIL_AT(at, "the maps need %zu numbers, not %zu", cells, n);
    return maps;
}

void read_term(Words *words, Template *template, size_t layer)
{
    const char *word = words->word ? words->word : "";
    cenn_term term = {.neighbour = signal_named(word[0]), .source = layer, .to = layer};
    term.centre = strlen(word) == 3 && word[1] == '-' ? signal_named(word[2]) : CENN_SIGNAL_NONE;
    if (!term.neighbour || (word[1] && !term.centre))
        FAIL_AT(words->at, "a term is on u, x or y, or on a difference such as u-x, not '%.40s'",
                word);
    next_word(words);
    double points[MAX_TAPS], weights[MAX_TAPS];
    Place at = words->at;
    for (int kind; !TAKE_WORD(words, "weights"); at = words->at) {
        if (TAKE_WORD(words, "from"))
            term.source = take_layer(words, template);
        else if (TAKE_WORD(words, "delay"))
            term.delay = take_delay(words);
        else if (TAKE_WORD(words, "times-v"))
            term.times_v = true;
        else if ((kind = take_name(words, function_names + 1)) >= 0)
            term.f = function_of((cenn_function_kind)(kind + 1), points,
                                 take_numbers(words, points), at);
        else
            FAIL_AT(at, "%s",
                    "a term takes from, delay, steps, open-steps, lines and times-v, and then "
                    "needs its weights");
    }
    term.weights = take_size(words, "weights");
    term.weights.data = weights;
    const size_t count = take_numbers(words, weights);
    if (count != term.weights.rows * term.weights.cols)
        FAIL_AT(at, "%zux%zu weights cannot be %zu numbers", term.weights.rows, term.weights.cols,
                count);
    if (TAKE_WORD(words, "maps"))
        term.maps = take_maps(words, template, count);
    template_add_term(template, term, at);
}

/* Turns a function of centre − neighbour into one of neighbour − centre. */
static cenn_function mirrored(cenn_function f, bool times_v, double *points)
{
    const bool steps = f.kind == CENN_FUNCTION_STEPS;
    for (size_t n = 0; n < f.count; n++) {
        const double *p = f.points + 2 * (f.count - 1 - n);
        /* A step's value lies before its point, and the last point only has to come last. */
        points[2 * n] = !steps ? 0 - p[0] : n + 1 < f.count ? 0 - p[-2] : fabs(p[0]) * 2 + 1;
        points[2 * n + 1] = times_v ? 0 - p[1] : p[1];
    }
    return (cenn_function){steps ? CENN_FUNCTION_OPEN_STEPS : f.kind, f.count, points};
}

typedef struct {
    size_t k;
    cenn_term base;
    bool mirrors;
    char letters[MAX_TAPS]; /* 0 for a number, or once its function has come */
    bool differences[MAX_TAPS];
} Lettered;

/* With one function: a term for the taps that take the difference, and one for the others. */
static void add_letter(Template *template, Lettered *matrix, char letter, cenn_function f, Place at)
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
            template_add_term(template, term, at);
    }
}

static char letter_in_view(const Words *words)
{
    const char *word = words->word;
    return (char)(word && isalpha((unsigned char)word[0]) ? tolower((unsigned char)word[0]) : 0);
}

static void read_letters(Words *words, Template *template, Lettered *matrix)
{
    const Place start = words->at;
    const size_t k = matrix->k;
    double numbers[MAX_TAPS] = {0};
    bool linear = false;
    for (size_t t = 0; t < k * k; t++) {
        double number;
        if (take_number(words, &number)) {
            linear |= (numbers[t] = number) != 0;
            continue;
        }
        if (!letter_in_view(words) || !IS_ONE_OF(words->word + 1, "", "-", "0"))
            FAIL_AT(start, "the matrix needs %zu numbers or letters, not %zu", k * k, t);
        matrix->letters[t] = letter_in_view(words);
        matrix->differences[t] = words->word[1] != '0';
        next_word(words);
    }
    cenn_term plain = {cenn_plane_f64(numbers, k, k, (ptrdiff_t)k), matrix->base.neighbour,
                       .source = matrix->base.source, .to = matrix->base.to};
    if (linear && plain.source + plain.to == 0 && plain.neighbour != CENN_SIGNAL_STATE)
        template_add_taps(template, plain.neighbour, numbers, k);
    else if (linear)
        template_add_term(template, plain, start);
    for (char letter; (letter = letter_in_view(words)) && !words->word[1] &&
                      memchr(matrix->letters, letter, k * k);) {
        const Place at = words->at;
        next_word(words);
        add_letter(template, matrix, letter,
                   coded_function(numbers, take_numbers(words, numbers), at), at);
    }
    for (size_t t = 0; t < k * k; t++)
        if (matrix->letters[t])
            FAIL_AT(start, "the function '%c' does not follow its matrix", matrix->letters[t]);
}

void read_lettered_matrix(Words *words, Template *template, cenn_term base, size_t k)
{
    base.centre = base.neighbour;
    read_letters(words, template, &(Lettered){.k = k, .base = base, .mirrors = true});
}

void read_d_matrix(Words *words, Template *template, cenn_term base, size_t k)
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
        FAIL_AT(words->at, "nonlin_d takes signals such as x-u# or x-x#x-x, not '%.40s'", word);
    next_word(words);
    read_letters(words, template, &(Lettered){.k = k, .base = base, .mirrors = mirrors});
}
