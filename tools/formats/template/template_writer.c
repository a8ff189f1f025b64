#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/json/document.h"
#include "tools/formats/template/template.h"

enum {
    NUMBER_BYTES = 32
};

const char *const signal_names[] = {"", "u", "x", "y", NULL};
const char *const function_names[] = {"", "steps", "open-steps", "lines", NULL};
const char *const method_names[] = {"euler", "rk4", "discrete", "discrete-sign", NULL};
const char *const output_names[] = {"clamp", "full-range", "sign", "tanh", NULL};
static const char *const boundary_names[] = {"fixed", "zero-flux", "periodic"};
static const char *const start_names[] = {"number", "image", "second image"};

static json_t *rows_of(const double *numbers, size_t count, size_t cols)
{
    json_t *rows = json_array();
    for (size_t l = 0; l < count; l++) {
        json_t *row = json_array();
        for (size_t m = 0; m < cols; m++)
            document_append(row, json_real(numbers[l * cols + m]));
        document_append(rows, row);
    }
    return rows;
}

static json_t *plane_json(cenn_plane plane)
{
    return plane.data ? rows_of(plane.data, plane.rows, plane.cols) : NULL;
}

static json_t *start_json(TemplateLayer layer)
{
    return layer.start ? json_string(start_names[layer.start]) : json_real(layer.start_value);
}

static json_t *boundary_json(cenn_boundary boundary)
{
    return boundary.kind ? json_string(boundary_names[boundary.kind]) : json_real(boundary.value);
}

static json_t *term_json(const cenn_term *t)
{
    return json_pack("{s:o, s:s, s:s?, s:s?, s:o?, s:b, s:I, s:I, s:f, s:o?}", "weights",
                     plane_json(t->weights), "neighbour", signal_names[t->neighbour], "centre",
                     t->centre ? signal_names[t->centre] : NULL, "f",
                     t->f.kind ? function_names[t->f.kind] : NULL, "points",
                     t->f.kind ? rows_of(t->f.points, t->f.count, 2) : NULL, "times_v", t->times_v,
                     "source", (json_int_t)t->source, "to", (json_int_t)t->to, "delay", t->delay,
                     "maps", plane_json(t->maps));
}

json_t *template_json(const Template *t)
{
    json_t *layers = json_array(), *terms = json_array();
    for (size_t m = 0; m < template_layers(t); m++) {
        const TemplateLayer layer = template_layer(t, m);
        document_append(layers, json_pack("{s:f, s:f, s:o}", "z", layer.z, "tau", layer.tau,
                                          "state", start_json(layer)));
    }
    for (size_t n = 0; n < t->term_count; n++)
        document_append(terms, term_json(&t->terms[n]));
    return json_pack(
        "{s:o?, s:s, s:o, s:o, s:f, s:o, s:o, s:o?, s:o?, s:o?, s:s, s:s, s:b, s:b, s:o, s:o}",
        "name", json_string(t->name), "result", t->result, "A", rows_of(t->a, t->k, t->k), "B",
        rows_of(t->b, t->k, t->k), "z", t->z, "state", start_json(template_layer(t, 0)), "boundary",
        boundary_json(t->boundary), "time", t->time > 0 ? json_real(t->time) : NULL, "sides",
        t->has_sides ? boundary_json(t->sides) : NULL, "step",
        t->step > 0 ? json_real(t->step) : NULL, "method", method_names[t->method], "output",
        output_names[t->output], "needs_bias_map", t->needs_bias_map, "needs_mask", t->needs_mask,
        "layers", layers, "terms", terms);
}

typedef struct {
    char text[NUMBER_BYTES];
} Digits;

/* The fewest that read back as the same number. */
static Digits digits_of(double value)
{
    Digits digits;
    for (int count = DBL_DIG; count <= DBL_DECIMAL_DIG; count++) {
        (void)snprintf(digits.text, sizeof digits.text, "%.*g", count, value);
        if (strtod(digits.text, NULL) == value)
            break;
    }
    return digits;
}

/* A stream's errors show when it is closed. */
#define PUT(...) (void)fprintf(file, __VA_ARGS__)

static int column_width(const double *numbers, size_t count, int width)
{
    for (size_t n = 0; n < count; n++) {
        const int length = (int)strlen(digits_of(numbers[n]).text);
        width = length > width ? length : width;
    }
    return width;
}

static void put_rows(FILE *file, const char *name, const double *numbers, size_t rows, size_t cols,
                     int width)
{
    for (size_t l = 0; l < rows; l++) {
        PUT("%-8s", l == 0 ? name : "");
        for (size_t m = 0; m < cols; m++)
            PUT(" %*s", width, digits_of(numbers[l * cols + m]).text);
        PUT("\n");
    }
}

static void put_term(FILE *file, const cenn_term *t)
{
    PUT("\nterm %s%s%s", signal_names[t->neighbour], t->centre ? "-" : "", signal_names[t->centre]);
    if (t->source != t->to && t->neighbour != CENN_SIGNAL_INPUT)
        PUT(" from %zu", t->source + 1);
    if (t->delay > 0)
        PUT(" delay %s", digits_of(t->delay).text);
    if (t->f.kind)
        PUT(" %s", function_names[t->f.kind]);
    for (size_t n = 0; t->f.kind && n < t->f.count; n++)
        PUT(" (%s %s)", digits_of(t->f.points[2 * n]).text, digits_of(t->f.points[2 * n + 1]).text);
    const size_t rows = t->weights.rows, cols = t->weights.cols;
    PUT("%s weights %zux%zu\n", t->times_v ? " times-v" : "", rows, cols);
    put_rows(file, "", t->weights.data, rows, cols, column_width(t->weights.data, rows * cols, 7));
    if (!t->maps.data)
        return;
    PUT("maps %zux%zu\n", map_of(t).rows, t->maps.cols);
    put_rows(file, "", t->maps.data, t->maps.rows, t->maps.cols, 0);
}

static void put_layer(FILE *file, const Template *t, size_t m)
{
    static const char *const starts[] = {[START_AT_IMAGE] = "input     # the image",
                                         [START_AT_SECOND_IMAGE] =
                                             "required  # a second image, from --state"};
    const TemplateLayer layer = template_layer(t, m);
    const int width = column_width(t->a, t->k * t->k, column_width(t->b, t->k * t->k, 7));
    if (m > 0) {
        PUT("\nlayer %zu\n", m + 1);
    } else {
        put_rows(file, "A", t->a, t->k, t->k, width);
        put_rows(file, "B", t->b, t->k, t->k, width);
    }
    put_rows(file, "z", &layer.z, 1, 1, width);
    if (layer.tau != 1)
        put_rows(file, "tau", &layer.tau, 1, 1, width);
    for (size_t n = 0; n < t->term_count; n++)
        if (t->terms[n].to == m)
            put_term(file, &t->terms[n]);
    PUT("\nstate     %s\n", layer.start ? starts[layer.start] : digits_of(layer.start_value).text);
}

static void put_boundary(FILE *file, const char *name, cenn_boundary boundary)
{
    PUT("%-10s%s\n", name,
        boundary.kind ? boundary_names[boundary.kind] : digits_of(boundary.value).text);
}

static void put_run_settings(FILE *file, const Template *t)
{
    put_boundary(file, t->later_count ? "\nboundary  " : "boundary", t->boundary);
    if (t->has_sides)
        put_boundary(file, "sides", t->sides);
    PUT("time      %s\n", t->time > 0 ? digits_of(t->time).text : "settled   # until it settles");
    if (t->step > 0)
        PUT("step      %s\n", digits_of(t->step).text);
    if (t->method)
        PUT("method    %s\n", method_names[t->method]);
    if (t->output)
        PUT("output    %s\n", output_names[t->output]);
    PUT("%s%s", t->needs_bias_map ? "needs     bias-map\n" : "",
        t->needs_mask ? "needs     mask\n" : "");
}

char *template_text(const Template *t)
{
    char *text = NULL;
    size_t size;
    FILE *file = allocated(open_memstream(&text, &size));
    if (*t->result)
        PUT("# %s\n\n", t->result);
    if (t->k == 1) /* the count of taps gives any other size */
        PUT("neighborhood 0\n");
    if (t->later_count)
        PUT("layers %zu\n\nlayer 1\n", template_layers(t));
    for (size_t m = 0; m < template_layers(t); m++)
        put_layer(file, t, m);
    put_run_settings(file, t);
    const bool failed = ferror(file);
    if (fclose(file) != 0 || failed) {
        free(text);
        text = NULL;
    }
    return allocated(text);
}
