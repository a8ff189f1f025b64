/* Candy's .tem files, CNNSim's and cenn's own, which are all keywords followed by numbers. */
#include <math.h>
#include <string.h>

#include "tools/formats/template/term_syntax.h"

/* Steps that hold x in place make it chatter, and it never settles. This is MatCNN's time. */
#define CHATTER_TIME 5

typedef enum {
    /* Each of these may come once a layer, */
    FEEDBACK,
    CONTROL,
    CURRENT,
    STATE,
    TAU,
    /* these once a file, */
    LAYERS,
    BOUNDARY,
    SIDES,
    TIME,
    STEP,
    METHOD,
    OUTPUT,
    /* and these any number of times. */
    NEEDS,
    RADIUS,
    LAYER,
    TERM,
    DELAY,
    DELAYED_FEEDBACK,
    DELAYED_CONTROL,
    NONLIN_FEEDBACK,
    NONLIN_CONTROL,
    NONLIN_D,
    KEYWORD_COUNT
} Keyword;

/* The first word of each is the one that messages use. */
static const char *const keywords[KEYWORD_COUNT][3] = {
    [FEEDBACK] = {"feedback", "A"},
    [CONTROL] = {"control", "B"},
    [CURRENT] = {"current", "Z"},
    [STATE] = {"state"},
    [TAU] = {"tau"},
    [LAYERS] = {"layers", "nrlayers"},
    [BOUNDARY] = {"boundary", "C"},
    [SIDES] = {"sides"},
    [TIME] = {"time"},
    [STEP] = {"step"},
    [METHOD] = {"method"},
    [OUTPUT] = {"output"},
    [NEEDS] = {"needs"},
    [RADIUS] = {"neighborhood", "neighbourhood"},
    [LAYER] = {"layer"},
    [TERM] = {"term"},
    [DELAY] = {"delay"},
    [DELAYED_FEEDBACK] = {"delayed_feedback"},
    [DELAYED_CONTROL] = {"delayed_control"},
    [NONLIN_FEEDBACK] = {"nonlin_feedback"},
    [NONLIN_CONTROL] = {"nonlin_control"},
    [NONLIN_D] = {"nonlin_d"},
};

typedef struct {
    Words words;
    Template template;
    Keyword keyword; /* that is being read, */
    Place at;        /* and where it stands */
    size_t layer, k; /* k is 0 until a neighborhood is given */
    double delay;    /* likewise negative */
    Place lone_tap;  /* of a 1×1 matrix that still needs its neighborhood */
    size_t lines[CENN_MAX_SYSTEM_LAYERS][KEYWORD_COUNT];
} Parser;

static const char *name_of(const Parser *p)
{
    return keywords[p->keyword][0];
}

/* `named` counts the words that were taken in place of a number. */
static double single_number(Parser *p, size_t named)
{
    double numbers[MAX_TAPS] = {0};
    const size_t count = named + take_numbers(&p->words, numbers);
    if (count != 1)
        FAIL_AT(p->at, "%s needs one value, not %zu", name_of(p), count);
    return numbers[0];
}

static double positive_number(Parser *p)
{
    const double number = single_number(p, 0);
    if (number <= 0)
        FAIL_AT(p->at, "%s must be above 0, not %g", name_of(p), number);
    return number;
}

static size_t whole_number(Parser *p, int low, int high)
{
    const double number = single_number(p, 0);
    if (number != floor(number) || number < low || number > high)
        FAIL_AT(p->at, "the %s must be a whole number from %d to %d", name_of(p), low, high);
    return (size_t)number;
}

static int named_value(Parser *p, const char *const names[], const char *list)
{
    const int value = take_name(&p->words, names);
    if (value < 0)
        FAIL_AT(p->at, "%s takes %s", name_of(p), list);
    return value;
}

static cenn_boundary read_boundary(Parser *p)
{
    Words *words = &p->words;
    cenn_boundary boundary = {CENN_BOUNDARY_FIXED, 0};
    (void)TAKE_WORD(words, "fixed", "constant");
    const bool named = words->word && parse_boundary(words->word, &boundary) && boundary.kind;
    if (named)
        next_word(words);
    boundary.value = single_number(p, named);
    return boundary;
}

/* Without a neighborhood, the count of taps gives the size. */
static void read_matrix(Parser *p, cenn_term term)
{
    double taps[MAX_TAPS];
    const size_t count = take_numbers(&p->words, taps), root = (size_t)sqrt((double)count);
    const size_t k = p->k ? p->k : root % 2 && root * root == count ? root : 3;
    if (count != k * k)
        FAIL_AT(p->at, "%s (%s) needs %zu numbers, not %zu", name_of(p),
                term.neighbour == CENN_SIGNAL_INPUT ? "B" : "A", k * k, count);
    if (k == 1 && !p->k)
        p->lone_tap = p->at;
    term.weights = cenn_plane_f64(taps, k, k, (ptrdiff_t)k);
    if (term.source + term.to == 0 && term.delay == 0)
        template_add_taps(&p->template, term.neighbour, taps, k);
    else
        template_add_term(&p->template, term, p->at);
}

static void read_weights(Parser *p)
{
    const Keyword key = p->keyword;
    const bool input = key == CONTROL || key == DELAYED_CONTROL || key == NONLIN_CONTROL;
    cenn_term term = {.neighbour = input ? CENN_SIGNAL_INPUT : CENN_SIGNAL_OUTPUT, .to = p->layer};
    term.source = TAKE_WORD(&p->words, "from") ? take_layer(&p->words, &p->template) : p->layer;
    if (key == DELAYED_FEEDBACK || key == DELAYED_CONTROL) {
        if (p->delay < 0)
            FAIL_AT(p->at, "%s needs a delay before it", name_of(p));
        term.delay = p->delay;
    }
    if (key == NONLIN_D)
        read_d_matrix(&p->words, &p->template, term, p->k ? p->k : 3);
    else if (key == NONLIN_FEEDBACK || key == NONLIN_CONTROL)
        read_lettered_matrix(&p->words, &p->template, term, p->k ? p->k : 3);
    else
        read_matrix(p, term);
}

static void read_layer_setting(Parser *p)
{
    TemplateLayer layer = template_layer(&p->template, p->layer);
    if (p->keyword == CURRENT) {
        layer.z = single_number(p, 0);
    } else if (p->keyword == TAU) {
        layer.tau = positive_number(p);
    } else {
        layer.start =
            (Start)(1 + take_name(&p->words, (const char *[]){"input", "required", NULL}));
        layer.start_value = single_number(p, layer.start != START_AT_VALUE);
    }
    template_set_layer(&p->template, p->layer, layer);
}

static void read_run_setting(Parser *p)
{
    Template *t = &p->template;
    switch (p->keyword) {
    case LAYERS:
        t->later_count = whole_number(p, 1, CENN_MAX_SYSTEM_LAYERS) - 1;
        break;
    case BOUNDARY:
        t->boundary = read_boundary(p);
        break;
    case SIDES:
        t->has_sides = true;
        t->sides = read_boundary(p);
        break;
    case TIME:
        t->time = TAKE_WORD(&p->words, "settled") ? 0 : positive_number(p);
        break;
    case STEP:
        t->step = positive_number(p);
        break;
    case METHOD:
        t->method =
            (cenn_method)named_value(p, method_names, "euler, rk4, discrete or discrete-sign");
        break;
    case OUTPUT:
        t->output = (cenn_output)named_value(p, output_names, "clamp, full-range, sign or tanh");
        break;
    default:
        *(named_value(p, (const char *[]){"bias-map", "mask", NULL}, "bias-map or mask")
              ? &t->needs_mask
              : &t->needs_bias_map) = true;
    }
}

static void read_item(Parser *p)
{
    Words *words = &p->words;
    if (p->keyword == RADIUS) {
        const bool first = !p->k;
        p->k = 2 * whole_number(p, 0, CENN_MAX_K / 2) + 1;
        p->lone_tap.line *= !first || p->k > 1;
    } else if (p->keyword == LAYER) {
        p->layer = take_layer(words, &p->template);
        if (IS_ONE_OF(words->word, "-")) /* before its name */
            skip_line(words);
    } else if (p->keyword == TERM) {
        read_term(words, &p->template, p->layer);
    } else if (p->keyword == DELAY) {
        p->delay = take_delay(words);
    } else if (p->keyword <= CONTROL || p->keyword > DELAY) {
        read_weights(p);
    } else if (p->keyword <= TAU) {
        read_layer_setting(p);
    } else {
        read_run_setting(p);
    }
}

static void take_keyword(Parser *p)
{
    Words *words = &p->words;
    p->at = words->at;
    if (IS_ONE_OF(words->word, "new", "template", "label", "loop"))
        FAIL_AT(p->at,
                "'%s' is not supported: give each template of a program its own file, and name "
                "them in a row to 'cenn run'",
                IS_ONE_OF(words->word, "label", "loop") ? words->word : "new template");
    for (p->keyword = 0; !is_one_of(words->word, keywords[p->keyword]);)
        if (++p->keyword == KEYWORD_COUNT)
            refuse_word(words);
    const char *name = keywords[p->keyword][!IS_ONE_OF(words->word, name_of(p))];
    next_word(words);
    size_t *line = &p->lines[p->keyword < LAYERS ? p->layer : 0][p->keyword];
    if (p->keyword <= CONTROL && IS_ONE_OF(words->word, "from"))
        return;
    if (*line && p->keyword < NEEDS)
        FAIL_AT(p->at, "'%s' was already given on line %zu", name, *line);
    *line = p->at.line;
}

static bool uses_input(const Template *template)
{
    bool uses = false;
    for (size_t t = 0; t < template->k * template->k; t++)
        uses |= template->b[t] != 0;
    for (size_t t = 0; t < template->term_count; t++)
        uses |= template->terms[t].neighbour == CENN_SIGNAL_INPUT ||
                template->terms[t].centre == CENN_SIGNAL_INPUT;
    return uses;
}

static void apply_header(Parser *p)
{
    Template *t = &p->template;
    const Header *header = &p->words.header;
    t->start_unknown = !header->has_start && !uses_input(t);
    for (size_t m = 0; m < template_layers(t); m++) {
        const TemplateLayer own = template_layer(t, m);
        t->start_unknown &= !p->lines[m][STATE];
        if (!p->lines[m][STATE])
            template_set_layer(t, m,
                               (TemplateLayer){own.z, own.tau, header->start, header->start_value});
    }
    if (!p->lines[0][BOUNDARY])
        t->boundary = header->boundary;
    if (!p->lines[0][METHOD] && header->discrete)
        t->method = CENN_METHOD_DISCRETE;
    t->needs_bias_map |= header->needs_bias_map;
    t->needs_mask |= header->needs_mask;
    for (size_t n = 0; n < t->term_count && p->lines[0][NONLIN_D] && !p->lines[0][TIME]; n++)
        if (t->terms[n].centre == CENN_SIGNAL_STATE && t->terms[n].f.kind != CENN_FUNCTION_LINES)
            t->time = CHATTER_TIME;
}

Template template_read(const char *path)
{
    Parser p = {.template = {.name = path, .result = "from a file"}, .delay = -1};
    template_guard(&p.template);
    words_open(&p.words, path);
    if (!p.words.word)
        fail("%s: holds no template", p.words.at.path);
    while (p.words.word) {
        take_keyword(&p);
        read_item(&p);
    }
    if (p.lone_tap.line)
        FAIL_AT(p.lone_tap, "%s", "a matrix needs 9 numbers, not 1, unless the neighborhood is 0");
    if (!p.template.k)
        p.template.k = p.k ? p.k : 3;
    apply_header(&p);
    input_close(&p.words.input);
    unguard(&p.template);
    return p.template;
}
