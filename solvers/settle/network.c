#include "solvers/settle/network.h"

static bool read_links(Links *links, const cenn_plane *weights, double *centre)
{
    links->count = 0;
    links->reach = 0;
    links->total = 0;
    if (!weights->data)
        return true;
    Checks checks;
    start_checks(&checks, weights, false);
    check_template(&checks, weights, weights);
    for (size_t l = 0; !checks.status && l < weights->rows; l++) {
        for (size_t m = 0; m < weights->cols; m++) {
            const Link link = {(ptrdiff_t)l - (ptrdiff_t)weights->rows / 2,
                               (ptrdiff_t)m - (ptrdiff_t)weights->cols / 2,
                               value_at(weights, l, m)};
            if (centre && !link.down && !link.east) {
                *centre = link.weight;
            } else if (link.weight != 0) {
                links->links[links->count++] = link;
                links->reach = max_index(links->reach, max_index(link.down, -link.down));
                links->reach = max_index(links->reach, max_index(link.east, -link.east));
                links->total += fabs(link.weight);
            }
        }
    }
    return !checks.status;
}

static bool is_sound(const cenn_simulation *s, const cenn_plane *grid)
{
    Checks checks;
    start_checks(&checks, grid, false);
    cenn_check_first_layer(&checks, s);
    return !checks.status && (s->time == CENN_UNTIL_SETTLED || is_positive(s->time)) &&
           is_within(s->max_time, 0, DBL_MAX) && is_positive(s->tolerance) &&
           is_thread_count(s->threads) && s->frame_steps > 0;
}

/*
 * Every direct way assumes that cells move without overshooting. That holds for Euler steps of up
 * to 1, but not for the inner stages of the Runge-Kutta methods.
 */
static bool is_simple(const cenn_simulation *s)
{
    const bool steady =
        is_discrete(s->method) || (s->method == CENN_METHOD_EULER && s->step > 0 && s->step <= 1);
    const bool one_layer = !s->layers || (s->layer_count == 1 && s->layers->tau == 1);
    const bool few_terms =
        !s->term_count || (s->term_count == 1 && s->terms && !(s->products && s->products->count));
    return steady && one_layer && few_terms && s->output == CENN_OUTPUT_CLAMP && !s->frozen.data &&
           !s->tau_map.data && !s->frame;
}

bool cenn_read_network(SimpleNetwork *n, const cenn_simulation *s, cenn_first_state start,
                       const cenn_plane *grid)
{
    if (!is_simple(s) || !is_sound(s, grid))
        return false;
    n->simulation = s;
    n->start = start;
    n->centre = 0;
    n->bias = s->bias + (s->layers ? s->layers->bias : 0);
    n->term = s->term_count ? s->terms : NULL;
    n->boundaries = boundaries_in(s);
    n->step = s->method == CENN_METHOD_EULER ? s->step : 1;
    n->deadline = s->time != CENN_UNTIL_SETTLED ? s->time
                  : s->max_time > 0             ? s->max_time
                                                : INFINITY;
    if (!read_links(&n->a, &s->a, &n->centre) || !read_links(&n->b, &s->b, NULL) ||
        !read_links(&n->term_links, n->term ? &n->term->weights : &(cenn_plane)CENN_NO_PLANE, NULL))
        return false;
    n->rounding = 4 * epsilon_of(grid->type) * fmax(1, n->centre) / n->step;
    const double size = fabs(n->centre) + fabs(n->bias) + n->a.total + n->b.total +
                        n->term_links.total + fixed_magnitude(n->boundaries.ends) +
                        fixed_magnitude(n->boundaries.sides) +
                        (starts_at_value(n) ? fabs(start.value) : 0);
    return size < 0x1p40; /* this rules out NaN, and any sum that could overflow */
}
