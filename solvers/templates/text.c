#include "solvers/templates/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_NUMBER_BYTES = 1200 /* the longest exact decimal form of a double has 1077 */
};

const char *const cenn_signal_names[] = {"", "u", "x", "y", NULL};
const char *const cenn_function_names[] = {"", "steps", "open-steps", "lines", NULL};
const char *const cenn_method_names[] = {"euler", "rk4", "discrete", "discrete-sign", "rk45", NULL};
const char *const cenn_output_names[] = {"clamp", "full-range", "sign", "tanh", NULL};

/*
 * Returns the locale's decimal mark, which may have several bytes. localeconv is not thread-safe.
 */
static Digits decimal_mark(void)
{
    Digits half, mark = {""};
    const int length = snprintf(half.text, sizeof half.text, "%.1f", 0.5);
    memcpy(mark.text, half.text + 1, (size_t)length - 2);
    return mark;
}

/* strtod is given a copy in which the locale's mark stands for the point. */
size_t cenn_scan_number(const char *text, double *number)
{
    char copy[MAX_NUMBER_BYTES + sizeof(Digits)], *end;
    size_t length = 0, point = 0, mark_bytes = 0;
    for (const char *c = text; length < MAX_NUMBER_BYTES; c++) {
        if (*c == '.' && !mark_bytes) {
            const Digits mark = decimal_mark();
            point = length;
            mark_bytes = strlen(mark.text);
            memcpy(copy + point, mark.text, mark_bytes);
            length += mark_bytes;
        } else if (is_letter_or_digit(*c) || *c == '+' || *c == '-') {
            copy[length++] = *c;
        } else {
            break;
        }
    }
    copy[length] = '\0';
    *number = strtod(copy, &end);
    const size_t used = (size_t)(end - copy);
    if (!isfinite(*number) || used >= MAX_NUMBER_BYTES)
        return 0;
    return mark_bytes && used > point ? used - mark_bytes + 1 : used;
}

Digits cenn_digits(double number, int least, int most)
{
    Digits digits;
    int count = least;
    number += 0.0; /* −0 becomes 0, as it does when a reader adds a tap to those it has */
    do
        (void)snprintf(digits.text, sizeof digits.text, "%.*g", count, number);
    while (count++ < most && strtod(digits.text, NULL) != number);
    char *mark = digits.text + strspn(digits.text, "-0123456789");
    if (*mark && !is_letter(*mark)) {
        const char *fraction = mark + strcspn(mark, "0123456789");
        memmove(mark + 1, fraction, strlen(fraction) + 1);
        *mark = '.';
    }
    return digits;
}

char *cenn_next_line(TemplateLines *lines)
{
    if (lines->used > lines->byte_limit)
        REFUSE(lines->builder, 0, "larger than the limit of %zu MiB", lines->byte_limit >> 20);
    if (lines->builder->status || lines->used == lines->size)
        return NULL;
    lines->number++;
    char *line = lines->text + lines->used, *end = line + strcspn(line, "\r\n");
    if (!*end && end != lines->text + lines->size) {
        REFUSE(lines->builder, lines->number,
               "not plain text; if it is UTF-16 or a workbook, save it as UTF-8 text");
        return NULL;
    }
    const size_t break_bytes = !*end ? 0 : strncmp(end, "\r\n", 2) == 0 ? 2 : 1;
    lines->used += (size_t)(end - line) + break_bytes;
    *end = '\0';
    return line + (strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
}
