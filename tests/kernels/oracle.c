#include "tests/kernels/oracle.h"

#include "tests/support/test.h"

/* Moves an index into the grid; false if the boundary is fixed and it lies outside. */
static bool resolve(cenn_boundary boundary, ptrdiff_t *index, size_t size)
{
    const ptrdiff_t n = (ptrdiff_t)size;
    if (boundary.kind == CENN_BOUNDARY_PERIODIC)
        *index = (*index % n + n) % n;
    if (boundary.kind == CENN_BOUNDARY_ZERO_FLUX)
        *index = *index < 0 ? 0 : *index >= n ? n - 1 : *index;
    return 0 <= *index && *index < n;
}

static double sigma(cenn_activation activation, double x)
{
    switch (activation.kind) {
    case CENN_ACTIVATION_SIGN:
        return x >= 0 ? 1 : -1;
    case CENN_ACTIVATION_TANH:
        return tanh(x);
    case CENN_ACTIVATION_LOGISTIC:
        return 1 / (1 + exp(-x));
    default:
        return fabs(x) <= 1 ? x : copysign(1 + activation.slope * (fabs(x) - 1), x);
    }
}

static double sigma_prime(cenn_activation activation, double y)
{
    const double by_kind[] = {fabs(y) < 1 ? 1 : activation.slope, 0, 1 - y * y, y - y * y};
    return by_kind[activation.kind];
}

/* The image is clamped to ± `limit` first. */
static double seen(const Scenario *s, const cenn_plane *image, double limit, ptrdiff_t i,
                   ptrdiff_t j)
{
    if (!resolve(s->sides, &j, image->cols))
        return s->sides.value;
    if (!resolve(s->layer.boundary, &i, image->rows))
        return s->layer.boundary.value;
    return fmax(-limit, fmin(get_cell(image, i, j), limit));
}

static double correlation(const cenn_plane *weights, const Scenario *s, const cenn_plane *image,
                          double limit, ptrdiff_t i, ptrdiff_t j)
{
    double sum = 0;
    EACH_CELL (weights, l, m)
        sum += get_cell(weights, l, m) * seen(s, image, limit, i + l - (ptrdiff_t)weights->rows / 2,
                                              j + m - (ptrdiff_t)weights->cols / 2);
    return sum;
}

void oracle_correlate(Scenario *s)
{
    EACH_CELL (&s->planes[OUT], i, j)
        set_cell(&s->planes[OUT], i, j,
                 s->layer.bias + correlation(&s->planes[A], s, &s->planes[Y], INFINITY, i, j));
}

void oracle_derivative(Scenario *s)
{
    EACH_CELL (&s->planes[OUT], i, j)
        set_cell(&s->planes[OUT], i, j,
                 -get_cell(&s->planes[Y], i, j) +
                     correlation(&s->planes[A], s, &s->planes[Y], 1, i, j) +
                     get_cell(&s->planes[U], i, j));
}

void oracle_largest(Scenario *s)
{
    EACH_CELL (&s->planes[Y], i, j)
        s->result = fmax(s->result, fabs(get_cell(&s->planes[Y], i, j)));
}

void oracle_activate(Scenario *s)
{
    EACH_CELL (&s->planes[Y], i, j)
        set_cell(&s->planes[s->choices[0] ? OUT : Y], i, j,
                 sigma(s->layer.activation, get_cell(&s->planes[Y], i, j)));
}

void oracle_activate_backward(Scenario *s)
{
    EACH_CELL (&s->planes[Y], i, j)
        set_cell(&s->planes[s->choices[0] ? OUT : GRAD], i, j,
                 (s->choices[1] ? get_cell(&s->planes[GRAD], i, j) : 1) *
                     sigma_prime(s->layer.activation, get_cell(&s->planes[Y], i, j)));
}

void oracle_layer_forward(Scenario *s)
{
    const cenn_layer *layer = &s->layer;
    EACH_CELL (&s->planes[OUT], i, j) {
        const double x = correlation(&layer->a, s, &s->planes[Y], INFINITY, i, j) +
                         correlation(&layer->b, s, &s->planes[U], INFINITY, i, j) + layer->bias;
        const bool undecided = layer->activation.kind == CENN_ACTIVATION_SIGN && fabs(x) < 1e-4;
        set_cell(&s->planes[OUT], i, j, undecided ? NAN : sigma(layer->activation, x));
    }
}

static double delta_at(const Scenario *s, ptrdiff_t i, ptrdiff_t j)
{
    return get_cell(&s->planes[GRAD], i, j) *
           sigma_prime(s->layer.activation, get_cell(&s->planes[Y_NEXT], i, j));
}

/* Each product of the forward pass sends δ back to its two factors. */
static void backward_term(const Scenario *s, const cenn_plane *weights, const cenn_plane *input,
                          const cenn_plane *of_weights, const cenn_plane *of_input)
{
    const cenn_boundary boundary = s->layer.boundary;
    const ptrdiff_t cols = (ptrdiff_t)input->cols;
    double *sums = calloc(input->rows * input->cols, sizeof *sums);
    REQUIRE(sums, "out of memory");
    EACH_CELL (weights, l, m) {
        double sum = 0;
        EACH_CELL (input, i, j) {
            ptrdiff_t p = i + l - (ptrdiff_t)weights->rows / 2,
                      q = j + m - (ptrdiff_t)weights->cols / 2;
            const bool inside =
                resolve(boundary, &p, input->rows) && resolve(s->sides, &q, input->cols);
            const double delta = delta_at(s, i, j);
            sum += delta * seen(s, input, INFINITY, p, q);
            if (inside)
                sums[p * cols + q] += delta * get_cell(weights, l, m);
        }
        if (of_weights->data)
            set_cell(of_weights, l, m, sum);
    }
    EACH_CELL (of_input, i, j)
        set_cell(of_input, i, j, sums[i * cols + j]);
    free(sums);
}

void oracle_layer_backward(Scenario *s)
{
    const cenn_gradients wanted = wanted_gradients(s);
    backward_term(s, &s->layer.a, &s->planes[Y], &wanted.a, &wanted.y);
    backward_term(s, &s->layer.b, &s->planes[U], &wanted.b, &wanted.u);
    EACH_CELL (&s->planes[GRAD], i, j)
        s->result += delta_at(s, i, j);
}

void oracle_mean(Scenario *s)
{
    EACH_CELL (&s->planes[Y], i, j)
        s->result += get_cell(&s->planes[Y], i, j);
    s->result /= (double)(s->planes[Y].rows * s->planes[Y].cols);
}

void oracle_update(Scenario *s)
{
    EACH_CELL (&s->planes[OUT], i, j)
        set_cell(&s->planes[OUT], i, j,
                 get_cell(&s->planes[s->choices[0] ? Y : OUT], i, j) -
                     s->factor * get_cell(&s->planes[GRAD], i, j));
}

void oracle_rescale(Scenario *s)
{
    EACH_CELL (&s->planes[OUT], i, j)
        set_cell(&s->planes[OUT], i, j, s->factor * get_cell(&s->planes[Y], i, j) + s->layer.bias);
}

void oracle_dot(Scenario *s)
{
    EACH_CELL (&s->planes[Y], i, j)
        s->result += get_cell(&s->planes[Y], i, j) * get_cell(&s->planes[U], i, j);
}

void oracle_product(Scenario *s)
{
    EACH_CELL (&s->planes[OUT], i, j) {
        double sum = 0;
        for (ptrdiff_t t = 0; t < (ptrdiff_t)depth_of(s); t++)
            sum += get_cell(&s->planes[Y], i, t) * get_cell(&s->planes[U], t, j);
        set_cell(&s->planes[OUT], i, j, sum);
    }
}

void oracle_add_rows(Scenario *s)
{
    size_t rows[4];
    double factors[4];
    const size_t count = chosen_rows(s, rows, factors);
    const cenn_plane out = corner_of(s, OUT, 1, s->planes[OUT].cols);
    EACH_CELL (&out, i, j) {
        double sum = get_cell(&out, i, j);
        for (size_t c = 0; c < count; c++)
            sum += factors[c] * get_cell(&s->planes[Y], (ptrdiff_t)rows[c], j);
        set_cell(&out, i, j, sum);
    }
}

void oracle_sign_bits(Scenario *s)
{
    const cenn_plane row = corner_of(s, Y, 1, s->planes[Y].cols);
    EACH_CELL (&row, i, j)
        set_cell(&s->planes[OUT], i, j,
                 s->choices[0] ? get_cell(&row, i, j) > 0 : get_cell(&row, i, j) < 0);
}

void oracle_box_muller(Scenario *s)
{
    make_uniform(s);
    EACH_CELL (&s->planes[OUT], i, j)
        if (CENN_HAVE_SLEEF)
            set_cell(&s->planes[OUT], i, j,
                     sqrt(-2 * log(get_cell(&s->planes[Y], i, j))) *
                         cos(2 * M_PI * get_cell(&s->planes[U], i, j)));
}

#define EACH_IN_BOX(s)                                                \
    for (ptrdiff_t i = (s)->box.rows.from; i < (s)->box.rows.to; i++) \
        for (ptrdiff_t j = (s)->box.cols.from; j < (s)->box.cols.to; j++)

void oracle_pack(Scenario *s)
{
    EACH_IN_BOX (s)
        set_cell(&s->planes[OUT], i, j, get_cell(&s->planes[Y], i, j));
}

void oracle_unpack(Scenario *s)
{
    oracle_pack(s);
}

void oracle_copy_ghosts(Scenario *s)
{
    const ptrdiff_t r = (ptrdiff_t)s->planes[A].rows / 2;
    EACH_IN_BOX (s) {
        set_cell(&s->planes[OUT], i, j, seen(s, &s->planes[Y], INFINITY, i - r, j - r));
        set_cell(&s->planes[SECOND_OUT], i, j, seen(s, &s->planes[Y], INFINITY, i + r, j + r));
    }
}

void oracle_packed_layer(Scenario *s)
{
    const cenn_layer *layer = &s->layer;
    const cenn_activation pwl = {CENN_ACTIVATION_PWL, layer->activation.slope};
    const ptrdiff_t r = (ptrdiff_t)s->planes[A].rows / 2, turn = s->choices[1] ? 1 : -1;
    const cenn_plane out = lane_corner(s, OUT), y = lane_corner(s, Y), u = lane_corner(s, U);
    EACH_CELL (&out, i, j) {
        double x = s->choices[2] ? layer->bias : 0;
        EACH_CELL (&layer->a, l, m)
            x += get_cell(&layer->a, l, m) *
                 seen(s, &y, INFINITY, i + turn * (l - r), j + turn * (m - r));
        EACH_CELL (&layer->b, l, m)
            x += get_cell(&layer->b, l, m) *
                 seen(s, &u, INFINITY, i + turn * (l - r), j + turn * (m - r));
        const double by_result[] = {x, x + get_cell(&out, i, j), sigma(pwl, x),
                                    x * sigma_prime(pwl, get_cell(&s->planes[Y_NEXT], i, j))};
        set_cell(&out, i, j, by_result[s->variety % 4]);
    }
}

void oracle_packed_tap_sums(Scenario *s)
{
    const cenn_plane delta = lane_corner(s, GRAD), y = lane_corner(s, Y);
    const ptrdiff_t r = (ptrdiff_t)s->planes[A].rows / 2;
    EACH_CELL (&s->planes[GRAD_A], l, m) {
        double sum = 0;
        EACH_CELL (&delta, i, j)
            sum += get_cell(&delta, i, j) * seen(s, &y, INFINITY, i + l - r, j + m - r);
        set_cell(&s->planes[GRAD_A], l, m, sum);
    }
    EACH_CELL (&delta, i, j)
        s->result += s->choices[0] ? get_cell(&delta, i, j) : 0;
}

static bool is_frozen(const Scenario *s, ptrdiff_t i, ptrdiff_t j)
{
    return !s->choices[2] && get_cell(&s->planes[GRAD], i, j) != 0;
}

void oracle_packed_linear(Scenario *s)
{
    const cenn_plane a = trimmed_template(s);
    const bool clamps = clamps_on_loading(s);
    EACH_IN_BOX (s) {
        const double x = get_cell(&s->planes[Y], i, j);
        const double feedback =
            correlation(&a, s, &s->planes[clamps ? Y : Y_NEXT], clamps ? 1 : INFINITY, i, j);
        const double u = get_cell(&s->planes[U], i, j);
        const double drive =
            link_of(s) ? s->layer.bias + link_of(s) * sigma((cenn_activation){0}, u) : u;
        const double dxdt = is_frozen(s, i, j) ? 0 : -x + feedback + drive;
        const double by_result[] = {x + dxdt, dxdt, x + s->factor * dxdt};
        set_cell(&s->planes[OUT], i, j, by_result[s->choices[0] + s->choices[1]]);
    }
}

void oracle_packed_terms(Scenario *s)
{
    const cenn_plane a = trimmed_template(s);
    const TermOptions options = term_options(s);
    EACH_IN_BOX (s) {
        const double x = get_cell(&s->planes[Y], i, j);
        double sum = get_cell(&s->planes[U], i, j);
        const double scale = (options.has_map ? get_cell(&s->planes[U], i, j) : 1) *
                             (options.has_factor ? fmax(-1, fmin(x, 1)) : 1);
        EACH_CELL (&a, l, m) {
            double n = seen(s, &s->planes[Y_NEXT], INFINITY, i + l - (ptrdiff_t)a.rows / 2,
                            j + m - (ptrdiff_t)a.cols / 2);
            n = s->choices[3] ? fmax(-1, fmin(n, 1)) : n;
            const double by_form[] = {n, n > x, scale * fabs(n - x)};
            sum += get_cell(&a, l, m) * by_form[s->variety % 3];
        }
        const double change = is_frozen(s, i, j) ? 0 : sum - x;
        double by_result[] = {x + change, change / 2, x + s->factor * change / 2};
        if (options.full_range && !is_frozen(s, i, j)) {
            by_result[MOTION_SUM] = fmax(-1, fmin(by_result[MOTION_SUM], 1));
            by_result[MOTION_DERIVATIVE] *= fabs(x) < 1 || x * change <= 0;
            by_result[MOTION_EULER] = fmax(-1, fmin(by_result[MOTION_EULER], 1));
        }
        set_cell(&s->planes[OUT], i, j, by_result[s->choices[0] + s->choices[1]]);
    }
}

static double step_alone(cenn_method method, double h, double a, double drive, double x)
{
    if (method == CENN_METHOD_DISCRETE_SIGN) /* gives NaN if x is too near 0 to tell */
        return x != 0 && !(fabs(x) > 1e-4) ? NAN : a * (x >= 0 ? 1 : -1) + drive;
    double k[4];
    for (int n = 0; n < 4; n++) {
        const double at = n == 0 ? x : x + (n == 3 ? h : h / 2) * k[n - 1];
        k[n] = -at + a * sigma((cenn_activation){0}, at) + drive;
    }
    if (method == CENN_METHOD_RK4)
        return x + h / 6 * (k[0] + 2 * k[1] + 2 * k[2] + k[3]);
    return x + (method == CENN_METHOD_EULER ? h : 1) * k[0];
}

void oracle_uncoupled_steps(Scenario *s)
{
    EACH_IN_BOX (s) {
        double x = get_cell(&s->planes[Y], i, j);
        for (size_t n = 0; n < s->variety / 4 % 3 && !is_frozen(s, i, j); n++)
            x = step_alone((cenn_method)(s->variety % 4), s->factor, get_cell(&s->planes[A], 0, 0),
                           get_cell(&s->planes[U], i, j), x);
        set_cell(&s->planes[OUT], i, j, x);
    }
}

void oracle_euler_forward(Scenario *s)
{
    const cenn_activation pwl = {CENN_ACTIVATION_PWL, s->layer.activation.slope};
    const cenn_plane y = euler_corner(s, Y);
    EACH_CELL (&y, i, j) {
        const double sum =
            correlation(&s->planes[A], s, &y, INFINITY, i, j) + get_cell(&s->planes[U], i, j);
        const double moved = (1 - s->factor) * get_cell(&s->planes[OUT], i, j) + s->factor * sum;
        const double x = s->choices[0] ? moved : fmax(-1, fmin(moved, 1));
        set_cell(&s->planes[OUT], i, j, x);
        set_cell(&s->planes[SECOND_OUT], i, j, sigma(pwl, x));
    }
}

void oracle_euler_backward(Scenario *s)
{
    const cenn_activation pwl = {CENN_ACTIVATION_PWL, s->layer.activation.slope};
    const cenn_plane grad = euler_corner(s, GRAD), *of_a = &s->planes[GRAD_A];
    const ptrdiff_t r = (ptrdiff_t)of_a->rows / 2, last_row = (ptrdiff_t)grad.rows - 1;
    EACH_CELL (&grad, i, j) {
        const double h = s->factor, own = get_cell(&grad, i, j), y = get_cell(&s->planes[Y], i, j);
        double sum = 0;
        EACH_CELL (of_a, l, m) {
            const double other = seen(s, &grad, INFINITY, i + r - l, j + r - m);
            sum += get_cell(&s->planes[A], l, m) * other;
            if (!s->choices[2] || i == last_row)
                set_cell(of_a, l, m, get_cell(of_a, l, m) + y * other);
        }
        const bool stopped = !s->choices[0] && fabs(y) >= 1;
        set_cell(&s->planes[OUT], i, j,
                 stopped ? 0 : (1 - h) * own + h * sigma_prime(pwl, y) * sum);
        set_cell(&s->planes[SECOND_OUT], i, j, get_cell(&s->planes[SECOND_OUT], i, j) + own);
    }
}

void oracle_mark_changes(Scenario *s)
{
    make_few_changes(s);
    EACH_IN_BOX (s) {
        if (get_cell(&s->planes[Y], i, j) != get_cell(&s->planes[U], i, j)) {
            set_cell(&s->planes[OUT], i, 0, 1);
            set_cell(&s->planes[SECOND_OUT], 0, j, 1);
        }
    }
}

/* The tiny step moves only a state of 0. */
void oracle_top_speed(Scenario *s)
{
    EACH_IN_BOX (s) {
        const bool moves = s->choices[0] || get_cell(&s->planes[Y], i, j) == 0;
        const double speed = moves ? fabs(get_cell(&s->planes[U], i, j)) : 0;
        set_cell(&s->planes[OUT], i, j, speed);
        s->result = fmax(s->result, speed);
    }
}

void oracle_top_error(Scenario *s)
{
    EACH_IN_BOX (s) {
        const double x = get_cell(&s->planes[Y], i, j);
        s->result = fmax(s->result, fabs(x - get_cell(&s->planes[U], i, j)) / (2 + fabs(x) / 2));
    }
}
