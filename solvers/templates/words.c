#include "solvers/templates/words.h"

#include <float.h>
#include <math.h>

#define SEPARATORS " \t\f\v:=;[]()"

static bool parse_number(const char *text, double *number)
{
    const size_t length = cenn_scan_number(text, number);
    return length > 0 && !text[length];
}

/* The next word of `rest`, which is ended in place, or NULL. */
static char *cut_word(char **rest, const char *separators)
{
    char *word = *rest + strspn(*rest, separators), *end = word + strcspn(word, separators);
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return *word ? word : NULL;
}

bool cenn_parse_boundary(const char *text, cenn_boundary *boundary)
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

/* Reads "Input:P, IniState:1, Boundary:Fixed(0)". It is a comment, so a fault is only a warning. */
static void read_setting(Words *words, char *setting)
{
    CandyHeader *header = &words->header;
    const char *input = "P", *state = NULL;
    for (char *item; (item = cut_word(&setting, ","));) {
        const char *key = cut_word(&item, SEPARATORS);
        const char *value = cut_word(&item, SEPARATORS);
        if (IS_ONE_OF(value, "fixed", "constant", "arbitrary")) {
            const char *inner = cut_word(&item, SEPARATORS);
            value = inner ? inner : "0";
        }
        if (!value)
            continue;
        input = IS_ONE_OF(key, "Input") ? value : input;
        state = IS_ONE_OF(key, "IniState") ? value : state;
        header->needs_bias_map |= IS_ONE_OF(key, "BiasMap") && names_an_image(value);
        header->needs_mask |= IS_ONE_OF(key, "FixedStateMap") && names_an_image(value);
        if (IS_ONE_OF(key, "Boundary") && !cenn_parse_boundary(value, &header->boundary))
            cenn_builder_report(words->builder, CENN_OK, words->line,
                                "ignoring the boundary '%.40s'", value);
    }
    if (!state)
        return;
    header->has_start = true;
    if (!parse_number(state, &header->state))
        header->state = 0;
    const bool alone = !names_an_image(input) || IS_ONE_OF(state, input, "input");
    header->initial = !names_an_image(state) ? CENN_INITIAL_NUMBER
                      : alone                ? CENN_INITIAL_IMAGE
                                             : CENN_INITIAL_SECOND_IMAGE;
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
    char *line = words->last_line ? NULL : cenn_next_line(words->lines);
    if (!line)
        return NULL;
    words->line = words->lines->number;
    char *end_of_file = strchr(line, DOS_END_OF_FILE);
    words->last_line = end_of_file;
    if (end_of_file)
        *end_of_file = '\0';
    char *comment = find_comment(line), *text = comment + strspn(comment, "%# \t");
    for (const char *c = text; starts_with(text, "CNNModel") && *c; c++)
        words->header.discrete |= starts_with(c, "DT-CNN");
    if (starts_with(text, "Setting"))
        read_setting(words, text + strcspn(text, SEPARATORS));
    *comment = '\0';
    return line;
}

void cenn_skip_line(Words *words)
{
    do {
        words->rest = next_line(words);
        words->word = words->rest ? cut_word(&words->rest, SEPARATORS) : NULL;
    } while (words->rest && (!words->word || IS_ONE_OF(words->word, "comment")));
}

void cenn_next_word(Words *words)
{
    words->word =
        words->rest && !words->builder->status ? cut_word(&words->rest, SEPARATORS) : NULL;
    if (!words->word || IS_ONE_OF(words->word, "comment"))
        cenn_skip_line(words);
}

void cenn_open_words(Words *words, TemplateLines *lines)
{
    *words = (Words){.builder = lines->builder, .lines = lines};
    cenn_skip_line(words);
}

bool cenn_take_number(Words *words, double *number)
{
    if (!words->word || !parse_number(words->word, number))
        return false;
    if (fabs(*number) > FLT_MAX)
        REFUSE(words->builder, words->line, "%.40s is too large", words->word);
    cenn_next_word(words);
    return true;
}

int cenn_take_name(Words *words, const char *const names[])
{
    for (int n = 0; names[n]; n++)
        if (TAKE_WORD(words, names[n]))
            return n;
    return -1;
}

size_t cenn_take_numbers(Words *words, double numbers[MAX_TAPS])
{
    size_t count = 0;
    size_t line = words->line;
    for (double number; cenn_take_number(words, &number); line = words->line) {
        if (count == MAX_TAPS) {
            REFUSE(words->builder, line, "more numbers than the limit of %dx%d", CENN_MAX_K,
                   CENN_MAX_K);
            break;
        }
        numbers[count++] = number;
    }
    /* Such a word is a malformed number. Reporting it is clearer than reporting a wrong count. */
    if (words->word && (strchr(words->word, ',') || IS_ONE_OF(words->word, "nan", "inf", "-inf")))
        cenn_refuse_word(words);
    return count;
}

void cenn_refuse_word(const Words *words)
{
    double number;
    if (parse_number(words->word, &number))
        REFUSE(words->builder, words->line, "the number %.40s follows no keyword", words->word);
    REFUSE(words->builder, words->line, "'%.40s' is neither a keyword nor a number%s", words->word,
           strchr(words->word, ',') ? "; write decimals with a point, and split numbers by spaces"
                                    : "");
}
