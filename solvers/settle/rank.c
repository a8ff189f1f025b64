/*
 * Rank-order templates. With a centre tap of 1, a cell within ±1 follows
 *
 *     dx/dt = z + Σ w · f(u[neighbour] − x),    where f is one step up at 0
 *
 * With equal weights, that depends only on how many neighbours lie above x, and grows with their
 * number. So x comes to rest at the neighbour where the speed changes sign. If it is 0 for one
 * count, a cell that starts from its own input stops anywhere between two neighbours, which is the
 * same as ranking that input with them.
 */
#include "solvers/settle/chain.h"

/* An Euler step may overshoot the ranked value by this much, which is about two 8-bit levels. */
static const double most_overshoot = 1.0 / 60;

typedef struct {
    int count, rank; /* rank 0 is the smallest value */
    Link links[MAX_RANKED];
} Ranking;

static bool is_step_of_difference(const cenn_term *term)
{
    const cenn_function *f = &term->f;
    return term->neighbour == CENN_SIGNAL_INPUT && term->centre == CENN_SIGNAL_STATE &&
           !term->times_v && !term->source && !term->to && term->delay == 0 && !term->maps.data &&
           has_jumps(*f) && f->count == 2 && f->points && f->points[0] == 0 && f->points[2] > 0 &&
           isfinite(f->points[2]);
}

static bool is_rank_filter(const SimpleNetwork *n)
{
    const Links *links = &n->term_links;
    bool equal = links->count > 0 && links->count < MAX_RANKED;
    for (int t = 1; t < links->count; t++)
        equal &= links->links[t].weight == links->links[0].weight;
    return equal && is_step_of_difference(n->term) && n->centre == 1 && !n->a.count &&
           !n->b.count && !n->simulation->bias_map.data &&
           n->simulation->method == CENN_METHOD_EULER && fixed_magnitude(n->boundaries.ends) <= 1 &&
           fixed_magnitude(n->boundaries.sides) <= 1 &&
           (n->start.from_input || (starts_at_value(n) && fabs(n->start.value) <= 1));
}

static bool find_ranking(const SimpleNetwork *n, Ranking *ranking)
{
    const int count = n->term_links.count;
    const double weight = n->term_links.links[0].weight;
    const double below = weight * n->term->f.points[1], above = weight * n->term->f.points[3];
    int rising = 0, falling = 0; /* for how many values of `higher` x moves up, and down */
    double slowest = INFINITY, fastest = 0;
    for (int higher = 0; higher <= count; higher++) {
        const double speed = n->bias + higher * above + (count - higher) * below;
        if (fabs(speed) <= n->rounding * n->step)
            continue;
        rising += speed > 0;
        falling += speed < 0;
        slowest = fmin(slowest, fabs(speed));
        fastest = fmax(fastest, fabs(speed));
    }
    const int resting = count + 1 - rising - falling;
    *ranking = (Ranking){.count = count + resting, .rank = rising + resting - 1};
    memcpy(ranking->links, n->term_links.links, (size_t)count * sizeof(Link));
    const bool has_rank = resting ? resting == 1 && n->start.from_input : rising && falling;
    const double needed = fmax(speed_to_cover(n, 2), n->simulation->tolerance + n->rounding);
    /* If the speed is never 0, a cell chatters for ever, so the run needs an end time. */
    return above > below && has_rank && (resting || n->simulation->time != CENN_UNTIL_SETTLED) &&
           slowest > needed && fastest * n->step <= most_overshoot;
}

static void write_sides(const cenn_plane *padded, ptrdiff_t reach, cenn_boundary sides)
{
    const ptrdiff_t cols = (ptrdiff_t)padded->cols - 2 * reach;
    for (ptrdiff_t t = 0; t < 2 * reach; t++) {
        const ptrdiff_t j = t < reach ? t - reach : cols + t - reach;
        const ptrdiff_t shown = index_showing(sides.kind, j, cols);
        for (size_t i = 0; i < padded->rows; i++)
            set_value(padded, i, (size_t)(reach + j),
                      shown < 0 ? sides.value : value_at(padded, i, (size_t)(reach + shown)));
    }
}

/* Copies a band with a border around it. Returns false if it has a cell beyond ±1. */
static bool stage_band(const Chain *chain, const SimpleNetwork *n, Range rows,
                       const cenn_plane *buffer)
{
    const ptrdiff_t reach = n->term_links.reach;
    const cenn_plane padded = plane_rows(buffer, (Range){0, length_of(rows) + 2 * reach});
    const cenn_plane inner =
        view_of(&padded, (Box){box_of(&padded).rows, shifted(box_of(&chain->grid).cols, reach)});
    cenn_copy_rows(chain, &chain->input, rows.from - reach, n->boundaries.ends, &inner);
    write_sides(&padded, reach, n->boundaries.sides);
    return chain->kernels->largest(&padded) <= 1;
}

bool cenn_settle_by_rank(Chain *chain, const SimpleNetwork *n)
{
    Ranking ranking;
    if (!n->term || !is_rank_filter(n) || !find_ranking(n, &ranking))
        return false;
    const ptrdiff_t reach = n->term_links.reach;
    const cenn_picture result = cenn_result_picture(chain);
    cenn_plane buffers[2];
    if (!result.data ||
        !cenn_borrow_planes(chain, (size_t)length_of(widened(cenn_band_at(chain, 0), reach)),
                            chain->grid.cols + 2 * (size_t)reach, 2, buffers))
        return false;
    for (Range rows = cenn_band_at(chain, 0); length_of(rows) > 0;
         rows = cenn_band_at(chain, rows.to)) {
        if (!stage_band(chain, n, rows, &buffers[0]))
            return false;
        const cenn_plane y = cenn_begin_rows(&result, rows, &buffers[1]);
        for (ptrdiff_t i = 0; i < length_of(rows); i++) {
            const void *neighbours[MAX_RANKED];
            for (int t = 0; t < ranking.count; t++)
                neighbours[t] = bytes_at(&buffers[0], reach + i + ranking.links[t].down,
                                         reach + ranking.links[t].east);
            const cenn_plane row = row_of(&y, (size_t)i);
            chain->kernels->order_statistic(neighbours, ranking.count, ranking.rank, &row);
        }
        cenn_finish_rows(chain, &result, rows, &y);
    }
    chain->input = (ChainSource){.picture = result};
    return true;
}
