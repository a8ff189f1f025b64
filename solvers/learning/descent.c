/*
 * Adam through the transient, from many starts at once: each lane has a template and a first state
 * of its own, and all see the same crop.
 *
 * The ring around a crop holds the true input, and the target as its output. That is what the rest
 * of the picture would settle to, so a wave from far away arrives in time, and a step of descent
 * costs the same whatever the pictures' sizes.
 */
#include "solvers/learning/search.h"

#define STEP 0.5
#define RATE 0.1
#define FIRST_SLOPE 0.05
#define FIRST_TAPS 0.35 /* at most */
#define SHRINKING 0.02  /* of the rate: it takes taps that do nothing to 0 */
#define DEPTH 1.5F      /* how far into saturation a black or white cell is asked to go */

enum {
    CROPS = 4,          /* for each update */
    STEPS_PER_CELL = 5, /* of a crop's side */
    TRIAL_CROPS = 128
};

typedef enum {
    INPUT,
    TARGET, /* its ring is that of every output */
    DRIVE,
    STATE,
    GRAD, /* its ring is 0 */
    GRAD_DRIVE,
    SUMS,
    OUTPUTS /* before each step, and after the last */
} Role;

typedef struct {
    Candidate candidate;
    double mean[MAX_PARAMETERS], variance[MAX_PARAMETERS], gradient[MAX_PARAMETERS];
    double loss;
} Start;

typedef struct {
    const Search *search;
    const Descent *descent;
    const Kernels *kernels;
    const Ties *ties;
    ptrdiff_t side, plane_numbers;
    int updates;
    Random random;
    Shape shape; /* of the crop */
    int steps;
    double slope;
    Start *starts;                      /* one for each lane */
    float *taps, *tap_sums, *step_sums; /* A, B and the bias, as cells */
    float *planes;
} Team;

/* With its ring. */
static float *whole_plane(const Team *team, int role)
{
    return team->planes + role * team->plane_numbers;
}

static float *cell_at(const Team *team, int role, ptrdiff_t i, ptrdiff_t j)
{
    const ptrdiff_t r = team->ties->radius;
    return whole_plane(team, role) + ((i + r) * team->shape.stride + j + r) * team->kernels->lanes;
}

static float *plane(const Team *team, int role)
{
    return cell_at(team, role, 0, 0);
}

/* Around `centre`, give or take, and pushed back into the picture: the edges get their share. */
static Range crop_range(Team *team, ptrdiff_t centre, size_t size)
{
    const ptrdiff_t length = min_index(team->side, (ptrdiff_t)size);
    const ptrdiff_t from = centre - (ptrdiff_t)random_below(&team->random, (size_t)length);
    return shifted((Range){0, length}, clamp_index(from, 0, (ptrdiff_t)size - length));
}

/* Holes and seeds are rare, so each pairing of an input's colour with a target's has a share. */
static Spot choose_spot(Team *team)
{
    const Search *search = team->search;
    Random *random = &team->random;
    /* But slips in a drawn target are rare too, so one round in three takes cells as they come. */
    const size_t share = team->descent->round % 3 == 1 ? 6 : random_below(random, 7);
    const Spots *sample =
        share < 4 ? &search->kinds[share / 2][share % 2] : &team->descent->mistakes;
    if (share < 6 && sample->count)
        return sample->spots[random_below(random, sample->count)];
    const size_t pair = random_below(random, search->count);
    const ptrdiff_t row = (ptrdiff_t)random_below(random, search->inputs[pair].rows);
    return (Spot){pair, row, (ptrdiff_t)random_below(random, search->inputs[pair].cols)};
}

static void load_crop(Team *team)
{
    const Spot spot = choose_spot(team);
    const cenn_plane *input = &team->search->inputs[spot.pair],
                     *target = &team->search->targets[spot.pair];
    const Range rows = crop_range(team, spot.row, input->rows),
                cols = crop_range(team, spot.col, input->cols);
    const ptrdiff_t r = team->ties->radius, lanes = team->kernels->lanes;
    const cenn_boundary boundary = team->descent->form.boundary;
    team->shape.rows = length_of(rows);
    team->shape.cols = length_of(cols);
    /* A run of uncertain length must come to rest, not just pass by. */
    const size_t spread = (size_t)team->side * STEPS_PER_CELL / 4;
    team->steps = (int)(team->side * STEPS_PER_CELL) - (int)random_below(&team->random, spread);
    for (ptrdiff_t i = -r; i < team->shape.rows + r; i++) {
        for (ptrdiff_t j = -r; j < team->shape.cols + r; j++) {
            const float u = seen_at(input, boundary, rows.from + i, cols.from + j),
                        y = seen_at(target, boundary, rows.from + i, cols.from + j);
            float *inputs = cell_at(team, INPUT, i, j), *targets = cell_at(team, TARGET, i, j),
                  *states = cell_at(team, STATE, i, j);
            for (ptrdiff_t t = 0; t < lanes; t++) {
                const FirstState start = team->starts[t].candidate.start;
                inputs[t] = u;
                targets[t] = y;
                states[t] = start.kind == CENN_START_INPUT ? u : (float)start.value;
            }
        }
    }
}

static void run_forward(Team *team)
{
    const Kernels *kernels = team->kernels;
    const ptrdiff_t k = team->ties->k, numbers = k * k * kernels->lanes;
    PackedLayer layer = {team->shape,
                         k,
                         .b = team->taps + numbers,
                         .bias = team->taps + 2 * numbers,
                         .per_lane = true,
                         .u = plane(team, INPUT)};
    kernels->packed_layer(&layer, plane(team, DRIVE));
    layer = (PackedLayer){team->shape, k, team->taps, .per_lane = true};
    /* A step of no length gives the first outputs. */
    EulerStep step = {team->shape, 0, team->slope, plane(team, DRIVE)};
    for (int y = OUTPUTS; y <= OUTPUTS + team->steps; y++) {
        memcpy(whole_plane(team, y), whole_plane(team, TARGET),
               (size_t)team->plane_numbers * sizeof(float));
        if (y > OUTPUTS) {
            layer.y = plane(team, y - 1);
            kernels->packed_layer(&layer, plane(team, y));
            step.length = STEP;
            step.sums = plane(team, y);
        }
        kernels->euler_forward(&step, plane(team, DRIVE), plane(team, STATE), plane(team, y));
    }
}

/* The loss is half the squared miss of the last state. */
static void take_loss(Team *team)
{
    const float depth = team->search->grey ? 1 : DEPTH;
    float losses[MAX_LANES] = {0};
    memset(whole_plane(team, GRAD), 0, (size_t)team->plane_numbers * sizeof(float));
    memset(whole_plane(team, GRAD_DRIVE), 0, (size_t)team->plane_numbers * sizeof(float));
    for (ptrdiff_t i = 0; i < team->shape.rows; i++) {
        for (ptrdiff_t j = 0; j < team->shape.cols; j++) {
            const float *x = cell_at(team, STATE, i, j), target = *cell_at(team, TARGET, i, j);
            float *grad = cell_at(team, GRAD, i, j);
            for (ptrdiff_t t = 0; t < team->kernels->lanes; t++) {
                grad[t] = miss(x[t], target, depth);
                losses[t] += grad[t] * grad[t];
            }
        }
    }
    for (ptrdiff_t t = 0; t < team->kernels->lanes; t++)
        team->starts[t].loss += losses[t];
}

static void run_backward(Team *team)
{
    const Kernels *kernels = team->kernels;
    const ptrdiff_t k = team->ties->k, numbers = k * k * kernels->lanes;
    float *grad = plane(team, GRAD), *grad_drive = plane(team, GRAD_DRIVE);
    const PackedLayer adjoint = {team->shape,     k,        team->taps, .per_lane = true,
                                 .adjoint = true, .y = grad};
    const EulerStep step = {team->shape, STEP, team->slope, plane(team, SUMS)};
    const cenn_plane of_step = cenn_plane_f32(team->step_sums, 1, (size_t)numbers, 0),
                     of_a = cenn_plane_f32(team->tap_sums, 1, (size_t)numbers, 0);
    memset(of_a.data, 0, of_a.cols * sizeof(float));
    for (int y = OUTPUTS + team->steps; y-- > OUTPUTS;) {
        kernels->packed_tap_sums(team->shape, k, grad, plane(team, y), of_step.data, NULL);
        kernels->update(-STEP, &of_step, &of_a, &of_a);
        kernels->packed_layer(&adjoint, plane(team, SUMS));
        kernels->euler_backward(&step, plane(team, y), grad, grad_drive);
    }
    kernels->packed_tap_sums(team->shape, k, grad_drive, plane(team, INPUT),
                             team->tap_sums + numbers, team->tap_sums + 2 * numbers);
    for (int tap = 0; tap < tap_count(team->ties); tap++) {
        const int p = parameter_of(team->ties, tap);
        for (ptrdiff_t t = 0; t < kernels->lanes; t++)
            team->starts[t].gradient[p] += team->tap_sums[tap * kernels->lanes + t];
    }
}

static void load_taps(Team *team)
{
    for (int tap = 0; tap < tap_count(team->ties); tap++) {
        const int p = parameter_of(team->ties, tap);
        for (ptrdiff_t t = 0; t < team->kernels->lanes; t++)
            team->taps[tap * team->kernels->lanes + t] = (float)team->starts[t].candidate.w[p];
    }
}

/* A cell that hangs between the colours has a huge gradient, so its length is limited. */
static void update(Start *start, double rate, double cells, const double decays[2])
{
    const int count = bias_index(&start->candidate.ties) + 1;
    double squares = 0;
    for (int p = 0; p < count; p++)
        squares += start->gradient[p] * start->gradient[p];
    const double scale = 1 / fmax(sqrt(squares), cells / 2);
    for (int p = 0; p < count && isfinite(squares); p++) {
        const double g = scale * start->gradient[p];
        double *w = &start->candidate.w[p];
        start->mean[p] += 0.1 * (g - start->mean[p]);
        start->variance[p] += 0.01 * (g * g - start->variance[p]);
        *w -= rate * start->mean[p] / (1 - decays[0]) /
              (sqrt(start->variance[p] / (1 - decays[1])) + 1e-8);
        if (p % start->candidate.ties.orbits)
            *w = copysign(fmax(fabs(*w) - rate * SHRINKING, 0), *w) + 0.0;
    }
    memset(start->gradient, 0, sizeof start->gradient);
}

static void train(Team *team, Search *search, int worker)
{
    double decays[2] = {1, 1};
    for (int u = 0; u < team->updates && !search->progress.status; u++) {
        const double left = 1 - (double)u / team->updates;
        /* A slope lets the gradient through saturated cells. It is gone for the last third. */
        team->slope = FIRST_SLOPE * fmax(0, 1.5 * left - 0.5);
        load_taps(team);
        for (int crop = 0; crop < CROPS; crop++) {
            load_crop(team);
            run_forward(team);
            take_loss(team);
            run_backward(team);
        }
        decays[0] *= 0.9;
        decays[1] *= 0.99;
        for (ptrdiff_t t = 0; t < team->kernels->lanes; t++)
            update(&team->starts[t], RATE * fmin(1, 4 * left),
                   (double)(CROPS * team->side * team->side), decays);
        progress_advance(&search->progress, 0, worker);
    }
    load_taps(team);
    for (ptrdiff_t t = 0; t < team->kernels->lanes; t++)
        team->starts[t].loss = 0;
    for (int crop = 0; crop < TRIAL_CROPS; crop++) {
        load_crop(team);
        run_forward(team);
        take_loss(team);
    }
}

static void draw_starts(const Search *search, Descent *descent, Start starts[STARTS])
{
    static const FirstState usual[] = {{CENN_START_INPUT, 0},
                                       {CENN_START_NUMBER, 1},
                                       {CENN_START_NUMBER, -1},
                                       {CENN_START_NUMBER, 0}};
    for (int s = 0; s < STARTS; s++) {
        Candidate *c = &starts[s].candidate;
        *c = descent->form;
        if (search->options.start == CENN_START_ANY)
            c->start = usual[s % 4];
        for (int p = 0; p <= bias_index(&c->ties); p++)
            c->w[p] = FIRST_TAPS * random_signed(&descent->random) / c->ties.radius;
    }
}

static void pick_finalists(Descent *descent, Start starts[STARTS])
{
    for (int f = 0; f < FINALISTS; f++) {
        Start *best = starts;
        for (Start *start = starts; start < starts + STARTS; start++)
            if (start->loss < best->loss || isnan(best->loss))
                best = start;
        descent->finalists[f] = best->candidate;
        for (int p = 0; p <= bias_index(&best->candidate.ties); p++)
            descent->finalists[f].w[p] = rounded(best->candidate.w[p], 1000);
        best->loss = NAN;
    }
}

void cenn_descend(Search *search, Descent *descent, int worker)
{
    Team team = {search, descent, cenn_kernels(CENN_F32), .ties = &descent->form.ties};
    /* On large crops the loss has cliffs, where a whole wave turns on one cell. */
    team.side = 4 + descent->round % 3;
    team.updates = (descent->round < 3 ? 2000 : 4000) / (int)team.side;
    team.shape.stride = team.side + team.ties->k - 1;
    const ptrdiff_t lanes = team.kernels->lanes, tap_numbers = tap_count(team.ties) * lanes;
    team.plane_numbers = team.shape.stride * team.shape.stride * lanes;
    const ptrdiff_t numbers =
        3 * tap_numbers + (OUTPUTS + STEPS_PER_CELL * team.side + 1) * team.plane_numbers;
    Start *starts = calloc(STARTS, sizeof *starts);
    team.taps = aligned_alloc(MAX_CELL_BYTES, (size_t)round_up(numbers, MAX_LANES) * sizeof(float));
    if (starts && team.taps) {
        memset(team.taps, 0, (size_t)numbers * sizeof(float));
        team.tap_sums = team.taps + tap_numbers;
        team.step_sums = team.tap_sums + tap_numbers;
        team.planes = team.step_sums + tap_numbers;
        draw_starts(search, descent, starts);
        /* A narrower vector takes the starts in turns, through the same crops. */
        for (team.starts = starts; team.starts < starts + STARTS; team.starts += lanes) {
            team.random = descent->random;
            train(&team, search, worker);
        }
        pick_finalists(descent, starts);
    } else {
        progress_fail(&search->progress, CENN_ERROR_MEMORY);
    }
    free(starts);
    free(team.taps);
}
