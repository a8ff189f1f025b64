/* The search for a template that turns each input into its target. */
#include <float.h>
#include <math.h>

#include "arrays.h"
#include "functions.h"
#include "templates.h"

#define LARGEST_SEED 0x1p53 /* a double holds every whole number up to here */

static const char *const symmetry_names[] = {"any",   "isotropic", "left-right", "up-down",
                                             "point", "none",      NULL};

static void take_start(Argument state, cenn_learning_options *search)
{
    if (is_text(state)) {
        const bool is_input = take_choice(state, (const char *const[]){"any", "input", NULL}, 0);
        search->start = is_input ? CENN_START_INPUT : CENN_START_ANY;
    } else if (state.array) {
        search->start = CENN_START_NUMBER;
        search->state = take_number(state, -FLT_MAX, FLT_MAX, 0);
    }
}

static cenn_learning_options take_search(const mxArray *pairs)
{
    Options options = {.names = {"radius", "symmetry", "state", "boundary", "rounds", "budget",
                                 "seed", "threads"}};
    set_pairs(&options, pairs);
    cenn_learning_options search = CENN_LEARNING_OPTIONS_INIT;
    const Argument radius = option(&options, "radius"), boundary = option(&options, "boundary");
    search.radius =
        is_word(radius, "any") ? 0 : (int)take_whole(radius, 1, CENN_MAX_LEARNED_RADIUS, 1);
    search.symmetry =
        (cenn_symmetry)take_choice(option(&options, "symmetry"), symmetry_names, search.symmetry);
    take_start(option(&options, "state"), &search);
    search.any_boundary = is_word(boundary, "any");
    if (!search.any_boundary) {
        const BoundaryPair boundaries = take_boundaries(boundary, search.boundary.value);
        if (is_pair(boundaries))
            RAISE("value", "a learned template has one boundary all around");
        search.boundary = boundaries.ends;
    }
    search.rounds = (int)take_whole(option(&options, "rounds"), 0, 1e6, search.rounds);
    search.seconds = take_number(option(&options, "budget"), FLT_MIN, FLT_MAX, search.seconds);
    search.seed =
        (uint64_t)take_whole(option(&options, "seed"), 0, LARGEST_SEED, (double)search.seed);
    search.threads =
        (int)take_whole(option(&options, "threads"), 0, CENN_MAX_THREADS, search.threads);
    search.progress = cancel_if_interrupted;
    return search;
}

static size_t count_pictures(const mxArray *pictures)
{
    return mxIsCell(pictures) ? mxGetNumberOfElements(pictures) : 1;
}

static Argument picture_at(const char *name, const mxArray *pictures, size_t n)
{
    const mxArray *picture = mxIsCell(pictures) ? mxGetCell(pictures, (mwIndex)n) : pictures;
    if (!picture) /* an unassigned element of the cell array */
        RAISE("size", "%s must not be empty", name);
    check_matrix((Argument){name, picture});
    return (Argument){name, picture};
}

static void check_targets(const cenn_plane *targets, size_t count)
{
    bool are_blank = true;
    for (const cenn_plane *target = targets; target < targets + count; target++)
        for (size_t n = 0; n < target->rows * target->cols; n++) {
            if (fabs(cell_at(*target, n)) > 1)
                RAISE("value", "a target must lie within -1 and 1");
            are_blank &= cell_at(*target, n) == cell_at(targets[0], 0);
        }
    if (are_blank)
        RAISE("value", "the targets are blank, so there is nothing to learn");
}

static mxArray *make_learned_template(const cenn_learned *learned)
{
    const size_t k = learned->k;
    const cenn_initial initial =
        learned->start == CENN_START_INPUT ? CENN_INITIAL_IMAGE : CENN_INITIAL_NUMBER;
    const cenn_template_layer layer = {learned->bias, 1, initial, learned->state};
    cenn_template_spec spec = CENN_TEMPLATE_SPEC_INIT;
    spec.name = "learned";
    spec.a = cenn_plane_f64(learned->a, k, k, (ptrdiff_t)k);
    spec.b = cenn_plane_f64(learned->b, k, k, (ptrdiff_t)k);
    spec.layers = &layer;
    spec.layer_count = 1;
    spec.boundary = learned->boundary;
    return make_template(create_template(&spec));
}

static mxArray *make_verdict(const cenn_learned *learned)
{
    mxArray *verdict =
        make_records(1, (const char *const[]){"exact", "error", "rms", "margin", "noise",
                                              "symmetry", "cut_short", NULL});
    mxSetField(verdict, 0, "exact", mxCreateLogicalScalar(learned->exact != 0));
    mxSetField(verdict, 0, "error", mxCreateDoubleScalar(learned->error));
    mxSetField(verdict, 0, "rms", mxCreateDoubleScalar(learned->rms));
    mxSetField(verdict, 0, "margin", mxCreateDoubleScalar(learned->margin));
    mxSetField(verdict, 0, "noise", mxCreateDoubleScalar(learned->noise));
    mxSetField(verdict, 0, "symmetry", mxCreateString(symmetry_names[learned->symmetry]));
    mxSetField(verdict, 0, "cut_short", mxCreateLogicalScalar(learned->cut_short != 0));
    return verdict;
}

void learn(mxArray **outputs, const mxArray **inputs)
{
    const cenn_learning_options search = take_search(inputs[2]);
    const size_t count = count_pictures(inputs[0]);
    if (!count || count != count_pictures(inputs[1]))
        RAISE("size", "there are %zu inputs and %zu targets", count, count_pictures(inputs[1]));
    cenn_plane *pictures = mxCalloc(2 * count, sizeof *pictures), *targets = pictures + count;
    for (size_t n = 0; n < count; n++) {
        const Argument input = picture_at("an input", inputs[0], n);
        const Argument target = picture_at("a target", inputs[1], n);
        check_size(target, input, 1);
        pictures[n] = take_picture(input, CENN_F32);
        targets[n] = take_picture(target, CENN_F32);
    }
    check_targets(targets, count);
    cenn_learned learned = CENN_LEARNED_INIT;
    check_status(cenn_learn(&search, count, pictures, targets, &learned));
    outputs[0] = make_learned_template(&learned);
    outputs[1] = make_verdict(&learned);
}
