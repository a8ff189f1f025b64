#include "templates.h"

#include <float.h>

#include "arrays.h"

static const char *const term_fields[] = {"weights", "neighbour", "centre", "f",
                                          "points",  "times_v",   "times",  "source",
                                          "to",      "delay",     "maps",   NULL};
static const char *const signal_names[] = {"", "u", "x", "y", NULL};
static const char *const function_names[] = {"", "steps", "open-steps", "lines", NULL};

static size_t take_layer_index(Argument layer)
{
    return (size_t)take_whole(layer, 1, CENN_MAX_SYSTEM_LAYERS, 1) - 1;
}

static cenn_function take_function(Argument kind, Argument points)
{
    const cenn_plane rows = take_matrix(points, DOUBLES_BY_ROWS);
    const cenn_function f = {
        (cenn_function_kind)take_choice(kind, function_names, CENN_FUNCTION_NONE), rows.rows,
        rows.data};
    if (rows.cols != (f.kind ? 2 : 0))
        RAISE("template", "a term's f and points go together, with a row [p q] for each point");
    return f;
}

static cenn_product take_product(const mxArray *times)
{
    if (!times)
        return (cenn_product){0};
    /* Octave 7 leaks if mxGetN is asked about a cell array that is then read. */
    const size_t count = mxGetM(times);
    if (!mxIsCell(times) || mxGetNumberOfElements(times) != 2 * count)
        RAISE("template", "a term's times has a row for each factor, as in {'x', 1; 'y', 2}");
    cenn_factor *factors = mxCalloc(count, sizeof *factors);
    for (size_t n = 0; n < count; n++) {
        const Argument signal = {"a factor's signal", mxGetCell(times, (mwIndex)n)};
        const Argument layer = {"a factor's layer", mxGetCell(times, (mwIndex)(count + n))};
        factors[n].signal = (cenn_signal)take_choice(signal, signal_names, CENN_SIGNAL_NONE);
        factors[n].layer = take_layer_index(layer);
    }
    return (cenn_product){count, factors};
}

static cenn_term take_term(const Options *fields)
{
    return (cenn_term){
        .weights = take_weights(option(fields, "weights"), DOUBLES_BY_ROWS),
        .neighbour =
            (cenn_signal)take_choice(option(fields, "neighbour"), signal_names, CENN_SIGNAL_OUTPUT),
        .centre =
            (cenn_signal)take_choice(option(fields, "centre"), signal_names, CENN_SIGNAL_NONE),
        .f = take_function(option(fields, "f"), option(fields, "points")),
        .times_v = take_whole(option(fields, "times_v"), 0, 1, 0) != 0,
        .source = take_layer_index(option(fields, "source")),
        .to = take_layer_index(option(fields, "to")),
        .delay = take_number(option(fields, "delay"), 0, FLT_MAX, 0),
        .maps = take_pages(option(fields, "maps"), DOUBLES_BY_ROWS),
    };
}

void take_terms(Argument terms, cenn_template_spec *spec)
{
    if (!terms.array)
        return;
    if (!mxIsStruct(terms.array))
        RAISE("type", "terms must be a struct array");
    const size_t count = mxGetNumberOfElements(terms.array);
    cenn_term *taken = mxCalloc(count, sizeof *taken);
    cenn_product *products = mxCalloc(count, sizeof *products);
    for (size_t n = 0; n < count; n++) {
        Options fields = {0};
        allow_options(&fields, term_fields);
        set_fields(&fields, terms.array, n);
        taken[n] = take_term(&fields);
        products[n] = take_product(option(&fields, "times").array);
    }
    spec->terms = taken;
    spec->products = products;
    spec->term_count = count;
}

static mxArray *make_layer_index(size_t index)
{
    return mxCreateDoubleScalar((double)index + 1);
}

static mxArray *make_product(cenn_product product)
{
    mxArray *times = mxCreateCellMatrix((mwSize)product.count, 2);
    for (size_t n = 0; n < product.count; n++) {
        const cenn_factor factor = product.factors[n];
        mxSetCell(times, (mwIndex)n, mxCreateString(signal_names[factor.signal]));
        mxSetCell(times, (mwIndex)(product.count + n), make_layer_index(factor.layer));
    }
    return times;
}

mxArray *make_terms(const cenn_template_spec *spec)
{
    mxArray *terms = make_records(spec->term_count, term_fields);
    for (mwIndex n = 0; n < (mwIndex)spec->term_count; n++) {
        const cenn_term *t = &spec->terms[n];
        mxSetField(terms, n, "weights", make_matrix(t->weights));
        mxSetField(terms, n, "neighbour", mxCreateString(signal_names[t->neighbour]));
        mxSetField(terms, n, "centre", mxCreateString(signal_names[t->centre]));
        mxSetField(terms, n, "f", mxCreateString(function_names[t->f.kind]));
        mxSetField(terms, n, "points", make_matrix(cenn_plane_f64(t->f.points, t->f.count, 2, 2)));
        mxSetField(terms, n, "times_v", mxCreateLogicalScalar(t->times_v != 0));
        mxSetField(terms, n, "times", make_product(spec->products[n]));
        mxSetField(terms, n, "source", make_layer_index(t->source));
        mxSetField(terms, n, "to", make_layer_index(t->to));
        mxSetField(terms, n, "delay", mxCreateDoubleScalar(t->delay));
        mxSetField(terms, n, "maps", make_pages(t->maps, t->weights.rows, t->weights.cols));
    }
    return terms;
}
