/* MatCNN's libraries: MATLAB files that do no more than assign numbers and matrices. */
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/formats/input.h"
#include "tools/formats/template/builder.h"
#include "tools/formats/template/network.h"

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
    const struct Variable *earlier;
    char name[NAME_BYTES];
    Place at;
    Matrix value;
} Variable;

typedef struct {
    Input input;
    Place at;
    char *next; /* in the line */
    const Variable *last;
    size_t count;
    Template scratch; /* for its memory alone */
} Library;

static bool next_line(Library *l)
{
    char *line = input_line(&l->input);
    if (!line)
        return false;
    line[strcspn(line, "%\x1a")] = '\0';
    l->next = line;
    l->at.line = l->input.line_number;
    return true;
}

/* The next character other than a space, or 0 at the line's end. */
static char peek(Library *l)
{
    do
        l->next += strspn(l->next, " \t");
    while (strncmp(l->next, "...", 3) == 0 && next_line(l));
    return *l->next;
}

static bool take(Library *l, char wanted)
{
    return peek(l) == wanted && l->next++;
}

static _Noreturn void refuse(const Library *l)
{
    FAIL_AT(l->at, "only numbers, matrices and products of them may be assigned; found '%.40s'",
            *l->next ? l->next : "the line's end");
}

static bool take_identifier(Library *l, char name[NAME_BYTES])
{
    size_t length = 0;
    if (!isalpha((unsigned char)peek(l)))
        return false;
    while (isalnum((unsigned char)l->next[length]) || l->next[length] == '_')
        length++;
    if (length >= NAME_BYTES)
        FAIL_AT(l->at, "a name is longer than the limit of %d letters", NAME_BYTES - 1);
    (void)snprintf(name, NAME_BYTES, "%.*s", (int)length, l->next);
    l->next += length;
    return true;
}

static double take_literal(Library *l)
{
    char *end;
    const double number = strtod(l->next, &end);
    if (end == l->next || !isfinite(number))
        refuse(l);
    l->next = end;
    return number;
}

static Matrix take_matrix(Library *l)
{
    const Place start = l->at;
    Matrix m = {0};
    for (size_t count = 0;;) {
        const char c = peek(l);
        if (c && c != ';' && c != ']') {
            if (count == MAX_TAPS)
                FAIL_AT(l->at, "more numbers than the limit of %dx%d", CENN_MAX_K, CENN_MAX_K);
            m.numbers[count] = take_literal(l);
            while (take(l, '/') && peek(l))
                m.numbers[count] /= take_literal(l);
            if ((*l->next == '-' || *l->next == '+') && !isspace((unsigned char)l->next[-1]))
                refuse(l); /* 1-2 is one number to MATLAB */
            count++;
            (void)take(l, ',');
            continue;
        }
        const size_t length = count - m.rows * m.cols;
        if (length && m.rows && length != m.cols)
            FAIL_AT(l->at, "a row of %zu numbers follows one of %zu", length, m.cols);
        m.cols = length ? length : m.cols;
        m.rows += length > 0;
        if (take(l, ']'))
            return m;
        if (!take(l, ';') && !next_line(l))
            FAIL_AT(start, "%s", "the matrix has no closing ]");
    }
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
            return v->value;
    FAIL_AT(l->at, "'%s' is not an earlier variable, and cenn runs no MATLAB", name);
}

static Matrix take_product(Library *l)
{
    const double sign = take(l, '-') ? -1 : 1;
    Matrix m = take_factor(l);
    for (bool divides; (divides = take(l, '/')) || take(l, '*');) {
        Matrix factor = take_factor(l);
        if (factor.rows * factor.cols != 1) {
            if (divides || m.rows * m.cols != 1)
                FAIL_AT(l->at, "%s", "a matrix may only be multiplied or divided by a number");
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
            FAIL_AT(l->at, "%g is too large", m.numbers[n]);
    return m;
}

static void read_assignment(Library *l)
{
    if (l->count++ == MAX_VARIABLES)
        FAIL_AT(l->at, "more than the limit of %d assignments", MAX_VARIABLES);
    Variable *v = template_allocate(&l->scratch, sizeof *v);
    v->at = l->at;
    if (!take_identifier(l, v->name))
        refuse(l);
    if (!take(l, '='))
        FAIL_AT(l->at, "'%s' starts no assignment, and cenn runs no MATLAB", v->name);
    v->value = take_product(l);
    if (!take(l, ';') && !take(l, ',') && peek(l))
        refuse(l);
    v->earlier = l->last;
    l->last = v;
}

/* The template's name may be in any letter case. An empty matrix counts as none. */
static const Variable *find_part(const Library *l, const char *name, const char *suffix)
{
    const size_t length = strlen(name);
    for (const Variable *v = l->last; v; v = v->earlier)
        if (strncasecmp(v->name, name, length) == 0 && strcmp(v->name + length, suffix) == 0)
            return v->value.rows ? v : NULL;
    return NULL;
}

static cenn_term term_of(const Variable *weights, cenn_signal signal)
{
    const Matrix *m = &weights->value;
    return (cenn_term){.weights = cenn_plane_f64(m->numbers, m->rows, m->cols, (ptrdiff_t)m->cols),
                       .neighbour = signal};
}

static void add_linear(Template *t, const Variable *weights, cenn_signal signal)
{
    if (weights && weights->value.rows == weights->value.cols && weights->value.rows % 2)
        template_add_taps(t, signal, weights->value.numbers, weights->value.rows);
    else if (weights)
        template_add_term(t, term_of(weights, signal), weights->at);
}

/* Without a `signal`, the function's last number names the two. */
static void add_nonlinear(Template *t, const Variable *weights, const Variable *f,
                          cenn_signal signal)
{
    if (!weights)
        return;
    if (!f)
        FAIL_AT(weights->at, "%s has no function", weights->name);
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
            FAIL_AT(f->at, "%s ends in %g, which names no two signals", f->name, last);
    }
    term.f = coded_function(f->value.numbers, count, f->at);
    template_add_term(t, term, weights->at);
}

static void assemble(Template *t, const Library *l, const char *name)
{
    const Variable *bias = find_part(l, name, "_I");
    add_linear(t, find_part(l, name, "_A"), CENN_SIGNAL_OUTPUT);
    add_linear(t, find_part(l, name, "_B"), CENN_SIGNAL_INPUT);
    add_nonlinear(t, find_part(l, name, "_Aa"), find_part(l, name, "_a"), CENN_SIGNAL_OUTPUT);
    add_nonlinear(t, find_part(l, name, "_Bb"), find_part(l, name, "_b"), CENN_SIGNAL_INPUT);
    add_nonlinear(t, find_part(l, name, "_Dd"), find_part(l, name, "_d"), CENN_SIGNAL_NONE);
    if (!t->k && !t->term_count && !bias)
        fail("%s: holds no template '%s'; name one as in FILE.m:EDGE, for EDGE_A", l->at.path,
             name);
    if (bias && bias->value.rows * bias->value.cols != 1)
        FAIL_AT(bias->at, "%s must be one number", bias->name);
    t->z = bias ? bias->value.numbers[0] : 0;
    t->k = t->k ? t->k : 3;
    /* The library does not say. Unless the image drives the cells by itself, it is their start. */
    bool driven = find_part(l, name, "_B");
    for (size_t n = 0; n < t->term_count; n++)
        driven |=
            t->terms[n].neighbour == CENN_SIGNAL_INPUT && t->terms[n].centre <= CENN_SIGNAL_INPUT;
    t->start = driven ? START_AT_VALUE : START_AT_IMAGE;
    Network *network = network_create(t, CENN_F64);
    t->step = network->simulation.step >= MATCNN_STEP ? MATCNN_STEP : 0;
    free(network);
}

Template template_read_matcnn(const char *path_and_name, size_t path_length)
{
    Template t = {path_and_name, "from a MatCNN library", .boundary = {CENN_BOUNDARY_ZERO_FLUX, 0},
                  .time = MATCNN_TIME};
    Library l = {0};
    template_guard(&t);
    template_guard(&l.scratch);
    input_open(&l.input,
               memcpy(template_allocate(&l.scratch, path_length + 1), path_and_name, path_length));
    l.input.byte_limit = MAX_TEMPLATE_BYTES;
    l.at.path = l.input.path;
    while (next_line(&l))
        while (peek(&l))
            read_assignment(&l);
    assemble(&t, &l, path_and_name + path_length + (path_and_name[path_length] == ':'));
    input_close(&l.input);
    unguard(&l.scratch);
    template_free(&l.scratch);
    unguard(&t);
    return t;
}
