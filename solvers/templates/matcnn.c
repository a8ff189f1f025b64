/*
 * MatCNN's libraries: MATLAB files that assign numbers and matrices. Other MATLAB is skipped, and
 * is an error only for a template that depends on it.
 */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "solvers/templates/sources.h"
#include "solvers/templates/words.h"

#define MATCNN_STEP 0.2
#define MATCNN_TIME 5

enum {
    MAX_VARIABLES = 4096,
    NAME_BYTES = 64 /* MATLAB's own limit */
};

typedef struct {
    size_t rows, cols;
    double numbers[MAX_TAPS];
} Matrix;

typedef struct Variable {
    struct Variable *earlier;
    char name[NAME_BYTES];
    size_t line;
    Matrix value;
    cenn_template_report fault; /* why the value is unknown, if the message is not empty */
} Variable;

typedef struct {
    Builder *builder;
    TemplateLines *lines;
    const char *next; /* in the line */
    Variable *last;
    size_t count;
    int brackets, blocks; /* how many [ ] are open, and how many statements such as `if` */
} Library;

#define REFUSE_HERE(l, ...) REFUSE((l)->builder, (l)->lines->number, __VA_ARGS__)

static bool is_name_character(char c)
{
    return is_letter_or_digit(c) || c == '_';
}

/* Cuts off the comment, and hides the punctuation in strings, so that it cannot end a statement. */
static void clean_line(char *line)
{
    char quote = 0, *c = line;
    for (; *c && *c != DOS_END_OF_FILE && (quote || *c != '%'); c++) {
        const bool transposes = c > line && (is_name_character(c[-1]) || strchr(")]}.", c[-1]));
        if (quote && *c == quote)
            quote = 0;
        else if (quote && strchr("[](){};,.=", *c))
            *c = '_';
        else if (!quote && (*c == '"' || (*c == '\'' && !transposes)))
            quote = *c;
    }
    *c = '\0';
}

static bool holds_only(const char *line, const char *mark)
{
    line += strspn(line, " \t");
    return starts_with(line, mark) && !line[strlen(mark) + strspn(line + strlen(mark), " \t")];
}

/* Passes over block comments, which may nest. */
static bool next_line(Library *l)
{
    char *line;
    for (size_t comments = 0; (line = cenn_next_line(l->lines));) {
        if (holds_only(line, "%{"))
            comments++;
        else if (comments)
            comments -= holds_only(line, "%}");
        else
            break;
    }
    if (line) {
        clean_line(line);
        l->next = line;
    }
    return line;
}

/* The next character other than a space, or 0 at the line's end and after a failure. */
static char peek(Library *l)
{
    do
        l->next += strspn(l->next, " \t\f\v");
    while (strncmp(l->next, "...", 3) == 0 && next_line(l));
    return (char)(l->builder->status ? 0 : *l->next);
}

static bool take(Library *l, char wanted)
{
    return peek(l) == wanted && l->next++;
}

static void refuse(const Library *l)
{
    REFUSE_HERE(l, "only numbers, matrices and products of them may be assigned; found '%.40s'",
                *l->next ? l->next : "the line's end");
}

static bool take_identifier(Library *l, char name[NAME_BYTES])
{
    size_t length = 0;
    if (!is_letter(peek(l)))
        return false;
    while (is_name_character(l->next[length]))
        length++;
    if (length >= NAME_BYTES) {
        REFUSE_HERE(l, "a name is longer than the limit of %d letters", NAME_BYTES - 1);
        return false;
    }
    memcpy(name, l->next, length);
    name[length] = '\0';
    l->next += length;
    return true;
}

static double take_literal(Library *l)
{
    double number;
    const size_t length = cenn_scan_number(l->next, &number);
    if (!length)
        refuse(l);
    l->next += length;
    return number;
}

/* One number of a matrix, which may be a fraction. */
static double take_entry(Library *l)
{
    double number = take_literal(l);
    while (take(l, '/') && peek(l))
        number /= take_literal(l);
    /* MATLAB reads 1-2 as one number, so it must not pass for two. */
    if (!l->builder->status && (*l->next == '-' || *l->next == '+') && !strchr(" \t", l->next[-1]))
        refuse(l);
    (void)take(l, ',');
    return number;
}

static Matrix take_matrix(Library *l)
{
    const size_t start = l->lines->number;
    Matrix m = {0};
    l->brackets++;
    for (size_t count = 0; !l->builder->status;) {
        const char c = peek(l);
        if (c && c != ';' && c != ']') {
            if (count == MAX_TAPS)
                REFUSE_HERE(l, "more numbers than the limit of %dx%d", CENN_MAX_K, CENN_MAX_K);
            else
                m.numbers[count++] = take_entry(l);
            continue;
        }
        const size_t length = count - m.rows * m.cols;
        if (length && m.rows && length != m.cols)
            REFUSE_HERE(l, "a row of %zu numbers follows one of %zu", length, m.cols);
        m.cols = length ? length : m.cols;
        m.rows += length > 0;
        if (take(l, ']')) {
            l->brackets--;
            return m;
        }
        if (!take(l, ';') && !next_line(l))
            REFUSE(l->builder, start, "the matrix has no closing ]");
    }
    return (Matrix){0};
}

/*
 * Returns the variable if its value is known. Otherwise it reports the line at fault, and is NULL.
 */
static const Variable *known(const Library *l, const Variable *v)
{
    if (*v->fault.message)
        REFUSE(l->builder, v->fault.line, "%s", v->fault.message);
    return *v->fault.message ? NULL : v;
}

static Matrix take_factor(Library *l)
{
    char name[NAME_BYTES];
    if (take(l, '['))
        return take_matrix(l);
    if (!take_identifier(l, name))
        return (Matrix){1, 1, {take_literal(l)}};
    for (const Variable *v = l->last; v; v = v->earlier)
        if (strcmp(v->name, name) == 0)
            return known(l, v) ? v->value : (Matrix){0};
    REFUSE_HERE(l, "'%s' is not an earlier variable, and cenn runs no MATLAB", name);
    return (Matrix){0};
}

static Matrix take_product(Library *l)
{
    const double sign = take(l, '-') ? -1 : 1;
    Matrix m = take_factor(l);
    for (bool divides; (divides = take(l, '/')) || take(l, '*');) {
        Matrix factor = take_factor(l);
        if (factor.rows * factor.cols != 1) {
            if (divides || m.rows * m.cols != 1)
                REFUSE_HERE(l, "a matrix may only be multiplied or divided by a number");
            const double scale = m.numbers[0];
            m = factor;
            factor.numbers[0] = scale;
        }
        for (size_t n = 0; n < m.rows * m.cols; n++)
            m.numbers[n] =
                divides ? m.numbers[n] / factor.numbers[0] : m.numbers[n] * factor.numbers[0];
    }
    for (size_t n = 0; n < m.rows * m.cols; n++)
        if (!(fabs(m.numbers[n] *= sign) <= FLT_MAX))
            REFUSE_HERE(l, "%s is too large", BRIEFLY(m.numbers[n]));
    return m;
}

/* Adds a variable. An error in its value is stored with it, so that reading can go on. */
static void define(Library *l, Variable variable, const cenn_template_report *warning)
{
    Builder *builder = l->builder;
    if (builder->status == CENN_ERROR_TEMPLATE) {
        variable.fault = builder->report;
        builder->report = *warning;
        builder->status = CENN_OK;
    }
    if (l->count++ == MAX_VARIABLES)
        REFUSE_HERE(l, "more than the limit of %d assignments", MAX_VARIABLES);
    Variable *v = cenn_builder_scratch(builder, sizeof *v);
    if (v) {
        *v = variable;
        v->earlier = l->last;
        l->last = v;
    }
}

/* Skips to the statement's end. Only brackets and "..." continue it on the next line. */
static void skip_statement(Library *l)
{
    const size_t start = l->lines->number;
    for (int parentheses = 0; !l->builder->status;) {
        const char c = peek(l);
        if (l->brackets <= 0 && (!c || (parentheses <= 0 && (take(l, ';') || take(l, ',')))))
            break;
        l->brackets += (c == '[' || c == '{') - (c == ']' || c == '}');
        parentheses += (c == '(') - (c == ')');
        if (c)
            l->next++;
        else if (!next_line(l))
            REFUSE(l->builder, start, "the matrix has no closing ]");
    }
    l->brackets = 0;
}

/* A statement such as X(2) = 1 leaves X unknown. */
static void read_assignment(Library *l, Variable v)
{
    const cenn_template_report warning = l->builder->report;
    if (l->blocks)
        REFUSE_HERE(l, "'%s' is set in a loop or a branch, and cenn runs no MATLAB", v.name);
    if (!take(l, '='))
        REFUSE_HERE(l, "'%s' is set in part, and cenn runs no MATLAB", v.name);
    v.value = take_product(l);
    if (peek(l) && !strchr(";,", peek(l)))
        refuse(l);
    define(l, v, &warning);
}

static void read_statement(Library *l)
{
    Variable v = {.line = l->lines->number};
    const char *statement = l->next;
    const bool named = take_identifier(l, v.name);
    const char *word = named ? v.name : NULL, *equals = strchr(l->next, '=');
    const bool assigns = equals && equals < l->next + strcspn(l->next, ";");
    if (IS_ONE_OF(word, "if", "for", "parfor", "while", "switch", "try"))
        l->blocks++;
    else if (IS_ONE_OF(word, "end", "endif", "endfor", "endwhile"))
        l->blocks -= l->blocks > 0;
    else if (named && peek(l) && strchr(assigns ? "=({.+-*/" : "=", peek(l)))
        read_assignment(l, v);
    else if (!strchr(";,", *statement) &&
             !IS_ONE_OF(word, "global", "function", "clear", "clc", "close", "disp", "fprintf",
                        "else", "elseif", "case", "otherwise", "catch"))
        cenn_builder_report(l->builder, CENN_OK, v.line, "skipped '%.40s', as cenn runs no MATLAB",
                            statement);
    skip_statement(l);
}

static Library read_library(TemplateLines *lines)
{
    Library l = {.builder = lines->builder, .lines = lines};
    while (next_line(&l))
        while (peek(&l))
            read_statement(&l);
    return l;
}

static void free_library(const Library *l)
{
    for (Variable *v = l->last, *earlier; v; v = earlier) {
        earlier = v->earlier;
        free(v);
    }
}

/* The template's name may be in any letter case. An empty matrix counts as none. */
static const Variable *find_part(const Library *l, const char *name, const char *suffix)
{
    const size_t length = strlen(name);
    for (const Variable *v = l->last; v; v = v->earlier)
        if (starts_with(v->name, name) && strcmp(v->name + length, suffix) == 0)
            return known(l, v) && v->value.rows ? v : NULL;
    return NULL;
}

static cenn_term term_of(const Variable *weights, cenn_signal signal)
{
    const Matrix *m = &weights->value;
    return (cenn_term){.weights = cenn_plane_f64(m->numbers, m->rows, m->cols, (ptrdiff_t)m->cols),
                       .neighbour = signal};
}

static void add_linear(Builder *builder, const Variable *weights, cenn_signal signal)
{
    if (!weights)
        return;
    const cenn_term term = term_of(weights, signal);
    if (term.weights.rows == term.weights.cols && term.weights.rows % 2)
        cenn_builder_add_taps(builder, signal, weights->value.numbers, term.weights.rows);
    else
        cenn_builder_add_term(builder, &term, NULL, weights->line);
}

/* If `signal` is none, the function's last number encodes the neighbour's and the centre's. */
static void add_nonlinear(Builder *builder, const Variable *weights, const Variable *f,
                          cenn_signal signal)
{
    if (weights && !f)
        REFUSE(builder, weights->line, "%s has no function", weights->name);
    if (!weights || !f)
        return;
    cenn_term term = term_of(weights, signal);
    size_t count = f->value.rows * f->value.cols;
    term.centre = signal;
    if (!signal) {
        const double last = f->value.numbers[--count];
        const int code = last > 0 && last < 200 && last == floor(last) ? (int)last : 0;
        term.neighbour = (cenn_signal)(code / 10 % 10);
        term.centre = (cenn_signal)(code % 10);
        term.times_v = code >= 100;
        if (!term.neighbour || !term.centre || term.neighbour > 3 || term.centre > 3)
            REFUSE(builder, f->line, "%s ends in %s, which names no two signals", f->name,
                   BRIEFLY(last));
    }
    term.f = cenn_builder_coded_function(builder, f->value.numbers, count, f->line);
    cenn_builder_add_term(builder, &term, NULL, weights->line);
}

static void assemble(const Library *l, const char *name)
{
    Builder *builder = l->builder;
    cenn_template *t = builder->template;
    const Variable *bias = find_part(l, name, "_I");
    add_linear(builder, find_part(l, name, "_A"), CENN_SIGNAL_OUTPUT);
    add_linear(builder, find_part(l, name, "_B"), CENN_SIGNAL_INPUT);
    add_nonlinear(builder, find_part(l, name, "_Aa"), find_part(l, name, "_a"), CENN_SIGNAL_OUTPUT);
    add_nonlinear(builder, find_part(l, name, "_Bb"), find_part(l, name, "_b"), CENN_SIGNAL_INPUT);
    add_nonlinear(builder, find_part(l, name, "_Dd"), find_part(l, name, "_d"), CENN_SIGNAL_NONE);
    if (!t->k && !t->spec.term_count && !bias)
        REFUSE(builder, 0, "holds no template '%.100s'; name one as in FILE.m:EDGE, for EDGE_A",
               name);
    if (bias && bias->value.rows * bias->value.cols != 1)
        REFUSE(builder, bias->line, "%s must be one number", bias->name);
    t->layers[0].bias = bias ? bias->value.numbers[0] : 0;
    /*
     * A library gives no initial state. It is the image, unless the image drives the cells anyway.
     */
    bool driven = find_part(l, name, "_B");
    for (const cenn_term *term = t->spec.terms; term < t->spec.terms + t->spec.term_count; term++)
        driven |= term->neighbour == CENN_SIGNAL_INPUT && term->centre <= CENN_SIGNAL_INPUT;
    t->layers[0].initial = driven ? CENN_INITIAL_NUMBER : CENN_INITIAL_IMAGE;
}

/* Uses MatCNN's settings. Its step is only used if cenn's default step is no smaller. */
static void choose_run_settings(Builder *builder)
{
    cenn_template_spec *spec = &builder->template->spec;
    spec->description = "from a MatCNN library";
    spec->boundary.kind = CENN_BOUNDARY_ZERO_FLUX;
    spec->time = MATCNN_TIME;
    cenn_simulation simulation = CENN_SIMULATION_INIT;
    const cenn_status status = cenn_template_simulation(builder->template, CENN_F64, &simulation);
    if (status)
        fail_with(builder, status);
    spec->step = simulation.step >= MATCNN_STEP ? MATCNN_STEP : 0;
}

void cenn_read_matcnn(TemplateLines *lines, const char *name)
{
    const Library l = read_library(lines);
    if (!l.builder->status)
        assemble(&l, name);
    free_library(&l);
    cenn_builder_seal(l.builder);
    if (!l.builder->status)
        choose_run_settings(l.builder);
}

/* Cuts EDGE_A down to EDGE. A name that is not part of a template becomes empty. */
static void cut_suffix(char *name)
{
    static const char *const parts[] = {"_A", "_B", "_I", "_Aa", "_Bb", "_Dd", NULL};
    char *suffix = strrchr(name, '_');
    const char *const *part = parts;
    while (suffix && *part && strcmp(suffix, *part) != 0)
        part++;
    *(suffix && *part ? suffix : name) = '\0';
}

void cenn_list_matcnn(TemplateLines *lines, cenn_template_found *found, void *user)
{
    const Library l = read_library(lines);
    const char *names[MAX_VARIABLES];
    size_t first = MAX_VARIABLES; /* the variables are linked from last to first */
    for (Variable *v = l.last; v && !l.builder->status; v = v->earlier) {
        cut_suffix(v->name);
        names[--first] = v->name;
    }
    for (size_t n = first; n < MAX_VARIABLES; n++) {
        size_t same = first;
        while (same < n && !is_word(names[same], names[n]))
            same++;
        if (same == n && *names[n])
            found(user, names[n]);
    }
    free_library(&l);
}
