/* Candy's .tem files, CNNSim's and cenn's own, which are all keywords followed by numbers. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "solvers/templates/sources.h"
#include "solvers/templates/term_syntax.h"

/* A step function of x makes it chatter and never settle, so the run gets MatCNN's usual time. */
#define CHATTER_TIME 5

typedef enum {
    /* Each of these may come once a layer, */
    FEEDBACK,
    CONTROL,
    CURRENT,
    STATE,
    TAU,
    TAU_MAP,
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
    [TAU_MAP] = {"tau-map"},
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
    Builder *builder;
    cenn_template *template;
    Keyword keyword; /* the keyword that is being read */
    size_t line;     /* the line on which it stands */
    size_t layer, k; /* k is 0 until a neighborhood is given */
    double delay;    /* negative until a delay is given */
    size_t lone_tap; /* the line of a 1×1 matrix that still needs its neighborhood */
    size_t lines[CENN_MAX_SYSTEM_LAYERS][KEYWORD_COUNT];
    /* Kept here until the number of layers is known. */
    cenn_plane tau_grids[CENN_MAX_SYSTEM_LAYERS];
} Parser;

static const char *name_of(const Parser *p)
{
    return keywords[p->keyword][0];
}

/* `named` counts the words that were taken in place of a number. */
static double single_number(Parser *p, size_t named)
{
    double numbers[MAX_TAPS] = {0};
    const size_t count = named + cenn_take_numbers(&p->words, numbers);
    if (count != 1)
        REFUSE(p->builder, p->line, "%s needs one value, not %zu", name_of(p), count);
    return numbers[0];
}

static double positive_number(Parser *p)
{
    const double number = single_number(p, 0);
    if (number <= 0)
        REFUSE(p->builder, p->line, "%s must be above 0, not %s", name_of(p), BRIEFLY(number));
    return number;
}

static size_t whole_number(Parser *p, int low, int high)
{
    const double number = single_number(p, 0);
    if (number != floor(number) || number < low || number > high)
        REFUSE(p->builder, p->line, "the %s must be a whole number from %d to %d", name_of(p), low,
               high);
    return p->builder->status ? (size_t)low : (size_t)number;
}

static int named_value(Parser *p, const char *const names[], const char *list)
{
    const int value = cenn_take_name(&p->words, names);
    if (value < 0)
        REFUSE(p->builder, p->line, "%s takes %s", name_of(p), list);
    return value < 0 ? 0 : value;
}

static cenn_boundary read_boundary(Parser *p)
{
    Words *words = &p->words;
    cenn_boundary boundary = {CENN_BOUNDARY_FIXED, 0};
    (void)TAKE_WORD(words, "fixed", "constant");
    const bool named = words->word && cenn_parse_boundary(words->word, &boundary) && boundary.kind;
    if (named)
        cenn_next_word(words);
    boundary.value = single_number(p, named);
    return boundary;
}

/* Without a neighborhood, the count of taps gives the size. */
static void read_matrix(Parser *p, cenn_term term)
{
    double taps[MAX_TAPS];
    const size_t count = cenn_take_numbers(&p->words, taps), root = (size_t)sqrt((double)count);
    const size_t k = p->k ? p->k : root % 2 && root * root == count ? root : USUAL_K;
    if (count != k * k)
        REFUSE(p->builder, p->line, "%s (%s) needs %zu numbers, not %zu", name_of(p),
               term.neighbour == CENN_SIGNAL_INPUT ? "B" : "A", k * k, count);
    if (k == 1 && !p->k)
        p->lone_tap = p->line;
    term.weights = cenn_plane_f64(taps, k, k, (ptrdiff_t)k);
    if (term.source + term.to == 0 && term.delay == 0)
        cenn_builder_add_taps(p->builder, term.neighbour, taps, k);
    else
        cenn_builder_add_term(p->builder, &term, NULL, p->line);
}

static void read_weights(Parser *p)
{
    const Keyword key = p->keyword;
    const bool input = key == CONTROL || key == DELAYED_CONTROL || key == NONLIN_CONTROL;
    cenn_term term = {.neighbour = input ? CENN_SIGNAL_INPUT : CENN_SIGNAL_OUTPUT, .to = p->layer};
    term.source = TAKE_WORD(&p->words, "from") ? cenn_take_layer(&p->words) : p->layer;
    if (key == DELAYED_FEEDBACK || key == DELAYED_CONTROL) {
        if (p->delay < 0)
            REFUSE(p->builder, p->line, "%s needs a delay before it", name_of(p));
        term.delay = p->delay;
    }
    if (key == NONLIN_D)
        cenn_read_d_matrix(&p->words, term, p->k ? p->k : USUAL_K);
    else if (key == NONLIN_FEEDBACK || key == NONLIN_CONTROL)
        cenn_read_lettered_matrix(&p->words, term, p->k ? p->k : USUAL_K);
    else
        read_matrix(p, term);
}

static void read_tau_grid(Parser *p)
{
    const cenn_plane grid = cenn_take_grids(&p->words, "tau maps", 1);
    for (size_t n = 0; !p->builder->status && n < grid.rows * grid.cols; n++) {
        const double tau = ((const double *)grid.data)[n];
        if (tau < FLT_MIN)
            REFUSE(p->builder, p->line, "a tau map must be above 0, not %s", BRIEFLY(tau));
    }
    for (size_t m = 0; m < CENN_MAX_SYSTEM_LAYERS; m++) {
        const cenn_plane other = p->tau_grids[m];
        if (other.data && (other.rows != grid.rows || other.cols != grid.cols))
            REFUSE(p->builder, p->line,
                   "the tau map on line %zu is %zux%zu, and all must be of one size",
                   p->lines[m][TAU_MAP], other.rows, other.cols);
    }
    p->tau_grids[p->layer] = grid;
}

static void read_layer_setting(Parser *p)
{
    cenn_template_layer *layer = &p->template->layers[p->layer];
    if (p->keyword == CURRENT) {
        layer->bias = single_number(p, 0);
    } else if (p->keyword == TAU) {
        layer->tau = positive_number(p);
    } else if (p->keyword == TAU_MAP) {
        read_tau_grid(p);
    } else {
        const int image = cenn_take_name(&p->words, (const char *[]){"input", "required", NULL});
        layer->initial = (cenn_initial)(1 + image);
        layer->state = single_number(p, layer->initial != CENN_INITIAL_NUMBER);
    }
}

static void read_run_setting(Parser *p)
{
    cenn_template_spec *t = &p->template->spec;
    switch (p->keyword) {
    case LAYERS:
        t->layer_count = whole_number(p, 1, CENN_MAX_SYSTEM_LAYERS);
        break;
    case BOUNDARY:
        t->boundary = read_boundary(p);
        break;
    case SIDES:
        p->template->sides = read_boundary(p);
        t->sides = &p->template->sides;
        break;
    case TIME:
        t->time = TAKE_WORD(&p->words, "settled") ? 0 : positive_number(p);
        break;
    case STEP:
        t->step = positive_number(p);
        break;
    case METHOD:
        t->method = (cenn_method)named_value(p, cenn_method_names,
                                             "euler, rk4, rk45, discrete or discrete-sign");
        break;
    case OUTPUT:
        t->output =
            (cenn_output)named_value(p, cenn_output_names, "clamp, full-range, sign or tanh");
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
        p->lone_tap *= !first || p->k > 1;
    } else if (p->keyword == LAYER) {
        p->layer = cenn_take_layer(words);
        if (IS_ONE_OF(words->word, "-")) /* before its name */
            cenn_skip_line(words);
    } else if (p->keyword == TERM) {
        cenn_read_term(words, p->layer);
    } else if (p->keyword == DELAY) {
        p->delay = cenn_take_delay(words);
    } else if (p->keyword <= CONTROL || p->keyword > DELAY) {
        read_weights(p);
    } else if (p->keyword <= TAU_MAP) {
        read_layer_setting(p);
    } else {
        read_run_setting(p);
    }
}

static void take_keyword(Parser *p)
{
    Words *words = &p->words;
    p->line = words->line;
    if (IS_ONE_OF(words->word, "new", "template", "label", "loop"))
        REFUSE(p->builder, p->line,
               "'%s' is not supported: give each template of a program its own file, and name "
               "them in a row to 'cenn run'",
               IS_ONE_OF(words->word, "label", "loop") ? words->word : "new template");
    for (p->keyword = 0; !is_one_of(words->word, keywords[p->keyword]);) {
        if (++p->keyword == KEYWORD_COUNT) {
            cenn_refuse_word(words);
            return;
        }
    }
    const char *name = keywords[p->keyword][!IS_ONE_OF(words->word, name_of(p))];
    cenn_next_word(words);
    size_t *line = &p->lines[p->keyword < LAYERS ? p->layer : 0][p->keyword];
    if (p->keyword <= CONTROL && IS_ONE_OF(words->word, "from"))
        return;
    if (*line && p->keyword < NEEDS)
        REFUSE(p->builder, p->line, "'%s' was already given on line %zu", name, *line);
    *line = p->line;
}

static bool uses_input(const cenn_template *template)
{
    const cenn_template_spec *t = &template->spec;
    bool uses = false;
    for (size_t n = 0; n < template->k * template->k; n++)
        uses |= template->b[n] != 0;
    for (size_t n = 0; n < t->term_count; n++) {
        uses |=
            t->terms[n].neighbour == CENN_SIGNAL_INPUT || t->terms[n].centre == CENN_SIGNAL_INPUT;
        for (size_t f = 0; f < t->products[n].count; f++)
            uses |= t->products[n].factors[f].signal == CENN_SIGNAL_INPUT;
    }
    return uses;
}

static void apply_header(Parser *p)
{
    cenn_template_spec *t = &p->template->spec;
    const CandyHeader *header = &p->words.header;
    t->ignores_image = !header->has_start && !uses_input(p->template);
    for (size_t m = 0; m < t->layer_count; m++) {
        if (p->lines[m][STATE]) {
            t->ignores_image = false;
        } else {
            p->template->layers[m].initial = header->initial;
            p->template->layers[m].state = header->state;
        }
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

/* If any layer has a grid, the others get one of ones. */
static void stack_tau_grids(Parser *p)
{
    cenn_template_spec *t = &p->template->spec;
    cenn_plane stack = CENN_NO_PLANE;
    for (size_t m = 0; m < t->layer_count; m++)
        stack = p->tau_grids[m].data ? p->tau_grids[m] : stack;
    if (!stack.data)
        return;
    const size_t cells = stack.rows * stack.cols;
    stack.rows *= t->layer_count;
    double *taus = stack.data =
        cenn_builder_scratch(p->builder, t->layer_count * cells * sizeof *taus);
    for (size_t n = 0; taus && n < t->layer_count * cells; n++) {
        const double *own = p->tau_grids[n / cells].data;
        taus[n] = own ? own[n % cells] : 1;
    }
    t->tau_map = cenn_builder_keep_plane(p->builder, &stack, CENN_F64);
    free(taus);
}

void cenn_read_keywords(TemplateLines *lines)
{
    Builder *builder = lines->builder;
    Parser p = {.builder = builder, .template = builder->template, .delay = -1};
    p.template->spec.description = "from a file";
    cenn_open_words(&p.words, lines);
    if (!p.words.word)
        REFUSE(builder, 0, "holds no template");
    while (p.words.word && !builder->status) {
        take_keyword(&p);
        if (!builder->status)
            read_item(&p);
    }
    if (p.lone_tap)
        REFUSE(builder, p.lone_tap,
               "a matrix needs 9 numbers, not 1, unless the neighborhood is 0");
    p.template->k = p.template->k ? p.template->k : p.k;
    apply_header(&p);
    stack_tau_grids(&p);
    for (size_t m = 0; m < CENN_MAX_SYSTEM_LAYERS; m++)
        free(p.tau_grids[m].data);
    cenn_builder_seal(builder);
}
