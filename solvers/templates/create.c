/* A template from the caller's structs. Whatever passes here can be printed and read back. */
#include <float.h>

#include "solvers/options.h"
#include "solvers/templates/builder.h"
#include "solvers/views.h"

/* Returns whether all has gone well so far. */
static bool insist(Builder *builder, bool condition, const char *message)
{
    if (!condition)
        REFUSE(builder, 0, "%s", message);
    return condition && !builder->status;
}

static bool fits_f32(double number)
{
    return fabs(number) <= FLT_MAX;
}

/* Whether a plane stacks `count` grids of equal size, whose values lie from `least` to FLT_MAX. */
static bool holds_grids(const cenn_plane *plane, size_t count, double least)
{
    Checks checks;
    start_checks(&checks, plane, false);
    check_input(&checks, plane);
    if (checks.status || !count || plane->rows % count ||
        plane->rows > SIZE_MAX / 2 / sizeof(double) / plane->cols)
        return false;
    for (size_t i = 0; i < plane->rows; i++)
        for (size_t j = 0; j < plane->cols; j++)
            if (!is_within(value_at(plane, i, j), least, FLT_MAX))
                return false;
    return true;
}

static bool is_signal(cenn_signal signal)
{
    return CENN_SIGNAL_INPUT <= signal && signal <= CENN_SIGNAL_OUTPUT;
}

static void check_function(Builder *builder, cenn_function f)
{
    if (!insist(builder, (unsigned)f.kind <= CENN_FUNCTION_LINES && f.points,
                "a function needs a known kind and its points"))
        return;
    const size_t count = cenn_builder_function(builder, f.kind, f.points, 2 * f.count, 0).count;
    insist(builder, count == f.count, "a function has too many points");
    for (size_t n = 0; n < 2 * count; n++)
        insist(builder, isfinite(f.points[n]), "a function's points must be finite");
}

static void check_product(Builder *builder, cenn_product product)
{
    if (product.count > CENN_MAX_FACTORS)
        REFUSE(builder, 0, "more than the limit of %d factors", CENN_MAX_FACTORS);
    if (!insist(builder, !product.count || product.factors, "a product's factors are missing"))
        return;
    for (size_t n = 0; n < product.count; n++) {
        const cenn_factor factor = product.factors[n];
        const bool has_layer = factor.layer < builder->template->spec.layer_count;
        insist(builder,
               factor.signal == CENN_SIGNAL_INPUT || (is_signal(factor.signal) && has_layer),
               "a factor is u, or x or y of one of the template's layers");
    }
}

static void take_term(Builder *builder, const cenn_term *term, const cenn_product *product)
{
    const size_t layers = builder->template->spec.layer_count;
    insist(builder, is_signal(term->neighbour) && (!term->centre || is_signal(term->centre)),
           "a term is on u, x or y, or on a difference of two");
    insist(builder, term->source < layers && term->to < layers,
           "a term names a layer that the template does not have");
    insist(builder, is_within(term->delay, 0, FLT_MAX), "a delay must be a number, 0 or more");
    if (insist(builder, holds_grids(&term->weights, 1, -FLT_MAX),
               "a term needs weights that are finite in f32") &&
        term->maps.data)
        insist(builder, holds_grids(&term->maps, term->weights.rows * term->weights.cols, -FLT_MAX),
               "a term's maps need a grid for each weight, finite in f32");
    if (term->f.kind)
        check_function(builder, term->f);
    if (product)
        check_product(builder, *product);
    cenn_builder_add_term(builder, term, product, 0);
}

static void take_taps(Builder *builder, cenn_signal signal, const cenn_plane *taps)
{
    const size_t k = taps->rows;
    if (!taps->data)
        return;
    if (k != taps->cols || k % 2 == 0 || k > CENN_MAX_K)
        REFUSE(builder, 0, "A and B are squares with an odd side of at most %d", CENN_MAX_K);
    if (!insist(builder, holds_grids(taps, 1, -FLT_MAX), "A and B must be finite in f32"))
        return;
    const cenn_plane own = cenn_builder_taps(builder, signal, k);
    for (size_t n = 0; n < k * k; n++)
        set_value(&own, n / k, n % k, value_at(taps, n / k, n % k));
}

static void take_layers(Builder *builder, const cenn_template_layer *layers, size_t count)
{
    if (count < 1 || count > CENN_MAX_SYSTEM_LAYERS)
        REFUSE(builder, 0, "a template has from 1 to %d layers", CENN_MAX_SYSTEM_LAYERS);
    for (size_t m = 0; m < count && !builder->status; m++) {
        const cenn_template_layer layer = builder->template->layers[m] = layers[m];
        builder->template->spec.layer_count = m + 1;
        insist(builder, layer.tau > 0 && fits_f32(layer.tau), "tau must be above 0");
        insist(builder, (unsigned)layer.initial <= CENN_INITIAL_SECOND_IMAGE,
               "a layer starts from a number, the image or a second image");
        insist(builder, fits_f32(layer.bias) && fits_f32(layer.state),
               "a layer's bias and state must be finite in f32");
    }
}

static cenn_boundary checked_boundary(Builder *builder, cenn_boundary boundary)
{
    insist(builder, (unsigned)boundary.kind <= CENN_BOUNDARY_PERIODIC && fits_f32(boundary.value),
           "a boundary is zero-flux, periodic, or a number that is finite in f32");
    return boundary;
}

static const char *kept_line(Builder *builder, const char *text)
{
    return text ? cenn_builder_keep(builder, text, strlen(text) + 1) : NULL;
}

static void take_settings(Builder *builder, const cenn_template_spec *given)
{
    cenn_template *t = builder->template;
    cenn_template_spec *own = &t->spec;
    insist(builder, (unsigned)given->method <= CENN_METHOD_RK45, "the method is unknown");
    insist(builder, (unsigned)given->output <= CENN_OUTPUT_TANH, "the output is unknown");
    insist(builder, is_within(given->time, 0, FLT_MAX) && is_within(given->step, 0, FLT_MAX),
           "the time and the step must be numbers, 0 or more");
    insist(builder, !given->description || !strpbrk(given->description, "\r\n"),
           "a description is one line");
    own->name = kept_line(builder, given->name);
    own->description = kept_line(builder, given->description);
    own->boundary = checked_boundary(builder, given->boundary);
    if (given->sides) {
        t->sides = checked_boundary(builder, *given->sides);
        own->sides = &t->sides;
    }
    own->method = given->method;
    own->output = given->output;
    own->time = given->time;
    own->step = given->step;
    own->needs_bias_map = given->needs_bias_map;
    own->needs_mask = given->needs_mask;
    own->ignores_image = given->ignores_image;
}

static void take_spec(Builder *builder, const cenn_template_spec *given)
{
    cenn_template_spec *own = &builder->template->spec;
    take_settings(builder, given);
    take_taps(builder, CENN_SIGNAL_OUTPUT, &given->a);
    take_taps(builder, CENN_SIGNAL_INPUT, &given->b);
    if (given->layers)
        take_layers(builder, given->layers, given->layer_count);
    if (given->tau_map.data &&
        insist(builder, holds_grids(&given->tau_map, own->layer_count, FLT_MIN),
               "a tau map needs a grid for each layer, above 0 and finite in f32"))
        own->tau_map = cenn_builder_keep_plane(builder, &given->tau_map, CENN_F64);
    for (size_t n = 0; n < given->term_count && !builder->status; n++)
        take_term(builder, &given->terms[n], given->products ? &given->products[n] : NULL);
    cenn_builder_seal(builder);
}

cenn_status cenn_template_create(const cenn_template_spec *spec, cenn_template **t,
                                 cenn_template_report *report)
{
    Builder builder;
    cenn_template_spec given = CENN_TEMPLATE_SPEC_INIT;
    if (cenn_builder_begin(&builder, t) && adopt_options(&given, spec) &&
        (given.terms || !given.term_count))
        take_spec(&builder, &given);
    else
        fail_with(&builder, CENN_ERROR_ARGUMENT);
    return cenn_builder_finish(&builder, t, report);
}

cenn_status cenn_template_add_term(cenn_template *t, const cenn_term *term,
                                   const cenn_product *product, cenn_template_report *report)
{
    Builder builder = {.template = t};
    if (t && term)
        take_term(&builder, term, product);
    else
        fail_with(&builder, CENN_ERROR_ARGUMENT);
    return cenn_builder_finish(&builder, NULL, report);
}
