/* cenn.run and cenn.settle. */
#include <float.h>
#include <string.h>

#include "arrays.h"
#include "functions.h"
#include "templates.h"

static const char *const run_options[] = {"bias_map", "frozen", "max_time", "tolerance",
                                          "rtol",     "atol",   "threads",  NULL};

typedef struct {
    Argument u;
    cenn_type type;
    Options options;
    cenn_template_spec spec;
    cenn_simulation simulation;
    cenn_first_state starts[CENN_MAX_SYSTEM_LAYERS];
} PictureRun;

static cenn_plane take_map(const PictureRun *r, const char *name, bool is_needed)
{
    const Argument map = option(&r->options, name);
    if (is_needed && !map.array)
        RAISE("missing", "%s needs another picture; give it as '%s'", r->spec.name, name);
    check_size(map, r->u, 1);
    return take_matrix(map, (Layout){r->type, true});
}

static void check_maps(const PictureRun *r)
{
    const size_t rows = mxGetM(r->u.array), cols = mxGetN(r->u.array);
    check_size(option(&r->options, "tau_map"), r->u, r->spec.layer_count);
    for (size_t n = 0; n < r->spec.term_count; n++) {
        const cenn_plane weights = r->spec.terms[n].weights, maps = r->spec.terms[n].maps;
        if (maps.data && (maps.rows != weights.rows * weights.cols * rows || maps.cols != cols))
            RAISE("size", "the maps of term %zu must be %zux%zux%zux%zu", n + 1, rows, cols,
                  weights.rows, weights.cols);
    }
}

static void check_method(const PictureRun *r)
{
    const cenn_simulation *s = &r->simulation;
    const char *obstacle = cenn_method_obstacle(s);
    if (obstacle)
        RAISE("value", "the method %s cannot run %s, which has %s", method_names[s->method],
              r->spec.name, obstacle);
    if (s->method == CENN_METHOD_RK45)
        return;
    for (const cenn_term *t = s->terms; t < s->terms + s->term_count; t++)
        if (t->neighbour != CENN_SIGNAL_INPUT && t->delay / s->step > CENN_MAX_DELAY_STEPS)
            RAISE("value", "a delay of %g is more than the limit of %d steps of %g", t->delay,
                  CENN_MAX_DELAY_STEPS, s->step);
    double limit;
    check_status(cenn_step_limit(s, &limit));
    if (s->step > limit)
        WARN("unstableStep", "a step of %g is unstable for %s, whose limit is %g", s->step,
             r->spec.name, limit);
    const char *doubt = r->spec.step == 0 ? cenn_step_doubt(s) : NULL;
    if (doubt)
        WARN("doubtfulStep",
             "%s, so steps of %g may give a wrong result; the method rk45 fits each step", doubt,
             s->step);
}

static cenn_first_state take_start(const PictureRun *r, size_t m)
{
    const cenn_template_layer layer = r->spec.layers[m];
    if (layer.initial != CENN_INITIAL_SECOND_IMAGE)
        return (cenn_first_state){layer.initial == CENN_INITIAL_IMAGE, .value = layer.state};
    const Argument state = layer_state(&r->options, m);
    if (is_text(state))
        RAISE("missing", "%s starts from a second picture; give it as 'state'", r->spec.name);
    const bool has_pages = mxGetNumberOfElements(state.array) > mxGetNumberOfElements(r->u.array);
    check_size(state, r->u, has_pages ? r->spec.layer_count : 1);
    cenn_plane cells = take_picture(state, r->type);
    cells.rows = mxGetM(r->u.array);
    cells.data = (char *)cells.data + (has_pages ? m * bytes_of(cells) : 0);
    return (cenn_first_state){.picture = cenn_picture_of(cells)};
}

/* The inputs are the template, the picture and the options. */
static PictureRun begin(const mxArray **inputs, cenn_type type)
{
    PictureRun r = {{"u", inputs[1]},
                    type,
                    template_options(inputs[0], inputs[2], run_options),
                    .simulation = CENN_SIMULATION_INIT};
    const Options *options = &r.options;
    cenn_simulation *s = &r.simulation;
    check_matrix(r.u);
    const cenn_template *t = take_template(options);
    r.spec = spec_of(t);
    check_status(cenn_template_simulation(t, type, s));
    s->time = take_time(options);
    s->bias_map = take_map(&r, "bias_map", r.spec.needs_bias_map);
    s->frozen = take_map(&r, "frozen", r.spec.needs_mask);
    s->max_time = take_number(option(options, "max_time"), FLT_MIN, FLT_MAX, s->max_time);
    s->tolerance = take_number(option(options, "tolerance"), FLT_MIN, FLT_MAX, s->tolerance);
    s->rtol = take_number(option(options, "rtol"), 0, 1, s->rtol);
    s->atol = take_number(option(options, "atol"), FLT_MIN, FLT_MAX, s->atol);
    s->threads = (int)take_whole(option(options, "threads"), 0, CENN_MAX_THREADS, s->threads);
    s->progress = cancel_if_interrupted;
    s->periodic = mxCalloc(1, sizeof *s->periodic); /* with this, a run that oscillates gives up */
    for (size_t m = 0; m < r.spec.layer_count; m++)
        r.starts[m] = take_start(&r, m);
    check_maps(&r);
    check_method(&r);
    if (r.spec.ignores_image)
        WARN("ignoredPicture",
             "%s has no B and no state, so the picture plays no part; see 'state'", r.spec.name);
    return r;
}

/*
 * Grey levels from 0 to 255 are a common mistake, and most templates would see them all as black.
 */
static cenn_plane take_input(const PictureRun *r)
{
    const cenn_plane u = take_picture(r->u, r->type);
    bool is_large = false;
    size_t n = 0;
    for (; n < u.rows * u.cols && cell_at(u, n) >= 0; n++)
        is_large |= cell_at(u, n) > 2;
    if (is_large && n == u.rows * u.cols)
        WARN("levels", "u looks like grey levels, but black is +1 and white is -1");
    return u;
}

static void warn_unsettled(const PictureRun *r)
{
    WARN("unsettled", "%s did not settle%s; see 'time' and 'max_time'", r->spec.name,
         *r->simulation.periodic ? ", and looks periodic" : "");
}

static void fill_state(const PictureRun *r, cenn_plane u, cenn_plane state)
{
    const size_t cells = u.rows * u.cols;
    for (size_t m = 0; m < r->spec.layer_count; m++) {
        const void *source = r->starts[m].from_input ? u.data : r->starts[m].picture.data;
        if (source)
            memcpy((char *)state.data + m * bytes_of(u), source, bytes_of(u));
        else
            for (size_t n = 0; n < cells; n++)
                set_cell(state, m * cells + n, r->starts[m].value);
    }
}

/* Sets the output, the state and the outcome. */
static void integrate(const PictureRun *r, mxArray **outputs)
{
    const cenn_simulation *s = &r->simulation;
    const cenn_plane u = take_input(r);
    mxArray *x = make_like(u, r->spec.layer_count), *y = make_like(u, r->spec.layer_count);
    const cenn_plane state = plane_over(x), output = plane_over(y);
    fill_state(r, u, state);
    cenn_simulation_outcome outcome;
    check_status(cenn_simulate(s, &u, &state, &outcome));
    check_status(cenn_system_output(s, &state, &output));
    if (s->time == CENN_UNTIL_SETTLED && !outcome.settled)
        warn_unsettled(r);
    outputs[0] = transposed(y);
    outputs[1] = transposed(x);
    outputs[2] = make_records(1, (const char *const[]){"time", "settled", "steps", "step", NULL});
    mxSetField(outputs[2], 0, "time", mxCreateDoubleScalar(outcome.time));
    mxSetField(outputs[2], 0, "settled", mxCreateLogicalScalar(outcome.settled != 0));
    mxSetField(outputs[2], 0, "steps", mxCreateDoubleScalar((double)outcome.steps));
    mxSetField(outputs[2], 0, "step", mxCreateDoubleScalar(s->step));
}

void run(mxArray **outputs, const mxArray **inputs)
{
    const PictureRun r = begin(inputs, type_of(inputs[1]));
    integrate(&r, outputs);
}

/* cenn_settle would give the last layer alone, and it integrates such templates anyway. */
static void settle_layers(const PictureRun *r, mxArray **outputs)
{
    integrate(r, outputs);
    mxArray *operands[] = {outputs[0], mxCreateDoubleScalar(0)};
    if (mxIsLogical(r->u.array))
        mexCallMATLAB(1, outputs, 2, operands, "le");
    outputs[1] = mxCreateString(cenn_way_name(CENN_WAY_INTEGRATION));
}

void settle(mxArray **outputs, const mxArray **inputs)
{
    /* cenn_settle works on a picture of bytes in f32. */
    const bool is_logical = mxIsLogical(inputs[1]);
    const PictureRun r = begin(inputs, is_logical ? CENN_F32 : type_of(inputs[1]));
    if (r.spec.layer_count > 1) {
        settle_layers(&r, outputs);
        return;
    }
    const cenn_picture u = is_logical ? take_bytes(r.u) : cenn_picture_of(take_input(&r));
    const mwSize rows = (mwSize)u.rows, cols = (mwSize)u.cols;
    mxArray *y = is_logical
                     ? mxCreateLogicalMatrix(cols, rows)
                     : mxCreateUninitNumericMatrix(cols, rows, mxGetClassID(inputs[1]), mxREAL);
    const cenn_picture output = {mxGetData(y), u.type, u.rows, u.cols, u.stride};
    const cenn_stage stage = {&r.simulation, r.starts, 0};
    cenn_stage_outcome outcome;
    check_status(cenn_settle(&stage, 1, &u, &output, &outcome));
    if (outcome.cut_short)
        warn_unsettled(&r);
    outputs[0] = transposed(y);
    outputs[1] = mxCreateString(cenn_way_name(outcome.way));
}
