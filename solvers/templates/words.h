/* Reads a .tem file word by word, with one word in view. It notes header comments as it goes. */
#ifndef CENN_SOLVERS_TEMPLATES_WORDS_H
#define CENN_SOLVERS_TEMPLATES_WORDS_H

#include "solvers/templates/text.h"

/* What Candy's comments say. A keyword overrides it. */
typedef struct {
    bool has_start, discrete, needs_bias_map, needs_mask;
    cenn_initial initial;
    double state;
    cenn_boundary boundary;
} CandyHeader;

typedef struct {
    Builder *builder;
    TemplateLines *lines;
    CandyHeader header;
    const char *word; /* NULL at the end, and at most one word after a failure */
    size_t line;
    char *rest;
    bool last_line;
    size_t map_cells; /* the cells of all maps so far, which count towards a limit */
} Words;

void cenn_open_words(Words *words, TemplateLines *lines);
void cenn_next_word(Words *words);
void cenn_skip_line(Words *words);

/* Ignores letter case. The list of names ends with NULL, and a NULL word matches none. */
static inline bool is_one_of(const char *word, const char *const names[])
{
    for (; word && *names; names++)
        if (is_word(word, *names))
            return true;
    return false;
}

#define IS_ONE_OF(word, ...) is_one_of(word, (const char *const[]){__VA_ARGS__, NULL})

/* These move on if the word in view is what they want. */
#define TAKE_WORD(words, ...) \
    (IS_ONE_OF((words)->word, __VA_ARGS__) && (cenn_next_word(words), true))
bool cenn_take_number(Words *words, double *number);

/* Takes the word if it is among `names`, and returns its index. Otherwise it returns −1. */
int cenn_take_name(Words *words, const char *const names[]);

/* Takes all the numbers that come next, and returns how many there were. */
size_t cenn_take_numbers(Words *words, double numbers[MAX_TAPS]);

/* Parses a number, or one of the names for a zero-flux or periodic boundary. */
bool cenn_parse_boundary(const char *text, cenn_boundary *boundary);

void cenn_refuse_word(const Words *words);

#endif
