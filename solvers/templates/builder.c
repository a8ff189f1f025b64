#include "solvers/templates/builder.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "solvers/templates/text.h"
#include "solvers/views.h"

typedef struct OwnedBlock {
    struct OwnedBlock *next;
    max_align_t bytes[];
} OwnedBlock;

void cenn_builder_report(Builder *builder, cenn_status status, size_t line, const char *format, ...)
{
    cenn_template_report *report = &builder->report;
    if (builder->status || (!status && *report->message))
        return;
    builder->status = status;
    report->line = line;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(report->message, sizeof report->message, format, arguments);
    va_end(arguments);
    /* A quoted word must not send control codes to a terminal. */
    for (char *c = report->message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
}

void *cenn_builder_scratch(Builder *builder, size_t bytes)
{
    void *memory = builder->status ? NULL : calloc(1, bytes);
    if (!memory)
        fail_with(builder, CENN_ERROR_MEMORY);
    return memory;
}

static void *owned_memory(Builder *builder, size_t bytes)
{
    OwnedBlock *block = cenn_builder_scratch(builder, sizeof *block + bytes);
    if (!block)
        return NULL;
    block->next = builder->template->blocks;
    builder->template->blocks = block;
    return block->bytes;
}

void cenn_template_destroy(cenn_template *t)
{
    for (OwnedBlock *block = t ? t->blocks : NULL, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    free(t);
}

void *cenn_builder_keep(Builder *builder, const void *data, size_t bytes)
{
    void *copy = data && bytes ? owned_memory(builder, bytes) : NULL;
    return copy ? memcpy(copy, data, bytes) : NULL;
}

cenn_plane cenn_builder_keep_plane(Builder *builder, const cenn_plane *plane, cenn_type type)
{
    const size_t rows = plane->rows, cols = plane->cols;
    void *cells = plane->data ? owned_memory(builder, rows * cols * cell_bytes(type)) : NULL;
    if (!cells)
        return (cenn_plane)CENN_NO_PLANE;
    const cenn_plane copy = {cells, type, rows, cols, (ptrdiff_t)cols};
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < cols; j++)
            set_value(&copy, i, j, value_at(plane, i, j));
    return copy;
}

bool cenn_builder_begin(Builder *builder, cenn_template **result)
{
    *builder = (Builder){0};
    if (!result)
        fail_with(builder, CENN_ERROR_ARGUMENT);
    cenn_template *t = builder->template = cenn_builder_scratch(builder, sizeof *t);
    if (!t)
        return false;
    t->spec = (cenn_template_spec){sizeof t->spec, .layers = t->layers, .layer_count = 1,
                                   .terms = t->typed[CENN_F64].terms, .products = t->products};
    for (size_t m = 0; m < CENN_MAX_SYSTEM_LAYERS; m++)
        t->layers[m].tau = 1;
    return true;
}

void cenn_builder_seal(Builder *builder)
{
    cenn_template *t = builder->template;
    t->k = t->k ? t->k : USUAL_K;
    TypedPlanes *doubles = &t->typed[CENN_F64], *singles = &t->typed[CENN_F32];
    doubles->a = t->spec.a = cenn_plane_f64(t->a, t->k, t->k, (ptrdiff_t)t->k);
    doubles->b = t->spec.b = cenn_plane_f64(t->b, t->k, t->k, (ptrdiff_t)t->k);
    doubles->tau_map = t->spec.tau_map;
    singles->a = cenn_builder_keep_plane(builder, &doubles->a, CENN_F32);
    singles->b = cenn_builder_keep_plane(builder, &doubles->b, CENN_F32);
    singles->tau_map = cenn_builder_keep_plane(builder, &doubles->tau_map, CENN_F32);
    for (size_t m = 0; m < t->spec.layer_count; m++) /* the first bias is the simulation's own */
        t->cell_models[m] = (cenn_cell){m ? t->layers[m].bias : 0, t->layers[m].tau};
}

cenn_status cenn_builder_finish(Builder *builder, cenn_template **result,
                                cenn_template_report *report)
{
    if (report)
        *report = builder->report;
    if (result)
        *result = builder->status ? NULL : builder->template;
    if (result && builder->status)
        cenn_template_destroy(builder->template);
    return builder->status;
}

static cenn_plane middle_of(const double *taps, size_t size, size_t k)
{
    return cenn_plane_f64(taps + (size - k) / 2 * (size + 1), k, k, (ptrdiff_t)size);
}

static void pad(double taps[MAX_TAPS], size_t k, size_t size)
{
    double padded[MAX_TAPS] = {0};
    const cenn_plane middle = middle_of(padded, size, k), old = middle_of(taps, k, k);
    copy_cells(&middle, &old, 0, 0);
    memcpy(taps, padded, sizeof padded);
}

cenn_plane cenn_builder_taps(Builder *builder, cenn_signal signal, size_t k)
{
    cenn_template *t = builder->template;
    if (k > t->k) {
        pad(t->a, t->k, k);
        pad(t->b, t->k, k);
        t->k = k;
    }
    return middle_of(signal == CENN_SIGNAL_INPUT ? t->b : t->a, t->k, k);
}

void cenn_builder_add_taps(Builder *builder, cenn_signal signal, const double *taps, size_t k)
{
    if (builder->status)
        return;
    const cenn_plane sum = cenn_builder_taps(builder, signal, k);
    for (size_t n = 0; n < k * k; n++)
        set_value(&sum, n / k, n % k, value_at(&sum, n / k, n % k) + taps[n]);
}

void cenn_builder_add_term(Builder *builder, const cenn_term *term, const cenn_product *product,
                           size_t line)
{
    cenn_template *t = builder->template;
    const size_t rows = term->weights.rows, cols = term->weights.cols, n = t->spec.term_count;
    if (rows % 2 == 0 || cols % 2 == 0 || rows > CENN_MAX_K || cols > CENN_MAX_K)
        REFUSE(builder, line,
               "weights have an odd number of rows and columns, at most %d, not %zux%zu",
               CENN_MAX_K, rows, cols);
    if (n == CENN_MAX_TERMS)
        REFUSE(builder, line, "more than the limit of %d terms", CENN_MAX_TERMS);
    cenn_term kept = *term;
    kept.weights = cenn_builder_keep_plane(builder, &term->weights, CENN_F64);
    kept.maps = cenn_builder_keep_plane(builder, &term->maps, CENN_F64);
    kept.f.count = term->f.kind ? term->f.count : 0;
    kept.f.points = cenn_builder_keep(builder, term->f.points, kept.f.count * sizeof(double[2]));
    const cenn_plane single_maps = cenn_builder_keep_plane(builder, &term->maps, CENN_F32);
    cenn_product times = product ? *product : (cenn_product){0};
    times.factors = cenn_builder_keep(builder, times.factors, times.count * sizeof(cenn_factor));
    if (builder->status)
        return;
    t->typed[CENN_F64].terms[n] = t->typed[CENN_F32].terms[n] = kept;
    t->typed[CENN_F32].terms[n].maps = single_maps;
    t->products[n] = times;
    t->has_products |= times.count > 0;
    t->spec.term_count++;
}

cenn_function cenn_builder_function(Builder *builder, cenn_function_kind kind,
                                    const double *numbers, size_t count, size_t line)
{
    const size_t least = kind == CENN_FUNCTION_LINES ? 2 : 1;
    if (count % 2 || count < 2 * least || count / 2 > CENN_MAX_POINTS)
        REFUSE(builder, line,
               "a function takes from %zu to %d points of two numbers, not %zu numbers", least,
               CENN_MAX_POINTS, count);
    for (size_t n = 2; n < count && !builder->status; n += 2)
        if (numbers[n] <= numbers[n - 2])
            REFUSE(builder, line, "a function's points must ascend, but %s follows %s",
                   BRIEFLY(numbers[n]), BRIEFLY(numbers[n - 2]));
    return builder->status ? (cenn_function){0} : (cenn_function){kind, count / 2, numbers};
}

cenn_function cenn_builder_coded_function(Builder *builder, const double *numbers, size_t count,
                                          size_t line)
{
    if (count < 2 || (numbers[0] != 0 && numbers[0] != 1)) {
        REFUSE(builder, line, "a function starts with 0 for steps or 1 for lines, and a count");
        return (cenn_function){0};
    }
    if (2 * numbers[1] != (double)(count - 2))
        REFUSE(builder, line, "a function of %s points has %zu numbers for them",
               BRIEFLY(numbers[1]), count - 2);
    const cenn_function_kind kind = numbers[0] == 0 ? CENN_FUNCTION_STEPS : CENN_FUNCTION_LINES;
    return cenn_builder_function(builder, kind, numbers + 2, count - 2, line);
}
