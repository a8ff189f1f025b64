/*
 * Networks whose cells are all black or white. With s = Σ A·y + B ⋆ u + z over the other cells'
 * outputs, a saturated cell of centre tap a ≥ 1 keeps or takes the colour of (a − 1)·y + s. The
 * DT-CNN takes that of a·y + s. Either is a threshold rule on bits.
 */
#include "solvers/settle/chain.h"
#include "solvers/settle/rim.h"

/*
 * Stops at the first grey value. A grey picture usually has one in its first row, so that is tried
 * alone.
 */
static bool pack_if_binary(const Chain *chain, const cenn_picture *picture, uint64_t *bits)
{
    const ptrdiff_t pitch = chain->bits.pitch;
    for (Range rows = {0, 1}; length_of(rows) > 0;) {
        const cenn_picture part = picture_rows(picture, rows);
        const Magnitudes seen = chain->kernels->to_bits(&part, bits + rows.from * pitch, pitch);
        if (seen.least != 1 || seen.most != 1)
            return false;
        rows = (Range){rows.to, min_index(4 * rows.to, chain->bits.rows)};
    }
    return true;
}

static bool is_binary_boundary(cenn_boundary boundary)
{
    return boundary.kind != CENN_BOUNDARY_FIXED || fabs(boundary.value) == 1;
}

static bool sees_only_bits(const SimpleNetwork *n)
{
    return (!n->a.reach && !n->b.reach) ||
           (is_binary_boundary(n->boundaries.ends) && is_binary_boundary(n->boundaries.sides));
}

static bool load_input(Chain *chain, const SimpleNetwork *n)
{
    if (!n->b.count && !n->start.from_input)
        return true;
    if (!chain->input.bits && !pack_if_binary(chain, &chain->input.picture, chain->bits.input))
        return false;
    chain->input.bits = chain->bits.input;
    cenn_surround_bits(&chain->bits, chain->bits.input, n->boundaries, n->b.reach);
    return true;
}

static bool load_state(const Chain *chain, const SimpleNetwork *n)
{
    const BitPlanes *planes = &chain->bits;
    const size_t bytes = (size_t)planes->words * sizeof *planes->state;
    if (n->start.from_input)
        memcpy(planes->state, planes->input, bytes);
    else if (n->start.picture.data)
        return pack_if_binary(chain, &n->start.picture, planes->state);
    else
        memset(planes->state, n->start.value > 0 ? 0xff : 0, bytes);
    return true;
}

static BitSum drive_of(const Chain *chain, const SimpleNetwork *n)
{
    BitSum sum = {.bias = n->bias};
    cenn_add_links(&sum, &chain->bits, chain->bits.input, &n->b, 1);
    return sum;
}

/* A cell that is pushed by less than this may seem to be at rest, or be flipped by rounding. */
static double margin_of(const SimpleNetwork *n)
{
    const double size = 1 + fabs(n->bias) + n->a.total + n->b.total;
    return 2 * n->simulation->tolerance + n->rounding * size;
}

static bool apply_once(Chain *chain, const SimpleNetwork *n)
{
    BitPlanes *planes = &chain->bits;
    BitSum sum = drive_of(chain, n);
    const Link own = {0, 0, n->centre - 1};
    if (starts_at_value(n))
        sum.bias += own.weight * fmax(-1, fmin(n->start.value, 1));
    else if (n->start.from_input)
        cenn_add_link(&sum, planes, planes->input, own);
    else if (load_state(chain, n))
        cenn_add_link(&sum, planes, planes->state, own);
    else
        return false;
    const double overshoot = starts_at_value(n) ? fmax(0, fabs(n->start.value) - 1) : 0;
    BitRule rule;
    if (!cenn_compile_rule(&rule, &sum, fmax(margin_of(n), speed_to_cover(n, 2 + overshoot))))
        return false;
    chain->kernels->bit_rule(&rule, planes->words, planes->next);
    swap_bits(&planes->state, &planes->next);
    return true;
}

static bool compile_step(const Chain *chain, const SimpleNetwork *n, const uint64_t *from,
                         BitRule *rule)
{
    BitSum sum = drive_of(chain, n);
    cenn_add_links(&sum, &chain->bits, from, &n->a, 1);
    cenn_add_link(&sum, &chain->bits, from, (Link){0, 0, n->centre});
    return cenn_compile_rule(rule, &sum, margin_of(n));
}

static bool has_stopped(const BitPlanes *planes)
{
    cenn_trim_bits(planes, planes->state);
    cenn_trim_bits(planes, planes->next);
    return !memcmp(planes->state, planes->next, (size_t)planes->words * sizeof *planes->state);
}

/*
 * Steps a DT-CNN. A run with no end time that does not stop soon is left to the simulator, which
 * can detect cycles.
 */
static bool take_steps(Chain *chain, const SimpleNetwork *n)
{
    BitPlanes *planes = &chain->bits;
    const cenn_simulation *s = n->simulation;
    const bool timed = s->time != CENN_UNTIL_SETTLED;
    const double patience = (double)(planes->rows + planes->cols) + 2 * CENN_SETTLE_STEPS;
    const double steps = timed ? s->time : floor(fmin(n->deadline, patience));
    const bool has_rim = !sees_only_bits(n);
    BitRule rules[2];
    Rim rim;
    if (has_rim && !cenn_plan_rim(&rim, planes, n, margin_of(n)))
        return false;
    if (steps != floor(steps) || steps > 0x1p53 || !load_state(chain, n) ||
        !compile_step(chain, n, planes->state, &rules[0]) ||
        !compile_step(chain, n, planes->next, &rules[1]))
        return false;
    for (uint64_t done = 1; done <= (uint64_t)steps; done++) {
        cenn_surround_bits(planes, planes->state, n->boundaries, n->a.reach);
        chain->kernels->bit_rule(&rules[(done - 1) % 2], planes->words, planes->next);
        if (has_rim)
            cenn_step_rim(&rim, planes);
        swap_bits(&planes->state, &planes->next);
        if (done % CENN_SETTLE_STEPS)
            continue;
        if (has_stopped(planes))
            return true;
        if (timed && !cenn_report_progress(chain, s, (double)done / steps))
            return false;
    }
    return timed;
}

static bool only_attracts(const Links *a)
{
    bool positive = true;
    for (int t = 0; t < a->count; t++)
        positive &= a->links[t].weight > 0;
    return positive;
}

/* Returns CENN_WAY_INTEGRATION if the weights, the start or the boundary do not allow bits. */
static cenn_way way_for(const SimpleNetwork *n)
{
    const double first = starts_at_value(n) ? fabs(n->start.value) : 1;
    if (n->term || n->simulation->bias_map.data)
        return CENN_WAY_INTEGRATION;
    if (n->simulation->method == CENN_METHOD_DISCRETE_SIGN)
        return first >= FLT_MIN ? CENN_WAY_BIT_STEPS : CENN_WAY_INTEGRATION;
    if (n->centre < 1 || !sees_only_bits(n))
        return CENN_WAY_INTEGRATION;
    if (!n->a.count)
        return CENN_WAY_CLOSED_FORM;
    return only_attracts(&n->a) && first >= 1 && isinf(n->deadline) ? CENN_WAY_WAVE
                                                                    : CENN_WAY_INTEGRATION;
}

bool cenn_settle_in_bits(Chain *chain, const SimpleNetwork *n, cenn_way *way)
{
    *way = way_for(n);
    if (*way == CENN_WAY_INTEGRATION || !cenn_have_bit_planes(chain) || !load_input(chain, n))
        return false;
    bool done;
    if (*way == CENN_WAY_CLOSED_FORM)
        done = apply_once(chain, n);
    else if (*way == CENN_WAY_BIT_STEPS)
        done = take_steps(chain, n);
    else
        done = load_state(chain, n) && cenn_run_wave(chain->kernels, &chain->bits, n, margin_of(n));
    if (done)
        cenn_pass_on_bits(chain);
    return done;
}
