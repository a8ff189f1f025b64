#include "solvers/dynamics/region/layers.h"

#include <stdlib.h>

static TermSignal signal_in(const Region *region, cenn_signal signal, ptrdiff_t slot, ptrdiff_t row)
{
    if (signal <= CENN_SIGNAL_INPUT)
        return (TermSignal){signal ? region_input(region, row) : NULL, false};
    const bool output = signal == CENN_SIGNAL_OUTPUT,
               kept = output && region->settings->keeps_outputs;
    return (TermSignal){region_plane(region, kept ? OUTPUT : STATE, slot, row), output && !kept};
}

/* A layer's terms, bound to their planes. A delay that falls between two steps needs two terms. */
typedef struct {
    PackedTerm terms[2 * CENN_MAX_TERMS + 1];
    TermSignal factors[CENN_MAX_TERMS + 1][CENN_MAX_FACTORS];
} Bound;

/* Points a term at its planes. Returns how many packed terms that took, which is 1 or 2. */
static size_t bind(const Region *region, const Term *term, const Evaluation *e, ptrdiff_t row,
                   PackedTerm *bound, TermSignal *factors)
{
    const cenn_term *given = &term->given;
    *bound = term->packed;
    bound->neighbour = signal_in(region, given->neighbour,
                                 slot_of_stage(region, given->source, e->clock, e->stage), row);
    bound->centre =
        signal_in(region, given->centre, slot_of_stage(region, e->layer, e->clock, e->stage), row);
    bound->share = 1;
    bound->maps = given->maps.data ? region_plane(region, MAPS, term->first_map, row) : NULL;
    bound->map_spacing =
        given->maps.data ? region->plane_bytes / packed_vector_bytes(&region->strips) : 0;
    bound->factors = factors;
    bound->factor_count = term->factor_count;
    for (const cenn_factor *f = term->factors; f < term->factors + term->factor_count; f++) {
        const size_t layer = f->signal == CENN_SIGNAL_INPUT ? 0 : f->layer;
        *factors++ =
            signal_in(region, f->signal, slot_of_stage(region, layer, e->clock, e->stage), row);
    }
    if (term->lag == 0)
        return 1;
    const double ahead = e->stage ? rk4_advance(e->step, e->stage - 1) : 0;
    const double back = fmax(term->lag - ahead / region->settings->simulation.step, 0);
    const double shares[] = {1 - (back - floor(back)), back - floor(back)};
    bound[1] = *bound;
    for (ptrdiff_t n = 0; n < 2; n++) {
        const ptrdiff_t slot = slot_after(region, given->source, e->clock - (ptrdiff_t)back - n);
        bound[n].neighbour = signal_in(region, given->neighbour, slot, row);
        bound[n].share = shares[n];
        bound[n].form = shares[n] == 1 ? bound[n].form : FORM_PIECES;
    }
    return 1 + (shares[1] > 0);
}

/* Binds either the layer's moving terms or its constant ones; see term_moves. */
static TermSum bind_terms(const Region *region, const Evaluation *e, bool moving, ptrdiff_t row,
                          Bound *bound)
{
    const System *system = &region->settings->system;
    const LayerPlan *layer = &system->layers[e->layer];
    TermSum sum = {bound->terms, 0, layer->bias, layer->rate, e->full_range, e->repeats, NULL};
    for (size_t t = 0; t < system->term_count; t++)
        if (system->terms[t].given.to == e->layer && term_moves(&system->terms[t]) == moving)
            sum.count += bind(region, &system->terms[t], e, row, bound->terms + sum.count,
                              bound->factors[t]);
    return sum;
}

/* Whether the sliding kernel suits a term: 4 or more taps within 3×3, on the layer's own output. */
static bool can_slide(const PackedTerm *term, const Motion *motion)
{
    bool small = term->form == FORM_LINEAR && term->neighbour.plane == motion->x &&
                 term->neighbour.clamped && term->tap_count > 3;
    for (size_t t = 0; small && t < term->tap_count; t++)
        small = abs(term->taps[t].down) <= 1 && abs(term->taps[t].across) <= 1;
    return small;
}

static double weight_of(const TermTap *tap, cenn_type type)
{
    return type == CENN_F32 ? tap->weight.f32 : tap->weight.f64;
}

/* Whether a term is one centre tap on an output, as between reaction-diffusion layers. */
static bool is_link(const PackedTerm *term, cenn_type type)
{
    return term->form == FORM_LINEAR && term->neighbour.clamped && term->tap_count == 1 &&
           !term->taps->down && !term->taps->across && weight_of(term->taps, type) != 0;
}

/*
 * Takes an Euler step with the sliding kernel, which clamps each cell once and not once for each
 * tap. The other terms become its drive.
 */
static void step_sliding(const Region *region, Motion motion, TermSum others,
                         const PackedTerm *term)
{
    const Kernels *kernels = region->strips.kernels;
    double taps[9] = {0};
    const cenn_plane a = {taps, region->strips.type, 3, 3, 3};
    for (const TermTap *tap = term->taps; tap < term->taps + term->tap_count; tap++)
        set_value(&a, (size_t)(1 + (ptrdiff_t)tap->down), (size_t)(1 + (ptrdiff_t)tap->across),
                  weight_of(tap, a.type));
    if (!motion.drive && others.count == 1 && is_link(others.terms, a.type)) {
        motion.drive = others.terms->neighbour.plane;
        motion.link = weight_of(others.terms->taps, a.type);
        motion.bias = others.bias;
    } else {
        Motion drive = motion;
        drive.frozen = NULL;
        kernels->packed_terms(&drive, &others, MOTION_SUM);
        motion.drive = motion.out;
    }
    motion.a = &a;
    motion.step *= others.rate;
    kernels->packed_linear(&motion, MOTION_EULER);
}

/* Evaluates a linear layer, in which A is the only moving term. */
static void apply_template(const Region *region, const Evaluation *e, ptrdiff_t row, Motion *motion)
{
    const Settings *settings = region->settings;
    motion->a = &settings->simulation.a;
    motion->y = region_row(region, OUTPUT, row);
    if (settings->repeats && e->result != MOTION_DERIVATIVE)
        region->strips.kernels->uncoupled_steps(motion, settings->simulation.method,
                                                1 + e->repeats);
    else
        region->strips.kernels->packed_linear(motion, e->result);
}

/* This is not inlined, so that a linear layer does not pay for its large stack frame. */
__attribute__((noinline)) static void apply_terms(const Region *region, const Evaluation *e,
                                                  ptrdiff_t row, const Motion *motion)
{
    const Settings *settings = region->settings;
    Bound bound;
    TermSum sum = bind_terms(region, e, true, row, &bound);
    const bool shared = settings->simulation.tau_map.rows == settings->state.rows;
    sum.taus = region_plane(region, TAUS, shared ? 0 : (ptrdiff_t)e->layer, row);
    const bool usual = e->result == MOTION_EULER && !e->full_range && !sum.taus;
    for (PackedTerm *t = bound.terms; usual && t < bound.terms + sum.count; t++) {
        if (can_slide(t, motion)) {
            const PackedTerm term = *t;
            memmove(t, t + 1, (--sum.count - (size_t)(t - bound.terms)) * sizeof *t);
            step_sliding(region, *motion, sum, &term);
            return;
        }
    }
    region->strips.kernels->packed_terms(motion, &sum, e->result);
}

void cenn_evaluate_layer(const Region *region, const Evaluation *e, Range rows, void *out)
{
    const bool driven = region->settings->system.layers[e->layer].driven;
    Motion motion = {
        .shape = shape_of_rows(&region->strips, rows),
        .step = e->step,
        .x = region_plane(region, STATE, slot_of_stage(region, e->layer, e->clock, e->stage),
                          rows.from),
        .drive = driven ? region_plane(region, DRIVE, (ptrdiff_t)e->layer, rows.from) : NULL,
        .frozen = region_row(region, FROZEN, rows.from),
        .out = out};
    if (region->settings->linear)
        apply_template(region, e, rows.from, &motion);
    else
        apply_terms(region, e, rows.from, &motion);
}

void cenn_evaluate_now(const Region *region, size_t layer, MotionResult result, Range rows,
                       void *out)
{
    const bool stops = region->settings->simulation.output == CENN_OUTPUT_FULL_RANGE &&
                       result == MOTION_DERIVATIVE;
    cenn_evaluate_layer(region, &(Evaluation){layer, region->clock, 0, 0, result, stops, 0}, rows,
                        out);
}

void cenn_drive_layer(const Region *region, size_t layer, Range rows)
{
    Bound bound;
    const TermSum sum = bind_terms(region, &(Evaluation){.layer = layer}, false, rows.from, &bound);
    const Motion motion = {.shape = shape_of_rows(&region->strips, rows),
                           .x = region_row(region, STATE, rows.from),
                           .out = region_plane(region, DRIVE, (ptrdiff_t)layer, rows.from)};
    if (sum.count || !region->settings->linear) {
        region->strips.kernels->packed_terms(&motion, &sum, MOTION_SUM);
        return;
    }
    const cenn_plane finite = band_numbers(region, motion.x, length_of(rows)),
                     drive = band_numbers(region, motion.out, length_of(rows));
    region->strips.kernels->rescale(0, sum.bias, &finite, &drive);
}
