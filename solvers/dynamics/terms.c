#include "solvers/dynamics/terms.h"

#include <stdlib.h>

#include "solvers/options.h"

static bool is_side(size_t length)
{
    return length % 2 == 1 && length <= CENN_MAX_K;
}

static void check_function(Checks *checks, cenn_function f)
{
    const size_t least = f.kind == CENN_FUNCTION_LINES ? 2 : 1;
    if (!f.kind || !require(checks,
                            (unsigned)f.kind <= CENN_FUNCTION_LINES && f.points &&
                                least <= f.count && f.count <= CENN_MAX_POINTS,
                            CENN_ERROR_ARGUMENT))
        return;
    for (const double *p = f.points; p < f.points + 2 * f.count; p += 2) {
        expect(checks, isfinite(p[0]) && isfinite(p[1]), CENN_ERROR_NOT_FINITE);
        expect(checks, p == f.points || p[-2] < p[0], CENN_ERROR_ARGUMENT);
    }
}

static cenn_status check_numbers(const cenn_plane *plane)
{
    Checks checks;
    start_checks(&checks, plane, false);
    check_input(&checks, plane);
    return checks.status ? checks.status : is_finite_plane(plane) ? CENN_OK : CENN_ERROR_NOT_FINITE;
}

static void check_product(Checks *checks, cenn_product product, size_t layers)
{
    if (!require(checks, product.count <= CENN_MAX_FACTORS && (product.factors || !product.count),
                 CENN_ERROR_ARGUMENT))
        return;
    for (size_t n = 0; n < product.count; n++) {
        const cenn_factor f = product.factors[n];
        const bool moves = f.signal == CENN_SIGNAL_STATE || f.signal == CENN_SIGNAL_OUTPUT;
        expect(checks, moves ? f.layer < layers : f.signal == CENN_SIGNAL_INPUT,
               CENN_ERROR_ARGUMENT);
    }
}

static cenn_status check_term(const cenn_term *term, cenn_product product, size_t layers)
{
    Checks checks = {.status = check_numbers(&term->weights)};
    if (!checks.status && term->maps.data)
        checks.status = check_numbers(&term->maps);
    expect(&checks, is_side(term->weights.rows) && is_side(term->weights.cols),
           CENN_ERROR_TEMPLATE);
    expect(&checks,
           term->neighbour && (unsigned)term->neighbour <= CENN_SIGNAL_OUTPUT &&
               (unsigned)term->centre <= CENN_SIGNAL_OUTPUT && term->source < layers &&
               term->to < layers && is_within(term->delay, 0, DBL_MAX),
           CENN_ERROR_ARGUMENT);
    check_function(&checks, term->f);
    check_product(&checks, product, layers);
    return checks.status;
}

Interval cenn_extremes(const cenn_plane *plane)
{
    Interval found = {INFINITY, -INFINITY};
    for (size_t i = 0; i < plane->rows; i++) {
        for (size_t j = 0; j < plane->cols; j++) {
            const double value = value_at(plane, i, j);
            found.low = value < found.low ? value : found.low;
            found.high = value > found.high ? value : found.high;
        }
    }
    return found;
}

cenn_status cenn_check_terms(const cenn_simulation *s)
{
    const size_t layers = count_layers(s);
    if (layers < 1 || layers > CENN_MAX_SYSTEM_LAYERS || s->term_count > CENN_MAX_TERMS ||
        (s->term_count && !s->terms) || (unsigned)s->output > CENN_OUTPUT_TANH)
        return CENN_ERROR_ARGUMENT;
    for (size_t m = 0; m < layers; m++) {
        if (!is_positive(cell_model_of(s, m).tau))
            return CENN_ERROR_ARGUMENT;
        if (!isfinite(cell_model_of(s, m).bias))
            return CENN_ERROR_NOT_FINITE;
    }
    cenn_status status = s->tau_map.data ? check_numbers(&s->tau_map) : CENN_OK;
    if (!status && s->tau_map.data && cenn_extremes(&s->tau_map).low <= 0)
        return CENN_ERROR_ARGUMENT;
    for (size_t t = 0; t < s->term_count && !status; t++)
        status = check_term(&s->terms[t], s->products ? s->products[t] : (cenn_product){0}, layers);
    return status;
}

/* One block holds the terms, followed by each term's taps and pieces. */
bool cenn_system_reserve(System *system, const cenn_simulation *s)
{
    size_t taps = s->a.rows * s->a.cols, pieces = 1;
    for (size_t t = 0; t < s->term_count; t++) {
        taps += s->terms[t].weights.rows * s->terms[t].weights.cols;
        pieces += s->terms[t].f.kind ? s->terms[t].f.count : 1;
    }
    const size_t count = s->term_count + 1;
    system->terms = malloc(count * sizeof(Term) + taps * sizeof(TermTap) + pieces * sizeof(Piece));
    system->spare = system->terms ? system->terms + count : NULL;
    return system->terms;
}

static Number number_of(double value, cenn_type type)
{
    return type == CENN_F32 ? (Number){.f32 = (float)value} : (Number){.f64 = value};
}

/* Returns the next smaller number. It skips the denormals, which a run treats as 0. */
static Number just_below(double value, cenn_type type)
{
    if (type == CENN_F32)
        return (Number){.f32 = value == 0 ? -FLT_MIN : nextafterf((float)value, -INFINITY)};
    return (Number){.f64 = value == 0 ? -DBL_MIN : nextafter(value, -INFINITY)};
}

static size_t list_pieces(cenn_function f, cenn_type type, Piece *pieces)
{
    const size_t count = !f.kind ? 1 : f.count - (f.kind == CENN_FUNCTION_LINES);
    pieces[0] = (Piece){.slope = number_of(1, type), .intercept = number_of(0, type)};
    for (size_t n = 0; f.kind && n < count; n++) {
        const double *p = f.points + 2 * n;
        const bool lines = f.kind == CENN_FUNCTION_LINES;
        const double slope = lines ? slope_after(p) : 0, from = lines || n == 0 ? p[0] : p[-2];
        pieces[n] = (Piece){f.kind == CENN_FUNCTION_OPEN_STEPS ? just_below(from, type)
                                                               : number_of(from, type),
                            number_of(slope, type), number_of(p[1] - slope * p[0], type)};
    }
    return count;
}

/* Lists the nonzero taps, in the order that kernels/table.h prescribes, and returns their count. */
static size_t list_taps(const cenn_plane *weights, double scale, cenn_type type, TermTap *taps)
{
    const Reach r = reach_of(weights);
    size_t count = 0;
    for (ptrdiff_t m = -r.cols; m <= r.cols; m++) {
        for (ptrdiff_t l = -r.rows; l <= r.rows; l++) {
            const double weight = value_at(weights, (size_t)(r.rows + l), (size_t)(r.cols + m));
            if (weight != 0)
                taps[count++] = (TermTap){number_of(scale * weight, type), (int)l, (int)m};
        }
    }
    return count;
}

/* The delay in steps. A quotient such as 0.3 / 0.1 counts as whole, whichever way it rounds. */
static double lag_of(const cenn_term *term, double step)
{
    const double lag = delay_of(term) / step;
    return fabs(lag - round(lag)) < 1e-9 ? round(lag) : lag;
}

static TermForm form_of(const cenn_term *term)
{
    const cenn_function f = term->f;
    if (term->times_v || term->maps.data)
        return FORM_PIECES;
    if (!f.kind && !term->centre)
        return FORM_LINEAR;
    const bool compares = f.kind == CENN_FUNCTION_STEPS && f.count == 2 && f.points[0] == 0;
    return compares && delay_of(term) == 0 ? FORM_ABOVE : FORM_PIECES;
}

static void make_room(System *system, Term *term)
{
    const cenn_term *given = &term->given;
    Reach *reach = given->neighbour == CENN_SIGNAL_INPUT ? &system->input_reach : &system->reach;
    for (size_t t = 0; t < term->packed.tap_count; t++)
        *reach = wider_reach(
            *reach, (Reach){abs(term->packed.taps[t].down), abs(term->packed.taps[t].across)});
    term->first_map = system->map_count;
    system->map_count += given->maps.data ? (ptrdiff_t)term->packed.tap_count : 0;
    LayerPlan *source = &system->layers[given->source];
    source->history = max_index(source->history, (ptrdiff_t)ceil(term->lag));
    system->longest_delay = fmax(system->longest_delay, delay_of(given));
    system->layers[given->to].driven |= !term_moves(term);
    system->keeps_input |= term_moves(term) && term_sees(term, CENN_SIGNAL_INPUT);
}

void cenn_system_add(System *system, Term term, cenn_type type, double step)
{
    const cenn_term *given = &term.given;
    const TermForm form = term.factor_count ? FORM_PIECES : form_of(given);
    const double *points = given->f.points;
    TermTap *taps = system->spare;
    const size_t tap_count =
        list_taps(&given->weights, form == FORM_ABOVE ? points[3] - points[1] : 1, type, taps);
    if (tap_count == 0)
        return;
    if (form == FORM_ABOVE) /* the function's lower value is a constant, so it joins the bias */
        system->layers[given->to].bias += points[1] * totals_of(&given->weights).sum;
    Piece *pieces = (Piece *)(taps + tap_count);
    const size_t piece_count = list_pieces(given->f, type, pieces);
    system->spare = pieces + piece_count;
    term.packed =
        (PackedTerm){form, taps, pieces, tap_count, piece_count, .times_v = given->times_v != 0};
    term.lag = lag_of(given, step);
    make_room(system, &term);
    system->terms[system->term_count++] = term;
}
