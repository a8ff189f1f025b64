/*
 * Reads letters, numbers and lines. libc's functions depend on the locale, which a file must not.
 */
#ifndef CENN_SOLVERS_TEMPLATES_TEXT_H
#define CENN_SOLVERS_TEMPLATES_TEXT_H

#include <string.h>

#include "solvers/templates/builder.h"

#define DOS_END_OF_FILE '\x1a'

/* In the order of their enumerations, and ended by NULL. "" stands for none. */
extern const char *const cenn_signal_names[];
extern const char *const cenn_function_names[];
extern const char *const cenn_method_names[];
extern const char *const cenn_output_names[];

static inline char lower_case(char c)
{
    return (char)('A' <= c && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline bool is_letter(char c)
{
    return 'a' <= lower_case(c) && lower_case(c) <= 'z';
}

static inline bool is_letter_or_digit(char c)
{
    return is_letter(c) || ('0' <= c && c <= '9');
}

/* These two ignore letter case. */
static inline bool starts_with(const char *text, const char *start)
{
    for (; *start; text++, start++)
        if (lower_case(*text) != lower_case(*start))
            return false;
    return true;
}

static inline bool is_word(const char *text, const char *word)
{
    return starts_with(text, word) && !text[strlen(word)];
}

/* The length of the finite number with which `text` starts, or 0. */
size_t cenn_scan_number(const char *text, double *number);

typedef struct {
    char text[40];
} Digits;

/* As %g prints it, with the fewest digits from `least` to `most` that read back as the number. */
Digits cenn_digits(double number, int least, int most);

/* BRIEFLY is for messages, and EXACTLY for files. The text lasts to the end of the expression. */
#define BRIEFLY(number) cenn_digits(number, 6, 6).text
#define EXACTLY(number) cenn_digits(number, 15, 17).text

typedef struct {
    Builder *builder;
    char *text; /* with room for a NUL after it; it is cut into lines in place */
    size_t size, used;
    size_t byte_limit;
    size_t number; /* of the line read last */
} TemplateLines;

/*
 * Returns the next line, without its line break or byte-order mark. NULL at the end or on failure.
 */
char *cenn_next_line(TemplateLines *lines);

#endif
