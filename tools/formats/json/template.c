#include "tools/formats/json/template.h"

#include "tools/formats/json/document.h"
#include "tools/formats/setting.h"
#include "tools/formats/template.h"

/* In the order of their enumerations. NULL becomes null. */
static const char *const signal_names[] = {NULL, "u", "x", "y"};
static const char *const function_names[] = {NULL, "steps", "open-steps", "lines"};
static const char *const boundary_names[] = {"fixed", "zero-flux", "periodic"};
static const char *const initial_names[] = {"number", "image", "second image"};

static json_t *rows_of(const double *numbers, size_t count, size_t cols)
{
    json_t *rows = json_array();
    for (size_t l = 0; l < count; l++) {
        json_t *row = json_array();
        for (size_t m = 0; m < cols; m++)
            row = with_item(row, json_real(numbers[l * cols + m]));
        rows = with_item(rows, row);
    }
    return rows;
}

static json_t *plane_json(cenn_plane plane)
{
    return plane.data ? rows_of(plane.data, plane.rows, plane.cols) : json_null();
}

static json_t *state_json(cenn_template_layer layer)
{
    return layer.initial ? json_string(initial_names[layer.initial]) : json_real(layer.state);
}

static json_t *boundary_json(cenn_boundary boundary)
{
    return boundary.kind ? json_string(boundary_names[boundary.kind]) : json_real(boundary.value);
}

static json_t *product_json(cenn_product product)
{
    json_t *factors = json_array();
    for (size_t n = 0; n < product.count; n++)
        factors = with_item(factors, json_pack("[s, I]", signal_names[product.factors[n].signal],
                                               (json_int_t)product.factors[n].layer));
    return factors;
}

static json_t *term_json(const cenn_term *t, cenn_product product)
{
    json_t *term =
        json_pack("{s:o, s:s, s:s?, s:s?, s:o, s:b, s:I, s:I, s:f, s:o}", "weights",
                  plane_json(t->weights), "neighbour", signal_names[t->neighbour], "centre",
                  signal_names[t->centre], "f", function_names[t->f.kind], "points",
                  t->f.kind ? rows_of(t->f.points, t->f.count, 2) : json_null(), "times_v",
                  t->times_v, "source", (json_int_t)t->source, "to", (json_int_t)t->to, "delay",
                  t->delay, "maps", plane_json(t->maps));
    return product.count ? with_field(term, "times", product_json(product)) : term;
}

static json_t *layer_json(const cenn_template_spec *t, size_t m)
{
    const double *taus = t->tau_map.data;
    const size_t rows = t->tau_map.rows / t->layer_count, cols = t->tau_map.cols;
    json_t *layer = json_pack("{s:f, s:f, s:o}", "z", t->layers[m].bias, "tau", t->layers[m].tau,
                              "state", state_json(t->layers[m]));
    return taus ? with_field(layer, "tau_map", rows_of(taus + m * rows * cols, rows, cols)) : layer;
}

json_t *template_json(const cenn_template *template)
{
    const cenn_template_spec spec = template_spec(template), *t = &spec;
    json_t *layers = json_array(), *terms = json_array();
    for (size_t m = 0; m < t->layer_count; m++)
        layers = with_item(layers, layer_json(t, m));
    for (size_t n = 0; n < t->term_count; n++)
        terms = with_item(terms, term_json(&t->terms[n], t->products[n]));
    return json_pack(
        "{s:o?, s:s, s:o, s:o, s:f, s:o, s:o, s:o, s:o, s:o, s:s, s:s, s:b, s:b, s:o, s:o}", "name",
        json_string(t->name), "result", t->description, "A", plane_json(t->a), "B",
        plane_json(t->b), "z", t->layers[0].bias, "state", state_json(t->layers[0]), "boundary",
        boundary_json(t->boundary), "time", t->time > 0 ? json_real(t->time) : json_null(), "sides",
        t->sides ? boundary_json(*t->sides) : json_null(), "step",
        t->step > 0 ? json_real(t->step) : json_null(), "method", method_names[t->method], "output",
        output_names[t->output], "needs_bias_map", t->needs_bias_map, "needs_mask", t->needs_mask,
        "layers", layers, "terms", terms);
}
