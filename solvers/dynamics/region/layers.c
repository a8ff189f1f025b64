#include "solvers/dynamics/region/layers.h"

#include <stdlib.h>

static TermSignal signal_in(const Region *region, cenn_signal signal, ptrdiff_t slot, ptrdiff_t row)
{
    if (signal <= CENN_SIGNAL_INPUT)
        return (TermSignal){signal ? region_input(region, row) : NULL, false};
    const bool output = signal == CENN_SIGNAL_OUTPUT, kept = output && region->keeps_outputs;
    return (TermSignal){region_plane(region, kept ? SECOND : STATE, slot, row), output && !kept};
}

static PackedTerm bind(const Region *region, const Term *term, const ptrdiff_t slots[2],
                       double share, ptrdiff_t row)
{
    PackedTerm packed = term->packed;
    packed.neighbour = signal_in(region, term->given.neighbour, slots[0], row);
    packed.centre = signal_in(region, term->given.centre, slots[1], row);
    packed.share = share;
    packed.form = share == 1 ? packed.form : FORM_PIECES;
    packed.maps = term->given.maps.data ? region_plane(region, MAPS, term->first_map, row) : NULL;
    packed.map_spacing = region->plane_bytes / packed_cell_bytes(&region->strips);
    return packed;
}

/* A delay that ends between two steps makes two terms. Returns how many it made. */
static size_t bind_in_time(const Region *region, const Term *term, Evaluation e, ptrdiff_t row,
                           PackedTerm *bound)
{
    const size_t source = term->given.source;
    ptrdiff_t slots[] = {slot_of_stage(region, source, e.clock, e.stage),
                         slot_of_stage(region, e.layer, e.clock, e.stage)};
    double older = 0;
    if (term->lag > 0) {
        const double ahead = e.stage ? rk4_advance(e.step, e.stage - 1) : 0;
        const double back = fmax(term->lag - ahead / region->settings->simulation.step, 0);
        const ptrdiff_t clock = e.clock - (ptrdiff_t)back;
        older = back - floor(back);
        slots[0] = slot_after(region, source, clock - 1);
        bound[1] = bind(region, term, slots, older, row);
        slots[0] = slot_after(region, source, clock);
    }
    bound[0] = bind(region, term, slots, 1 - older, row);
    return 1 + (older > 0);
}

/* Whether a term is a small template on the layer's own output, with taps enough to slide. */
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

/* One centre tap on an output, which is how the layers of a reaction-diffusion system meet. */
static bool is_link(const PackedTerm *term, cenn_type type)
{
    return term->form == FORM_LINEAR && term->neighbour.clamped && term->tap_count == 1 &&
           !term->taps->down && !term->taps->across && weight_of(term->taps, type) != 0;
}

/* The sliding kernel clamps a cell once, not once a tap. The other terms become its drive. */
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
        kernels->packed_terms(&drive, &others, EVOLVE_SUM);
        motion.drive = motion.out;
    }
    motion.a = &a;
    motion.step *= others.rate;
    kernels->packed_evolve(&motion, EVOLVE_EULER);
}

void cenn_evaluate_layer(const Region *region, Evaluation e, Range rows, void *out)
{
    const System *system = &region->settings->system;
    const LayerPlan *layer = &system->layers[e.layer];
    PackedTerm bound[2 * CENN_MAX_TERMS + 1];
    TermSum sum = {bound, 0, layer->bias, layer->rate, e.full_range, e.repeats};
    for (const Term *term = system->terms; term < system->terms + system->term_count; term++)
        if (term->given.to == e.layer && term_moves(&term->given))
            sum.count += bind_in_time(region, term, e, rows.from, bound + sum.count);
    const Motion motion = {
        .shape = shape_of_rows(&region->strips, rows),
        .step = e.step,
        .x = region_plane(region, STATE, slot_of_stage(region, e.layer, e.clock, e.stage),
                          rows.from),
        .drive = layer->driven ? region_plane(region, DRIVE, (ptrdiff_t)e.layer, rows.from) : NULL,
        .frozen = region_row(region, FROZEN, rows.from),
        .out = out};
    for (size_t t = 0; t < sum.count && e.result == EVOLVE_EULER && !e.full_range; t++) {
        const PackedTerm term = bound[t];
        if (can_slide(&term, &motion)) {
            memmove(&bound[t], &bound[t + 1], (--sum.count - t) * sizeof *bound);
            step_sliding(region, motion, sum, &term);
            return;
        }
    }
    region->strips.kernels->packed_terms(&motion, &sum, e.result);
}

void cenn_evaluate_now(const Region *region, size_t layer, EvolveResult result, Range rows,
                       void *out)
{
    if (region->settings->linear) {
        Motion motion = region_motion(region, STATE, rows);
        motion.out = out;
        region->strips.kernels->packed_evolve(&motion, result);
        return;
    }
    const bool stops = region->settings->simulation.output == CENN_OUTPUT_FULL_RANGE &&
                       result == EVOLVE_DERIVATIVE;
    cenn_evaluate_layer(region, (Evaluation){layer, region->clock, 0, 0, result, stops, 0}, rows,
                        out);
}

void cenn_drive_layer(const Region *region, size_t layer, Range rows)
{
    const System *system = &region->settings->system;
    PackedTerm bound[CENN_MAX_TERMS];
    TermSum sum = {bound, 0, system->layers[layer].bias, 1, false, 0};
    for (size_t t = 0; t < system->term_count; t++)
        if (system->terms[t].given.to == layer && !term_moves(&system->terms[t].given))
            bound[sum.count++] = bind(region, &system->terms[t], (ptrdiff_t[2]){0}, 1, rows.from);
    const Motion motion = {.shape = shape_of_rows(&region->strips, rows),
                           .x = region_row(region, STATE, rows.from),
                           .out = region_plane(region, DRIVE, (ptrdiff_t)layer, rows.from)};
    if (sum.count || !region->settings->linear) {
        region->strips.kernels->packed_terms(&motion, &sum, EVOLVE_SUM);
        return;
    }
    const cenn_plane finite = band_numbers(region, motion.x, length_of(rows)),
                     drive = band_numbers(region, motion.out, length_of(rows));
    region->strips.kernels->rescale(0, sum.bias, &finite, &drive);
}
