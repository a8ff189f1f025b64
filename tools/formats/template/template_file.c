/* Candy's .tem files, CNNSim's and cenn's own, which are all keywords followed by numbers. */
#include <float.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "tools/formats/error.h"
#include "tools/formats/input.h"
#include "tools/formats/number.h"
#include "tools/formats/template/template.h"

#define SEPARATORS " \t\f\v:=;[]()"

enum {
    MAX_TAPS = CENN_MAX_K * CENN_MAX_K,
    MAX_FILE_BYTES = 1 << 20
};

typedef enum {
    RADIUS,
    FEEDBACK,
    CONTROL,
    CURRENT,
    BOUNDARY,
    STATE,
    TIME,
    PART_COUNT
} PartName;

typedef struct {
    size_t line, count; /* line 0: absent */
    double numbers[MAX_TAPS];
} Part;

typedef struct {
    Input input;
    Template template;
    Part parts[PART_COUNT], *open;
} Parser;

#define FAIL_AT(parser, line, format, ...) \
    fail("%s:%zu: " format, (parser)->input.path, line, __VA_ARGS__)
#define FAIL_HERE(parser, ...) FAIL_AT(parser, (parser)->input.line_number, __VA_ARGS__)

/* The first word of each is the one that messages use. */
static const char *const part_names[PART_COUNT][4] = {
    [RADIUS] = {"neighborhood", "neighbourhood"},
    [FEEDBACK] = {"feedback", "A"},
    [CONTROL] = {"control", "B"},
    [CURRENT] = {"current", "Z"},
    [BOUNDARY] = {"boundary", "C"},
    [STATE] = {"state"},
    [TIME] = {"time"},
};

static bool is_one_of(const char *word, const char *const words[])
{
    for (; *words; words++)
        if (strcasecmp(word, *words) == 0)
            return true;
    return false;
}

#define IS_ONE_OF(word, ...) is_one_of(word, (const char *const[]){__VA_ARGS__, NULL})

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

static bool is_fixed(const char *word)
{
    return IS_ONE_OF(word, "fixed", "constant");
}

/* "Input:P, IniState:1, Boundary:Fixed(0)". As it is a comment, what is unclear only warns. */
static void read_setting(Parser *parser, char *setting)
{
    Template *template = &parser->template;
    const char *input = "P";
    for (char *next, *item = strtok_r(setting, ",", &next); item;
         item = strtok_r(NULL, ",", &next)) {
        char *rest;
        const char *key = strtok_r(item, SEPARATORS, &rest);
        const char *value = key ? strtok_r(NULL, SEPARATORS, &rest) : NULL;
        if (!value)
            continue;
        if (IS_ONE_OF(key, "Input")) {
            input = value;
        } else if (IS_ONE_OF(key, "IniState") && !parser->parts[STATE].line &&
                   !parse_number(value, &template->start_value)) {
            double unused;
            const bool no_input =
                parse_number(input, &unused) || IS_ONE_OF(input, "arbitrary", "none");
            template->start_value = 0;
            template->start = IS_ONE_OF(value, "arbitrary") ? START_AT_VALUE
                              : no_input || IS_ONE_OF(value, input, "input")
                                  ? START_AT_IMAGE
                                  : START_AT_SECOND_IMAGE;
        } else if (IS_ONE_OF(key, "Boundary") && !parser->parts[BOUNDARY].line) {
            const char *level = is_fixed(value) ? strtok_r(NULL, SEPARATORS, &rest) : value;
            if (level && !parse_boundary(level, &template->boundary) &&
                !IS_ONE_OF(level, "arbitrary"))
                warn("%s:%zu: ignoring the boundary '%.40s'", parser->input.path,
                     parser->input.line_number, level);
        }
    }
}

static void refuse_unsupported(const Parser *parser, const char *word)
{
    const char *name = IS_ONE_OF(word, "from")  ? "feedback from"
                       : IS_ONE_OF(word, "new") ? "new template"
                                                : word;
    if (name != word ||
        IS_ONE_OF(word, "nrlayers", "layer", "nonlin_feedback", "nonlin_control", "nonlin_d",
                  "delay", "delayed_feedback", "delayed_control", "label", "loop"))
        FAIL_HERE(parser, "'%s' is not supported: cenn runs a single linear layer", name);
}

static void add_number(Parser *parser, const char *word, double number)
{
    Part *part = parser->open;
    if (!part)
        FAIL_HERE(parser, "the number %.40s follows no keyword", word);
    if (fabs(number) > FLT_MAX)
        FAIL_HERE(parser, "%.40s is too large", word);
    if (part->count == MAX_TAPS)
        FAIL_HERE(parser, "a template is larger than the limit of %dx%d", CENN_MAX_K, CENN_MAX_K);
    part->numbers[part->count++] = number;
}

/* A word that stands in for the open part's number. */
static bool read_named_value(Parser *parser, const char *word)
{
    Template *template = &parser->template;
    if (parser->open == &parser->parts[STATE] && IS_ONE_OF(word, "input", "required")) {
        template->start = IS_ONE_OF(word, "input") ? START_AT_IMAGE : START_AT_SECOND_IMAGE;
        return true;
    }
    return (parser->open == &parser->parts[TIME] && IS_ONE_OF(word, "settled")) ||
           (parser->open == &parser->parts[BOUNDARY] && parse_boundary(word, &template->boundary));
}

/* `rest` is what follows on the line. */
static void read_word(Parser *parser, const char *word, const char *rest)
{
    double number;
    if (parse_number(word, &number)) {
        add_number(parser, word, number);
        return;
    }
    if (parser->open == &parser->parts[BOUNDARY] && is_fixed(word))
        return;
    if (read_named_value(parser, word)) {
        add_number(parser, word, NAN);
        return;
    }
    refuse_unsupported(parser, word);
    for (PartName p = 0; p < PART_COUNT; p++) {
        if (!is_one_of(word, part_names[p]))
            continue;
        if (p == FEEDBACK && strncasecmp(rest + strspn(rest, SEPARATORS), "from", 4) == 0)
            refuse_unsupported(parser, "from");
        if (parser->parts[p].line)
            FAIL_HERE(parser, "'%s' was already given on line %zu", word, parser->parts[p].line);
        parser->open = &parser->parts[p];
        parser->open->line = parser->input.line_number;
        return;
    }
    FAIL_HERE(parser, "'%.40s' is neither a keyword nor a number%s", word,
              strchr(word, ',') ? "; write decimals with a point, and split numbers by spaces"
                                : "");
}

/* False after DOS's end-of-file byte. */
static bool read_line(Parser *parser, char *line)
{
    char *end_of_file = strchr(line, '\x1a'), *rest;
    if (end_of_file)
        *end_of_file = '\0';
    char *comment = line + strcspn(line, "%#"), *text = comment + strspn(comment, "%# \t");
    const bool is_setting = strncasecmp(text, "Setting", 7) == 0;
    *comment = '\0';
    for (const char *word = strtok_r(line, SEPARATORS, &rest); word && !IS_ONE_OF(word, "comment");
         word = strtok_r(NULL, SEPARATORS, &rest))
        read_word(parser, word, rest ? rest : "");
    if (is_setting)
        read_setting(parser, text + strcspn(text, SEPARATORS));
    return !end_of_file;
}

static double single_number(const Parser *parser, PartName name)
{
    const Part *part = &parser->parts[name];
    if (part->line && part->count != 1)
        FAIL_AT(parser, part->line, "%s needs one value, not %zu", part_names[name][0],
                part->count);
    return part->numbers[0];
}

/* Without a radius, the count of taps gives the size. */
static size_t template_size(const Parser *parser)
{
    const Part *parts = parser->parts;
    const double radius = single_number(parser, RADIUS);
    if (radius != floor(radius) || radius < 0 || 2 * radius + 1 > CENN_MAX_K)
        FAIL_AT(parser, parts[RADIUS].line, "the neighborhood must be a whole number from 0 to %d",
                CENN_MAX_K / 2);
    if (parts[RADIUS].line)
        return 2 * (size_t)radius + 1;
    const size_t count = parts[parts[FEEDBACK].line ? FEEDBACK : CONTROL].count;
    for (size_t k = 5; k <= CENN_MAX_K; k += 2)
        if (k * k == count)
            return k;
    return 3;
}

/* NaN unless the part holds a number. */
static double given_number(const Parser *parser, PartName name)
{
    return parser->parts[name].line ? single_number(parser, name) : NAN;
}

static void take_run_settings(Parser *parser)
{
    Template *template = &parser->template;
    const double level = given_number(parser, BOUNDARY), state = given_number(parser, STATE),
                 time = given_number(parser, TIME);
    if (!isnan(level))
        template->boundary = (cenn_boundary){CENN_BOUNDARY_FIXED, level};
    if (!isnan(state)) {
        template->start = START_AT_VALUE;
        template->start_value = state;
    }
    if (time <= 0)
        FAIL_AT(parser, parser->parts[TIME].line, "time must be above 0 or 'settled', not %g",
                time);
    template->time = isnan(time) ? 0 : time;
}

Template template_read(const char *path)
{
    Parser parser = {.template = {.name = path, .result = "from a file"}};
    input_open(&parser.input, path);
    parser.input.byte_limit = MAX_FILE_BYTES;
    for (char *line; (line = input_line(&parser.input)) && read_line(&parser, line);)
        continue;
    if (!parser.open)
        fail("%s: holds no template", parser.input.path);

    Template *template = &parser.template;
    const size_t k = template->k = template_size(&parser);
    for (PartName p = FEEDBACK; p <= CONTROL; p++) {
        const Part *part = &parser.parts[p];
        if (part->line && part->count != k * k)
            FAIL_AT(&parser, part->line, "%s (%s) needs %zu numbers, not %zu", part_names[p][0],
                    part_names[p][1], k * k, part->count);
        memcpy(p == FEEDBACK ? template->a : template->b, part->numbers, sizeof part->numbers);
    }
    template->z = single_number(&parser, CURRENT);
    take_run_settings(&parser);
    input_close(&parser.input);
    return *template;
}
