/* A .tem file as words, with one of them in view. Its header comments are taken on the way. */
#ifndef CENN_TOOLS_FORMATS_TEMPLATE_WORDS_H
#define CENN_TOOLS_FORMATS_TEMPLATE_WORDS_H

#include "tools/formats/input.h"
#include "tools/formats/template/builder.h"

/* What Candy's comments say. A keyword overrides it. */
typedef struct {
    bool has_start, discrete, needs_bias_map, needs_mask;
    Start start;
    double start_value;
    cenn_boundary boundary;
} Header;

typedef struct {
    Input input;
    Header header;
    const char *word; /* NULL at the end. It lasts until the next one is asked for */
    Place at;
    char *rest;
    bool last_line;
} Words;

void words_open(Words *words, const char *path);
void next_word(Words *words);
void skip_line(Words *words);

/* In any letter case. NULL ends the names, and is none of them. */
bool is_one_of(const char *word, const char *const names[]);
#define IS_ONE_OF(word, ...) is_one_of(word, (const char *const[]){__VA_ARGS__, NULL})

/* These move on if the word in view is what they want. */
#define TAKE_WORD(words, ...) (IS_ONE_OF((words)->word, __VA_ARGS__) && (next_word(words), true))
bool take_number(Words *words, double *number);

/* Its index among `names`, or −1. */
int take_name(Words *words, const char *const names[]);

/* All that come in a row. Returns how many. */
size_t take_numbers(Words *words, double numbers[MAX_TAPS]);

_Noreturn void refuse_word(const Words *words);

#endif
