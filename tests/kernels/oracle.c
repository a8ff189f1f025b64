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
static double correlation(const cenn_plane *weights, cenn_boundary boundary,
                          const cenn_plane *image, double limit, ptrdiff_t i, ptrdiff_t j)
{
    const ptrdiff_t r = (ptrdiff_t)weights->rows / 2;
    double sum = 0;
    EACH_CELL (weights, l, m) {
        ptrdiff_t p = i + l - r, q = j + m - r;
        const bool inside =
            resolve(boundary, &p, image->rows) && resolve(boundary, &q, image->cols);
        sum += get_cell(weights, l, m) *
               (inside ? fmax(-limit, fmin(get_cell(image, p, q), limit)) : boundary.value);
    }
    return sum;
}

void oracle_correlate(Scenario *s)
{
    const cenn_plane out = band_of(s, OUT);
    EACH_CELL (&out, i, j)
        set_cell(&out, i, j,
                 s->layer.bias + correlation(&s->planes[A], s->layer.boundary, &s->planes[Y],
                                             INFINITY, s->above + i, j));
}

void oracle_evolve(Scenario *s)
{
    const cenn_plane x = band_of(s, Y), drive = band_of(s, U), out = band_of(s, OUT);
    EACH_CELL (&out, i, j) {
        const double own = get_cell(&x, i, j);
        const double dxdt =
            -own +
            correlation(&s->planes[A], s->layer.boundary, &s->planes[Y], 1, s->above + i, j) +
            get_cell(&drive, i, j);
        const double by_result[] = {own + dxdt, dxdt, own + s->factor * dxdt};
        set_cell(&out, i, j, by_result[s->choices[0] + s->choices[1]]);
    }
}

void oracle_largest(Scenario *s)
{
    EACH_CELL (&s->planes[Y], i, j)
        s->result = fmax(s->result, fabs(get_cell(&s->planes[Y], i, j)));
}

void oracle_freeze(Scenario *s)
{
    EACH_CELL (&s->planes[OUT], i, j)
        if (get_cell(&s->planes[U], i, j) != 0)
            set_cell(&s->planes[OUT], i, j, s->choices[0] ? get_cell(&s->planes[Y], i, j) : 0);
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
        const double x = correlation(&layer->a, layer->boundary, &s->planes[Y], INFINITY, i, j) +
                         correlation(&layer->b, layer->boundary, &s->planes[U], INFINITY, i, j) +
                         layer->bias;
        const bool undecided = layer->activation.kind == CENN_ACTIVATION_SIGN && fabs(x) < 1e-4;
        set_cell(&s->planes[OUT], i, j, undecided ? NAN : sigma(layer->activation, x));
    }
}

void oracle_layer_forward_padded(Scenario *s)
{
    oracle_layer_forward(s);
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
    const ptrdiff_t r = (ptrdiff_t)weights->rows / 2, cols = (ptrdiff_t)input->cols;
    double *sums = calloc(input->rows * input->cols, sizeof *sums);
    REQUIRE(sums, "out of memory");
    EACH_CELL (weights, l, m) {
        double sum = 0;
        EACH_CELL (input, i, j) {
            ptrdiff_t p = i + l - r, q = j + m - r;
            const bool inside =
                resolve(boundary, &p, input->rows) && resolve(boundary, &q, input->cols);
            const double delta = delta_at(s, i, j);
            sum += delta * (inside ? get_cell(input, p, q) : boundary.value);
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
