/* Judges a candidate by running it until it settles, just as `cenn run` would. */
#include "solvers/learning/search.h"

#define HALF_LEVEL (1.0 / 255)

enum {
    NOISE_TRIALS = 8
};

static int watch(void *search, double fraction)
{
    (void)fraction;
    return must_stop(search);
}

static cenn_simulation simulation_of(const Candidate *c, float taps[MAX_PARAMETERS])
{
    const size_t k = (size_t)c->ties.k;
    for (int tap = 0; tap < tap_count(&c->ties); tap++)
        taps[tap] = (float)c->w[parameter_of(&c->ties, tap)];
    cenn_simulation s = CENN_SIMULATION_INIT;
    s.a = cenn_plane_f32(taps, k, k, c->ties.k);
    s.b = cenn_plane_f32(taps + k * k, k, k, c->ties.k);
    s.bias = c->w[bias_index(&c->ties)];
    s.boundary = c->boundary;
    return s;
}

static cenn_plane room_for(const TemplateSearch *search, const cenn_plane *picture)
{
    return cenn_plane_f32(search->state, picture->rows, picture->cols, (ptrdiff_t)picture->cols);
}

cenn_plane cenn_candidate_drive(TemplateSearch *search, const Candidate *c, const cenn_plane *input)
{
    float taps[MAX_PARAMETERS];
    const cenn_simulation s = simulation_of(c, taps);
    const cenn_plane drive = room_for(search, input);
    cenn_kernels(CENN_F32)->correlate(&s.b, s.bias, &(Boundaries){s.boundary, s.boundary}, input,
                                      &drive);
    return drive;
}

cenn_plane cenn_candidate_settle(TemplateSearch *search, const Candidate *c,
                                 const cenn_plane *input, bool must)
{
    float taps[MAX_PARAMETERS];
    cenn_simulation s = simulation_of(c, taps);
    /* This is far below the usual limit, as most candidates that take longer never settle. */
    s.max_time = 200 + 8 * (double)(input->rows + input->cols);
    s.threads = search->options.threads;
    /* The first candidate cannot be cancelled, so that there is always a best one. */
    s.progress = isfinite(search->verdict.wrong) ? watch : NULL;
    s.user = search;
    const cenn_plane state = room_for(search, input);
    const bool copies = c->start.kind == CENN_START_INPUT;
    cenn_kernels(CENN_F32)->rescale(copies, c->start.value, input, &state);
    cenn_simulation_outcome outcome = {0};
    cenn_status status = cenn_default_step(&s, &s.step);
    if (!status)
        status = cenn_simulate(&s, input, &state, &outcome);
    search->work += (double)outcome.steps * (double)area_of(box_of(input));
    if (status == CENN_ERROR_MEMORY)
        progress_fail(&search->progress, status);
    return !status && (outcome.settled || !must) ? state : (cenn_plane){0};
}

static double cost_of(const TemplateSearch *search, const Judgement *verdict)
{
    return search->grey ? verdict->squares : verdict->wrong;
}

/* Runs the pairs in turn, and stops as soon as the cost reaches `limit`. */
static Judgement judge(TemplateSearch *search, const Candidate *c, double limit)
{
    const double tolerance = (search->grey ? 3 : 1) * HALF_LEVEL;
    Judgement verdict = {0};
    for (size_t pair = 0; pair < search->count && cost_of(search, &verdict) < limit; pair++) {
        const cenn_plane state = cenn_candidate_settle(search, c, &search->inputs[pair], true);
        if (!state.data)
            return (Judgement){.wrong = INFINITY, .squares = INFINITY};
        cenn_kernels(CENN_F32)->activate((cenn_activation){0}, &state, &state);
        for (size_t i = 0; i < state.rows; i++) {
            for (size_t j = 0; j < state.cols; j++) {
                const double off = value_at(&state, i, j) - value_at(&search->targets[pair], i, j);
                verdict.squares += off * off;
                if (fabs(off) >= tolerance) {
                    verdict.wrong++;
                    add_spot(&verdict.mistakes, (Spot){pair, (ptrdiff_t)i, (ptrdiff_t)j});
                }
            }
        }
    }
    return verdict;
}

bool cenn_consider(TemplateSearch *search, const Candidate *c, double handicap)
{
    const double limit = cost_of(search, &search->verdict) / handicap;
    const Judgement verdict = judge(search, c, limit);
    if (!(cost_of(search, &verdict) < limit))
        return false;
    search->best = *c;
    search->verdict = verdict;
    search->margin = 0;
    return true;
}

double cenn_count_wrong(TemplateSearch *search, const Candidate *c, double limit)
{
    return judge(search, c, limit).wrong;
}

/* Checks in one step whether the target is at rest. On a large picture that saves many runs. */
static bool holds_target(TemplateSearch *search, const Candidate *c, size_t pair)
{
    float taps[MAX_PARAMETERS];
    const cenn_simulation s = simulation_of(c, taps);
    const cenn_layer layer = {s.a, s.b, s.bias, .boundary = s.boundary};
    const cenn_plane *target = &search->targets[pair], next = room_for(search, target);
    cenn_kernels(CENN_F32)->layer_forward(&layer, &layer.boundary, target, &search->inputs[pair],
                                          &next);
    for (size_t i = 0; i < next.rows; i++)
        if (memcmp(row_of(&next, i).data, row_of(target, i).data, next.cols * sizeof(float)) != 0)
            return false;
    return true;
}

bool cenn_is_exact(TemplateSearch *search, const Candidate *c)
{
    for (size_t pair = 0; pair < search->count; pair++)
        if (!holds_target(search, c, pair))
            return false;
    return cenn_count_wrong(search, c, 1) == 0;
}

static bool survives(TemplateSearch *search, double share)
{
    Random random = random_stream(search->options.seed, 0, 0);
    for (int trial = 0; trial < NOISE_TRIALS; trial++) {
        Candidate noisy = untied(&search->best);
        for (int p = 0; p <= bias_index(&noisy.ties); p++)
            noisy.w[p] *= random_bits(&random) & 1 ? 1 + share : 1 - share;
        if (!cenn_is_exact(search, &noisy))
            return false;
    }
    return true;
}

double cenn_noise_survived(TemplateSearch *search)
{
    static const double shares[] = {0.5, 0.3, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01, 0.005};
    for (size_t s = 0; s < sizeof shares / sizeof *shares; s++)
        if (survives(search, shares[s]))
            return shares[s];
    return 0;
}
