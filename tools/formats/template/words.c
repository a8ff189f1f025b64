#include "tools/formats/template/words.h"

#include <float.h>
#include <strings.h>

#include "tools/formats/number.h"

#define SEPARATORS " \t\f\v:=;[]()"

bool is_one_of(const char *word, const char *const names[])
{
    for (; word && *names; names++)
        if (strcasecmp(word, *names) == 0)
            return true;
    return false;
}

bool parse_boundary(const char *text, cenn_boundary *boundary)
{
    double level;
    if (IS_ONE_OF(text, "zero-flux", "zeroflux", "zero_flux", "neumann"))
        *boundary = (cenn_boundary){CENN_BOUNDARY_ZERO_FLUX, 0};
    else if (IS_ONE_OF(text, "periodic", "torus", "toroidal"))
        *boundary = (cenn_boundary){CENN_BOUNDARY_PERIODIC, 0};
    else if (parse_number(text, &level) && fabs(level) <= FLT_MAX)
        *boundary = (cenn_boundary){CENN_BOUNDARY_FIXED, level};
    else
        return false;
    return true;
}

static bool names_an_image(const char *value)
{
    double unused;
    return !parse_number(value, &unused) && !IS_ONE_OF(value, "-", "arbitrary", "none");
}

/* "Input:P, IniState:1, Boundary:Fixed(0)". As it is a comment, what is unclear only warns. */
static void read_setting(Words *words, char *setting)
{
    Header *header = &words->header;
    const char *input = "P", *state = NULL;
    for (char *next, *item = strtok_r(setting, ",", &next); item;
         item = strtok_r(NULL, ",", &next)) {
        char *rest;
        const char *key = strtok_r(item, SEPARATORS, &rest);
        const char *value = key ? strtok_r(NULL, SEPARATORS, &rest) : NULL;
        if (IS_ONE_OF(value, "fixed", "constant", "arbitrary")) {
            const char *inner = strtok_r(NULL, SEPARATORS, &rest);
            value = inner ? inner : "0";
        }
        if (!value)
            continue;
        input = IS_ONE_OF(key, "Input") ? value : input;
        state = IS_ONE_OF(key, "IniState") ? value : state;
        header->needs_bias_map |= IS_ONE_OF(key, "BiasMap") && names_an_image(value);
        header->needs_mask |= IS_ONE_OF(key, "FixedStateMap") && names_an_image(value);
        if (IS_ONE_OF(key, "Boundary") && !parse_boundary(value, &header->boundary))
            warn("%s:%zu: ignoring the boundary '%.40s'", words->at.path, words->at.line, value);
    }
    if (!state)
        return;
    header->has_start = true;
    if (!parse_number(state, &header->start_value))
        header->start_value = 0;
    const bool alone = !names_an_image(input) || IS_ONE_OF(state, input, "input");
    header->start = !names_an_image(state) ? START_AT_VALUE
                    : alone                ? START_AT_IMAGE
                                           : START_AT_SECOND_IMAGE;
}

/* Candy also marks a neighbour with #, as in x-u# and u#-x. */
static char *find_comment(char *line)
{
    char *mark = line + strcspn(line, "%#");
    while (*mark == '#' && mark > line && strchr("uxyUXY", mark[-1]) &&
           (mark[1] == '-' || (mark > line + 1 && mark[-2] == '-')))
        mark += 1 + strcspn(mark + 1, "%#");
    return mark;
}

static char *next_line(Words *words)
{
    char *line = words->last_line ? NULL : input_line(&words->input);
    if (!line)
        return NULL;
    words->at.line = words->input.line_number;
    char *end_of_file = strchr(line, '\x1a'); /* DOS's */
    words->last_line = end_of_file;
    if (end_of_file)
        *end_of_file = '\0';
    char *comment = find_comment(line), *text = comment + strspn(comment, "%# \t");
    for (const char *c = text; strncasecmp(text, "CNNModel", 8) == 0 && *c; c++)
        words->header.discrete |= strncasecmp(c, "DT-CNN", 6) == 0;
    if (strncasecmp(text, "Setting", 7) == 0)
        read_setting(words, text + strcspn(text, SEPARATORS));
    *comment = '\0';
    return line;
}

void skip_line(Words *words)
{
    do {
        char *line = next_line(words);
        words->word = line ? strtok_r(line, SEPARATORS, &words->rest) : NULL;
        if (!line)
            return;
    } while (!words->word || IS_ONE_OF(words->word, "comment"));
}

void next_word(Words *words)
{
    words->word = strtok_r(NULL, SEPARATORS, &words->rest);
    if (!words->word || IS_ONE_OF(words->word, "comment"))
        skip_line(words);
}

void words_open(Words *words, const char *path)
{
    *words = (Words){0};
    input_open(&words->input, path);
    words->input.byte_limit = MAX_TEMPLATE_BYTES;
    words->at.path = words->input.path;
    skip_line(words);
}

bool take_number(Words *words, double *number)
{
    if (!words->word || !parse_number(words->word, number))
        return false;
    if (fabs(*number) > FLT_MAX)
        FAIL_AT(words->at, "%.40s is too large", words->word);
    next_word(words);
    return true;
}

int take_name(Words *words, const char *const names[])
{
    for (int n = 0; names[n]; n++)
        if (TAKE_WORD(words, names[n]))
            return n;
    return -1;
}

size_t take_numbers(Words *words, double numbers[MAX_TAPS])
{
    size_t count = 0;
    Place at = words->at;
    for (double number; take_number(words, &number); at = words->at) {
        if (count == MAX_TAPS)
            FAIL_AT(at, "more numbers than the limit of %dx%d", CENN_MAX_K, CENN_MAX_K);
        numbers[count++] = number;
    }
    /* No keyword looks like this, and it is the cause of whatever count is then wrong. */
    if (words->word && (strchr(words->word, ',') || IS_ONE_OF(words->word, "nan", "inf", "-inf")))
        refuse_word(words);
    return count;
}

void refuse_word(const Words *words)
{
    double number;
    if (parse_number(words->word, &number))
        FAIL_AT(words->at, "the number %.40s follows no keyword", words->word);
    FAIL_AT(words->at, "'%.40s' is neither a keyword nor a number%s", words->word,
            strchr(words->word, ',') ? "; write decimals with a point, and split numbers by spaces"
                                     : "");
}
