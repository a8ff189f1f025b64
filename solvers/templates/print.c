/* A template as the text that keywords.c reads. */
#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

#include "solvers/templates/text.h"

enum {
    LEAST_COLUMN_WIDTH = 7
};

typedef struct {
    char *text;
    size_t capacity, length; /* the length goes on counting once the text is full */
} Printout;

PRINTF_LIKE(2, 3) static void put(Printout *page, const char *format, ...)
{
    const size_t room = page->length < page->capacity ? page->capacity - page->length : 0;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(room ? page->text + page->length : NULL, room, format, arguments);
    va_end(arguments);
    page->length += length > 0 ? (size_t)length : 0;
}

static int column_width(const cenn_plane *plane, int width)
{
    const double *numbers = plane->data;
    for (size_t n = 0; n < plane->rows * plane->cols; n++) {
        const int length = (int)strlen(EXACTLY(numbers[n]));
        width = length > width ? length : width;
    }
    return width;
}

static void put_rows(Printout *page, const char *name, const double *numbers, size_t rows,
                     size_t cols, int width)
{
    for (size_t l = 0; l < rows; l++) {
        put(page, "%-8s", l == 0 ? name : "");
        for (size_t m = 0; m < cols; m++)
            put(page, " %*s", width, EXACTLY(numbers[l * cols + m]));
        put(page, "\n");
    }
}

static void put_term(Printout *page, const cenn_term *t, cenn_product product)
{
    put(page, "\nterm %s%s%s", cenn_signal_names[t->neighbour], t->centre ? "-" : "",
        cenn_signal_names[t->centre]);
    if (t->source != t->to && t->neighbour != CENN_SIGNAL_INPUT)
        put(page, " from %zu", t->source + 1);
    if (t->delay > 0)
        put(page, " delay %s", EXACTLY(t->delay));
    if (t->f.kind)
        put(page, " %s", cenn_function_names[t->f.kind]);
    for (size_t n = 0; n < t->f.count; n++)
        put(page, " (%s %s)", EXACTLY(t->f.points[2 * n]), EXACTLY(t->f.points[2 * n + 1]));
    if (t->times_v)
        put(page, " times-v");
    for (size_t n = 0; n < product.count; n++) {
        put(page, " times %s", cenn_signal_names[product.factors[n].signal]);
        if (product.factors[n].signal != CENN_SIGNAL_INPUT)
            put(page, " %zu", product.factors[n].layer + 1);
    }
    const size_t rows = t->weights.rows, cols = t->weights.cols;
    assert(rows > 0 && cols > 0);
    put(page, " weights %zux%zu\n", rows, cols);
    put_rows(page, "", t->weights.data, rows, cols, column_width(&t->weights, LEAST_COLUMN_WIDTH));
    if (!t->maps.data)
        return;
    put(page, "maps %zux%zu\n", t->maps.rows / rows / cols, t->maps.cols);
    put_rows(page, "", t->maps.data, t->maps.rows, t->maps.cols, 0);
}

static void put_tau_map(Printout *page, const cenn_template_spec *t, size_t m)
{
    const size_t rows = t->tau_map.rows / t->layer_count, cols = t->tau_map.cols;
    put(page, "tau-map %zux%zu\n", rows, cols);
    put_rows(page, "", (const double *)t->tau_map.data + m * rows * cols, rows, cols, 0);
}

static void put_layer(Printout *page, const cenn_template_spec *t, size_t m)
{
    static const char *const starts[] = {[CENN_INITIAL_IMAGE] = "input     # the image",
                                         [CENN_INITIAL_SECOND_IMAGE] =
                                             "required  # a second image, from --state"};
    const cenn_template_layer layer = t->layers[m];
    const int width = column_width(&t->a, column_width(&t->b, LEAST_COLUMN_WIDTH));
    if (m > 0) {
        put(page, "\nlayer %zu\n", m + 1);
    } else {
        put_rows(page, "A", t->a.data, t->a.rows, t->a.cols, width);
        put_rows(page, "B", t->b.data, t->b.rows, t->b.cols, width);
    }
    put_rows(page, "z", &layer.bias, 1, 1, width);
    if (layer.tau != 1)
        put_rows(page, "tau", &layer.tau, 1, 1, width);
    if (t->tau_map.data)
        put_tau_map(page, t, m);
    for (size_t n = 0; n < t->term_count; n++)
        if (t->terms[n].to == m)
            put_term(page, &t->terms[n], t->products[n]);
    put(page, "\nstate     %s\n", layer.initial ? starts[layer.initial] : EXACTLY(layer.state));
}

static void put_boundary(Printout *page, const char *name, cenn_boundary boundary)
{
    static const char *const names[] = {"fixed", "zero-flux", "periodic"};
    put(page, "%-10s%s\n", name, boundary.kind ? names[boundary.kind] : EXACTLY(boundary.value));
}

static void put_run_settings(Printout *page, const cenn_template_spec *t)
{
    put_boundary(page, t->layer_count > 1 ? "\nboundary  " : "boundary", t->boundary);
    if (t->sides)
        put_boundary(page, "sides", *t->sides);
    put(page, "time      %s\n", t->time > 0 ? EXACTLY(t->time) : "settled   # until it settles");
    if (t->step > 0)
        put(page, "step      %s\n", EXACTLY(t->step));
    if (t->method)
        put(page, "method    %s\n", cenn_method_names[t->method]);
    if (t->output)
        put(page, "output    %s\n", cenn_output_names[t->output]);
    if (t->needs_bias_map)
        put(page, "needs     bias-map\n");
    if (t->needs_mask)
        put(page, "needs     mask\n");
}

size_t cenn_template_print(const cenn_template *t, char *text, size_t capacity)
{
    Printout page = {text, text ? capacity : 0, 0};
    if (page.capacity)
        *text = '\0';
    if (!t)
        return 0;
    const cenn_template_spec *spec = &t->spec;
    if (spec->description && *spec->description)
        put(&page, "# %s\n\n", spec->description);
    if (t->k == 1) /* any other size follows from the number of taps */
        put(&page, "neighborhood 0\n");
    if (spec->layer_count > 1)
        put(&page, "layers %zu\n\nlayer 1\n", spec->layer_count);
    for (size_t m = 0; m < spec->layer_count; m++)
        put_layer(&page, spec, m);
    put_run_settings(&page, spec);
    return page.length;
}
