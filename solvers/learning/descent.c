/*
 * Runs Adam on the gradient through time, from many starting points at once. Each lane has its own
 * template and initial state, and all lanes see the same crop of a picture.
 *
 * The ghost cells around the crop hold the true input, and the target as their output. That is what
 * the rest of the picture would settle to, so a wave from far away arrives in time. A step of
 * descent therefore costs the same whatever the pictures' sizes.
 */
#include "dispatch/runtime/os.h"
#include "solvers/learning/search.h"
#include "solvers/learning/transient.h"

#define STEP 0.5
#define RATE 0.1
#define FIRST_SLOPE 0.05
#define FIRST_TAPS 0.35 /* the largest magnitude of an initial tap */
#define SHRINKING 0.02  /* times the rate; it pulls useless taps to 0 */
#define DEPTH 1.5F      /* how far into saturation a black or white cell is asked to go */

enum {
    CROPS = 4,          /* the crops in each update */
    STEPS_PER_CELL = 5, /* Euler steps for each cell of a crop's side */
    TRIAL_CROPS = 128
};

typedef struct {
    Candidate candidate;
    double mean[MAX_PARAMETERS], variance[MAX_PARAMETERS], gradient[MAX_PARAMETERS];
    double loss;
} Start;

typedef struct {
    const TemplateSearch *search;
    const Descent *descent;
    const Ties *ties;
    ptrdiff_t side;
    int updates;
    Random random;
    Start *starts;       /* one for each lane */
    Transient transient; /* the run on the crop */
    float *taps;         /* A, B and the bias, with a vector for each */
} Team;

/* The target's plane follows the last output. */
static ptrdiff_t target_role(const Team *team)
{
    return OUTPUTS + STEPS_PER_CELL * team->side + 1;
}

static float *vector_at(const Team *team, ptrdiff_t role, ptrdiff_t i, ptrdiff_t j)
{
    return packed_at(&team->transient.strips, plane_for(&team->transient, role), i, j);
}

static const float *piece_at(const Team *team, int piece)
{
    return vectors_after(&team->transient.strips, team->taps,
                         piece_offset((ptrdiff_t)team->ties->k * team->ties->k, piece));
}

static Strips crop_layout(const Team *team, ptrdiff_t rows, ptrdiff_t cols)
{
    const cenn_plane crop = cenn_plane_f32(NULL, (size_t)rows, (size_t)cols, 0);
    return cenn_strips_whole(&crop, (Reach){team->ties->radius, team->ties->radius});
}

/* Picks a range that holds `centre`, and shifts it inside the picture, which favours the edges. */
static Range crop_range(Team *team, ptrdiff_t centre, size_t size)
{
    const ptrdiff_t length = min_index(team->side, (ptrdiff_t)size);
    const ptrdiff_t from = centre - (ptrdiff_t)random_below(&team->random, (size_t)length);
    return shifted((Range){0, length}, clamp_index(from, 0, (ptrdiff_t)size - length));
}

/* Holes and seeds are rare, so each pairing of an input's and a target's colour gets a share. */
static Spot choose_spot(Team *team)
{
    const TemplateSearch *search = team->search;
    Random *random = &team->random;
    /* Mistakes in a drawn target are rare too, so every third round samples all cells evenly. */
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
    const ptrdiff_t r = team->ties->radius, lanes = team->transient.strips.lanes;
    const cenn_boundary boundary = team->descent->form.boundary;
    team->transient.strips = crop_layout(team, length_of(rows), length_of(cols));
    /* The run's length is random, so that the state must rest at the target and not pass by it. */
    const size_t spread = (size_t)team->side * STEPS_PER_CELL / 4;
    team->transient.steps =
        team->side * STEPS_PER_CELL - (ptrdiff_t)random_below(&team->random, spread);
    for (ptrdiff_t i = -r; i < length_of(rows) + r; i++) {
        for (ptrdiff_t j = -r; j < length_of(cols) + r; j++) {
            const float u = seen_at(input, boundary, rows.from + i, cols.from + j),
                        y = seen_at(target, boundary, rows.from + i, cols.from + j);
            float *inputs = vector_at(team, INPUT, i, j),
                  *targets = vector_at(team, target_role(team), i, j),
                  *states = vector_at(team, STATE, i, j);
            for (ptrdiff_t t = 0; t < lanes; t++) {
                const FirstState start = team->starts[t].candidate.start;
                inputs[t] = u;
                targets[t] = y;
                states[t] = start.kind == CENN_START_INPUT ? u : (float)start.value;
            }
        }
    }
}

static void run_forward(const Team *team)
{
    const Transient *t = &team->transient;
    const PackedLayer control = {t->strips.shape,
                                 t->k,
                                 {{piece_at(team, PIECE_B), plane_for(t, INPUT), 1}},
                                 piece_at(team, PIECE_BIAS),
                                 .channels = 1,
                                 .per_lane = true};
    t->strips.kernels->packed_layer(&control, plane_for(t, DRIVE));
    memset(memory_for(t, RING), 0, plane_bytes(&t->strips));
    cenn_ghosts_take_all(&t->strips, plane_for(t, target_role(team)), plane_for(t, RING));
    cenn_transient_forward(t, (Range){0, t->steps}, true);
}

/* The loss is half the squared error of the final state. This also sets its gradient. */
static void take_loss(Team *team)
{
    const float depth = team->search->grey ? 1 : DEPTH;
    float losses[MAX_LANES] = {0};
    const Strips *strips = &team->transient.strips;
    for (Role role = GRAD; role <= GRAD_DRIVE; role++)
        memset(memory_for(&team->transient, role), 0, plane_bytes(strips));
    for (ptrdiff_t i = 0; i < strips->shape.rows; i++) {
        for (ptrdiff_t j = 0; j < strips->shape.cols; j++) {
            const float *x = vector_at(team, STATE, i, j),
                        target = *vector_at(team, target_role(team), i, j);
            float *grad = vector_at(team, GRAD, i, j);
            for (ptrdiff_t t = 0; t < strips->lanes; t++) {
                grad[t] = miss(x[t], target, depth);
                losses[t] += grad[t] * grad[t];
            }
        }
    }
    for (ptrdiff_t t = 0; t < strips->lanes; t++)
        team->starts[t].loss += losses[t];
}

static void run_backward(Team *team)
{
    const Transient *t = &team->transient;
    const ptrdiff_t lanes = t->strips.lanes;
    const float *sums = t->tap_sums.data;
    cenn_transient_clear_sums(t);
    cenn_transient_backward(t, (Range){0, t->steps});
    cenn_transient_finish(t);
    for (int tap = 0; tap < tap_count(team->ties); tap++) {
        const int p = parameter_of(team->ties, tap);
        for (ptrdiff_t lane = 0; lane < lanes; lane++)
            team->starts[lane].gradient[p] += sums[tap * lanes + lane];
    }
}

static void load_taps(Team *team)
{
    const ptrdiff_t lanes = team->transient.strips.lanes;
    for (int tap = 0; tap < tap_count(team->ties); tap++) {
        const int p = parameter_of(team->ties, tap);
        for (ptrdiff_t lane = 0; lane < lanes; lane++)
            team->taps[tap * lanes + lane] = (float)team->starts[lane].candidate.w[p];
    }
}

/* An Adam step. A cell that hangs between the colours has a huge gradient, so that is clipped. */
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

static void train(Team *team, TemplateSearch *search, int worker)
{
    const ptrdiff_t lanes = team->transient.strips.lanes;
    double decays[2] = {1, 1};
    for (int u = 0; u < team->updates && !search->progress.status; u++) {
        const double left = 1 - (double)u / team->updates;
        /* A slope lets the gradient through saturated cells. It fades to 0 by the last third. */
        team->transient.slope = FIRST_SLOPE * fmax(0, 1.5 * left - 0.5);
        load_taps(team);
        for (int crop = 0; crop < CROPS; crop++) {
            load_crop(team);
            run_forward(team);
            take_loss(team);
            run_backward(team);
        }
        decays[0] *= 0.9;
        decays[1] *= 0.99;
        for (ptrdiff_t t = 0; t < lanes; t++)
            update(&team->starts[t], RATE * fmin(1, 4 * left),
                   (double)(CROPS * team->side * team->side), decays);
        progress_advance(&search->progress, 0, worker);
    }
    load_taps(team);
    for (ptrdiff_t t = 0; t < lanes; t++)
        team->starts[t].loss = 0;
    for (int crop = 0; crop < TRIAL_CROPS; crop++) {
        load_crop(team);
        run_forward(team);
        take_loss(team);
    }
}

static void draw_starts(const TemplateSearch *search, Descent *descent, Start starts[STARTS])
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

/* Allocates room for the largest crop. Returns false if out of memory. */
static bool open_transient(Team *team)
{
    Transient *t = &team->transient;
    t->strips = crop_layout(team, team->side, team->side);
    t->per_lane = true;
    t->step = t->last_step = STEP;
    for (int input = 0; input < LAYER_INPUTS; input++)
        t->templates[input] = (Square){piece_at(team, input), team->ties->k};
    /* A fixed boundary ensures that nothing is copied over the crop's ghost cells. */
    const cenn_boundary held = {CENN_BOUNDARY_FIXED, 0};
    return cenn_transient_open(t, (Boundaries){held, held}, target_role(team) + 1);
}

void cenn_descend(TemplateSearch *search, Descent *descent, int worker)
{
    _Alignas(MAX_VECTOR_BYTES) float taps[MAX_PARAMETERS * MAX_LANES];
    Team team = {search, descent, &descent->form.ties, .taps = taps};
    /* Crops are small. On large ones the loss has cliffs, where one cell decides a whole wave. */
    team.side = 4 + descent->round % 3;
    team.updates = (descent->round < 3 ? 2000 : 4000) / (int)team.side;
    Start *starts = calloc(STARTS, sizeof *starts);
    if (starts && open_transient(&team)) {
        draw_starts(search, descent, starts);
        /* A variant with fewer lanes takes the starts in several turns, on the same crops. */
        for (ptrdiff_t first = 0; first < STARTS; first += team.transient.strips.lanes) {
            team.starts = starts + first;
            team.random = descent->random;
            train(&team, search, worker);
        }
        pick_finalists(descent, starts);
    } else {
        progress_fail(&search->progress, CENN_ERROR_MEMORY);
    }
    free(starts);
    cenn_os_aligned_free(team.transient.memory);
}
