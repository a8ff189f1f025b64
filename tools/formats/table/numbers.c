#include "tools/formats/table/numbers.h"

#include <stdint.h>
#include <stdio.h>

#include "tools/formats/error.h"
#include "tools/formats/number.h"

#define DIGITS "0123456789"

enum {
    MAX_EXACT_DIGITS = 15
};

static const char signs[] = {[MARK_POINT] = '.', [MARK_COMMA] = ','};

static DecimalMark other(DecimalMark mark)
{
    return mark == MARK_POINT ? MARK_COMMA : MARK_POINT;
}

/*
 * Most pixels are so short that both the digits and the power of ten are exact. One division then
 * rounds as strtod does, in a fraction of its time.
 */
static bool parse_short(const char *text, bool may_have_point, double *number)
{
    const char *digits = text + (*text == '-'), *c = digits;
    int64_t whole = 0, scale = 1;
    for (; '0' <= *c && *c <= '9' && c - digits < MAX_EXACT_DIGITS; c++)
        whole = 10 * whole + (*c - '0');
    if (c == digits)
        return false;
    if (may_have_point && *c == '.')
        for (c++; '0' <= *c && *c <= '9' && c - digits <= MAX_EXACT_DIGITS; c++, scale *= 10)
            whole = 10 * whole + (*c - '0');
    *number = (digits > text ? -1.0 : 1.0) * (double)whole / (double)scale;
    return !*c;
}

/* Parses a number with thousands separators, such as 12,345.6 if `decimal` is the point. */
static bool parse_grouped(const char *text, DecimalMark decimal, double *number)
{
    char copy[64];
    const size_t sign = *text == '-' || *text == '+', lead = strspn(text + sign, DIGITS);
    size_t length = sign + lead;
    const char *rest = text + length, group = signs[other(decimal)];
    if (lead < 1 || lead > 3 || text[sign] == '0' || *rest != group || strlen(text) >= sizeof copy)
        return false;
    memcpy(copy, text, length);
    for (; *rest == group && strspn(rest + 1, DIGITS) == 3; rest += 4, length += 3)
        memcpy(copy + length, rest + 1, 3);
    memcpy(copy + length, rest, strlen(rest) + 1);
    return (!*rest || *rest == signs[decimal]) && parse_decimal(copy, number);
}

bool marks_parse(Marks *marks, const char *text, size_t line, double *number)
{
    if (parse_short(text, marks->given == MARK_POINT || marks->seen[MARK_POINT].is_decimal, number))
        return true;
    if (marks->given)
        return strchr(text, signs[other(marks->given)]) ? parse_grouped(text, marks->given, number)
                                                        : parse_decimal(text, number);
    const bool is_plain = parse_decimal(text, number);
    for (DecimalMark mark = MARK_POINT; mark <= MARK_COMMA; mark++) {
        double thousands;
        if (!is_plain && parse_grouped(text, mark, number))
            return marks->seen[mark].is_decimal = true;
        if (!is_plain || marks->seen[mark].is_decimal || !strchr(text, signs[mark]))
            continue;
        marks->seen[mark].is_decimal = !parse_grouped(text, other(mark), &thousands);
        if (!marks->seen[mark].line) {
            marks->seen[mark].line = line;
            (void)snprintf(marks->seen[mark].example, sizeof marks->seen[mark].example, "%s", text);
        }
    }
    return is_plain;
}

void marks_check(const Marks *marks, const char *path, char separator)
{
    for (DecimalMark mark = MARK_COMMA; mark >= MARK_POINT; mark--) {
        const bool has_other = marks->seen[other(mark)].is_decimal || marks->seen[other(mark)].line;
        const bool is_usual = !has_other && mark == MARK_POINT && separator != ';';
        if (marks->seen[mark].line && !marks->seen[mark].is_decimal && !is_usual)
            warn("%s:%zu: '%s' was read as having decimals, not thousands; give --decimal-mark "
                 "point or comma",
                 path, marks->seen[mark].line, marks->seen[mark].example);
    }
}
