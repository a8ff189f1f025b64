#include "templates.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "arrays.h"
#include "functions.h"

static const char *const template_fields[] = {
    "name",           "description",  "A",    "B",       "z",
    "state",          "boundary",     "time", "step",    "method",
    "output",         "layers",       "tau",  "tau_map", "terms",
    "needs_bias_map", "needs_frozen", NULL};
const char *const method_names[] = {"euler", "rk4", "discrete", "discrete-sign", "rk45", NULL};
static const char *const output_names[] = {"clamp", "full-range", "sign", "tanh", NULL};
static const char *const initial_names[] = {"", "input", "required", NULL};

static cenn_template *held;

void release_template(void)
{
    cenn_template_destroy(held);
    held = NULL;
}

cenn_template_spec spec_of(const cenn_template *t)
{
    cenn_template_spec spec = CENN_TEMPLATE_SPEC_INIT;
    check_status(cenn_template_get_spec(t, &spec));
    return spec;
}

/* Turns a report into an error or a warning about `source`. */
static void pass_on(cenn_status status, const cenn_template_report *report, const char *source)
{
    char line[32] = "";
    if (report->line)
        (void)snprintf(line, sizeof line, ":%zu", report->line);
    if (status && status != CENN_ERROR_MEMORY && *report->message)
        RAISE("template", "%s%s: %s", source, line, report->message);
    check_status(status);
    if (*report->message)
        WARN("template", "%s%s: %s", source, line, report->message);
}

const cenn_template *create_template(const cenn_template_spec *spec)
{
    cenn_template_report report;
    release_template();
    pass_on(cenn_template_create(spec, &held, &report), &report, spec->name);
    return held;
}

static mxArray *load_template(const char *name)
{
    cenn_template_report report;
    release_template();
    pass_on(cenn_template_load(name, &held, &report), &report, name);
    return make_template(held);
}

Options template_options(const mxArray *source, const mxArray *pairs, const char *const *more)
{
    const Argument name = {"a template's name", source};
    const mxArray *record = is_text(name) ? load_template(take_text(name)) : source;
    if (!mxIsStruct(record) || mxGetNumberOfElements(record) != 1)
        RAISE("type", "a template is a name, a path or one struct");
    Options options = {0};
    allow_options(&options, template_fields);
    set_fields(&options, record, 0);
    allow_options(&options, more);
    set_pairs(&options, pairs);
    return options;
}

Argument layer_state(const Options *options, size_t layer)
{
    Argument state = option(options, "state");
    if (state.array && mxIsCell(state.array))
        state.array = mxGetCell(state.array, (mwIndex)layer);
    return state;
}

/* A or B, padded with zeros to the square that a simulation needs. */
static cenn_plane take_square(Argument argument)
{
    const cenn_plane given = take_weights(argument, DOUBLES_BY_ROWS);
    if (given.rows == given.cols)
        return given;
    const size_t k = given.rows > given.cols ? given.rows : given.cols;
    double *square = mxCalloc(k * k, sizeof *square);
    double *corner = square + (k - given.rows) / 2 * k + (k - given.cols) / 2;
    for (size_t i = 0; i < given.rows; i++)
        memcpy(corner + i * k, (double *)given.data + i * given.cols, given.cols * sizeof *square);
    return cenn_plane_f64(square, k, k, (ptrdiff_t)k);
}

static double take_layer_number(Argument numbers, size_t layer, size_t count, double otherwise)
{
    if (!numbers.array || mxGetNumberOfElements(numbers.array) == 1)
        return take_number(numbers, -FLT_MAX, FLT_MAX, otherwise);
    const cenn_plane list = take_matrix(numbers, DOUBLES_BY_ROWS);
    if (list.rows * list.cols != count)
        RAISE("size", "%s must be one number, or one for each layer, and layers is %zu",
              numbers.name, count);
    return cell_at(list, layer);
}

static void take_initial(Argument state, cenn_template_layer *layer)
{
    if (is_text(state))
        layer->initial = (cenn_initial)take_choice(state, initial_names, 0);
    else if (state.array && (mxGetNumberOfElements(state.array) != 1 || mxIsLogical(state.array)))
        layer->initial = CENN_INITIAL_SECOND_IMAGE;
    else
        layer->state = take_number(state, -FLT_MAX, FLT_MAX, 0);
}

static void take_layers(const Options *options, cenn_template_spec *spec)
{
    const size_t count =
        (size_t)take_whole(option(options, "layers"), 1, CENN_MAX_SYSTEM_LAYERS, 1);
    const mxArray *state = option(options, "state").array;
    if (state && mxIsCell(state) && mxGetNumberOfElements(state) != count)
        RAISE("size", "a cell array of states needs one for each layer, and layers is %zu", count);
    cenn_template_layer *layers = mxCalloc(count, sizeof *layers);
    for (size_t m = 0; m < count; m++) {
        layers[m].bias = take_layer_number(option(options, "z"), m, count, 0);
        layers[m].tau = take_layer_number(option(options, "tau"), m, count, 1);
        take_initial(layer_state(options, m), &layers[m]);
    }
    spec->layers = layers;
    spec->layer_count = count;
}

static const char *take_text_or(Argument argument, const char *otherwise)
{
    return argument.array ? take_text(argument) : otherwise;
}

static bool is_zero(cenn_plane weights)
{
    for (size_t n = 0; n < weights.rows * weights.cols; n++)
        if (cell_at(weights, n) != 0)
            return false;
    return true;
}

double take_time(const Options *options)
{
    const Argument time = option(options, "time");
    if (is_text(time) && !is_word(time, "settled"))
        RAISE("value", "time must be a number or 'settled'");
    return is_text(time) ? CENN_UNTIL_SETTLED : take_number(time, 0, FLT_MAX, CENN_UNTIL_SETTLED);
}

const cenn_template *take_template(const Options *options)
{
    const BoundaryPair boundaries = take_boundaries(option(options, "boundary"), 0);
    cenn_template_spec spec = {
        .size = sizeof spec,
        .name = take_text_or(option(options, "name"), "the template"),
        .description = take_text_or(option(options, "description"), NULL),
        .a = take_square(option(options, "A")),
        .b = take_square(option(options, "B")),
        .tau_map = take_pages(option(options, "tau_map"), DOUBLES_BY_ROWS),
        .boundary = boundaries.ends,
        .sides = is_pair(boundaries) ? &boundaries.sides : NULL,
        .method =
            (cenn_method)take_choice(option(options, "method"), method_names, CENN_METHOD_EULER),
        .output =
            (cenn_output)take_choice(option(options, "output"), output_names, CENN_OUTPUT_CLAMP),
        .time = fmax(take_time(options), 0),
        .step = take_number(option(options, "step"), FLT_MIN, FLT_MAX, 0),
        .needs_bias_map = take_whole(option(options, "needs_bias_map"), 0, 1, 0) != 0,
        .needs_mask = take_whole(option(options, "needs_frozen"), 0, 1, 0) != 0,
    };
    take_layers(options, &spec);
    take_terms(option(options, "terms"), &spec);
    spec.ignores_image = !option(options, "state").array && is_zero(spec.b) && !spec.term_count;
    return create_template(&spec);
}

static void set_layer_fields(mxArray *record, const cenn_template_spec *spec)
{
    const mwSize count = (mwSize)spec->layer_count;
    mxArray *biases = mxCreateDoubleMatrix(1, count, mxREAL);
    mxArray *taus = mxCreateDoubleMatrix(1, count, mxREAL);
    mxArray *states = mxCreateCellMatrix(1, count);
    for (mwIndex m = 0; m < count; m++) {
        const cenn_template_layer layer = spec->layers[m];
        mxGetPr(biases)[m] = layer.bias;
        mxGetPr(taus)[m] = layer.tau;
        mxArray *state = layer.initial ? mxCreateString(initial_names[layer.initial])
                                       : mxCreateDoubleScalar(layer.state);
        if (count == 1)
            states = state;
        else
            mxSetCell(states, m, state);
    }
    mxSetField(record, 0, "layers", mxCreateDoubleScalar((double)count));
    mxSetField(record, 0, "z", biases);
    mxSetField(record, 0, "tau", taus);
    if (!spec->ignores_image) /* a missing state makes a run warn that the picture is ignored */
        mxSetField(record, 0, "state", states);
}

mxArray *make_template(const cenn_template *t)
{
    const cenn_template_spec spec = spec_of(t);
    mxArray *record = make_records(1, template_fields);
    mxSetField(record, 0, "name", mxCreateString(spec.name ? spec.name : ""));
    mxSetField(record, 0, "description", mxCreateString(spec.description ? spec.description : ""));
    mxSetField(record, 0, "A", make_matrix(spec.a));
    mxSetField(record, 0, "B", make_matrix(spec.b));
    mxSetField(record, 0, "boundary", make_boundaries(spec.boundary, spec.sides));
    mxSetField(record, 0, "time",
               spec.time > 0 ? mxCreateDoubleScalar(spec.time) : mxCreateString("settled"));
    if (spec.step > 0)
        mxSetField(record, 0, "step", mxCreateDoubleScalar(spec.step));
    mxSetField(record, 0, "method", mxCreateString(method_names[spec.method]));
    mxSetField(record, 0, "output", mxCreateString(output_names[spec.output]));
    mxSetField(record, 0, "tau_map", make_pages(spec.tau_map, spec.layer_count, 1));
    mxSetField(record, 0, "terms", make_terms(&spec));
    mxSetField(record, 0, "needs_bias_map", mxCreateLogicalScalar(spec.needs_bias_map != 0));
    mxSetField(record, 0, "needs_frozen", mxCreateLogicalScalar(spec.needs_mask != 0));
    set_layer_fields(record, &spec);
    return record;
}

void list_builtins(mxArray **outputs, const mxArray **inputs)
{
    (void)inputs;
    size_t count = 0;
    while (cenn_template_builtin(count))
        count++;
    outputs[0] = mxCreateCellMatrix((mwSize)count, 1);
    for (size_t n = 0; n < count; n++)
        mxSetCell(outputs[0], (mwIndex)n, mxCreateString(cenn_template_builtin(n)));
}

/* The inputs are the template's name, the text, and the variable that each of its lines assigns. */
void parse_matcnn(mxArray **outputs, const mxArray **inputs)
{
    const char *name = take_text((Argument){"a template's name", inputs[0]});
    const char *text = take_text((Argument){"a library", inputs[1]});
    cenn_template_report report;
    release_template();
    const cenn_status status = cenn_template_parse(text, strlen(text), name, &held, &report);
    /* The user has never seen the text, so a message names the variable rather than its line. */
    if (report.line && report.line <= mxGetNumberOfElements(inputs[2]))
        name = take_text((Argument){"a variable", mxGetCell(inputs[2], (mwIndex)report.line - 1)});
    report.line = 0;
    pass_on(status, &report, name);
    outputs[0] = make_template(held);
}

/* Checks a template, and gives it as a struct with every field and as the text of a file. */
void complete_template(mxArray **outputs, const mxArray **inputs)
{
    const Options options = template_options(inputs[0], inputs[1], (const char *const[]){NULL});
    const cenn_template *t = take_template(&options);
    const cenn_template_spec spec = spec_of(t);
    for (size_t m = 0; m < spec.layer_count; m++)
        if (spec.layers[m].initial && !is_text(layer_state(&options, m)))
            RAISE("value", "a template cannot keep a picture as its state; give that to the run");
    if (take_time(&options) == 0)
        RAISE("value", "a template cannot keep a time of 0; give that to the run");
    const size_t capacity = cenn_template_print(t, NULL, 0) + 1;
    char *text = mxCalloc(capacity, 1);
    cenn_template_print(t, text, capacity);
    outputs[0] = make_template(t);
    outputs[1] = mxCreateString(text);
}
