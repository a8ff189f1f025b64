/*
 * Simplifies a template. Descent leaves small arbitrary values in every tap. A few round taps are
 * easier to read. They also generalise better, as the examples are likely to cover all the cases
 * that so few taps can tell apart.
 */
#include "solvers/learning/search.h"

#define BIAS_STEP 0.25
#define CLIMBING_WORK 2e9 /* a budget, in cells × steps */

enum {
    BIAS_STEPS = 16
};

/*
 * Sets a parameter, if the candidate stays exact. If the tap mostly saw one colour where it
 * mattered, the bias must make up for the change, so several corrections of the bias are tried.
 */
static bool try_value(TemplateSearch *search, Candidate *c, int p, double value)
{
    static const double shares[] = {0, 1, -1, 0.5, -0.5};
    const int bias = bias_index(&c->ties);
    const double change = (value - c->w[p]) * c->ties.sizes[p % c->ties.orbits];
    for (size_t s = 0; s < (p == bias ? 1 : sizeof shares / sizeof *shares); s++) {
        Candidate trial = *c;
        trial.w[p] = value;
        trial.w[bias] += shares[s] * change;
        if (change == 0 || cenn_is_exact(search, &trial)) {
            *c = trial;
            return true;
        }
    }
    return false;
}

/* Finds by bisection how many steps the bias can move one way while the candidate stays exact. */
static int bias_room(TemplateSearch *search, const Candidate *c, double step)
{
    int room = 0;
    for (int more = BIAS_STEPS / 2; more; more /= 2) {
        Candidate trial = *c;
        trial.w[bias_index(&c->ties)] += (room + more) * step;
        room += cenn_is_exact(search, &trial) ? more : 0;
    }
    return room;
}

/*
 * Centres the bias in its exact range. Noise in the taps acts like a change of the bias, so it
 * returns that range over Σ |tap| as a margin.
 */
static double centre_bias(TemplateSearch *search, Candidate *c)
{
    const int bias = bias_index(&c->ties), up = bias_room(search, c, BIAS_STEP),
              down = bias_room(search, c, -BIAS_STEP);
    try_value(search, c, bias, c->w[bias] + (up - down) * BIAS_STEP / 2);
    double total = 0;
    for (int tap = 0; tap < tap_count(&c->ties); tap++)
        total += fabs(c->w[parameter_of(&c->ties, tap)]);
    return (up + down) * BIAS_STEP / 2 / total;
}

/* Tries once to set each tap to 0, starting with the smallest. */
static void prune_once(TemplateSearch *search, Candidate *c)
{
    for (bool tried[MAX_PARAMETERS] = {false};;) {
        int least = -1;
        for (int p = 1; p < bias_index(&c->ties); p++)
            if (!tried[p] && c->w[p] != 0 && (least < 0 || fabs(c->w[p]) < fabs(c->w[least])))
                least = p;
        if (least < 0)
            return;
        tried[least] = true;
        try_value(search, c, least, 0);
    }
}

void cenn_prune(TemplateSearch *search, Candidate *c)
{
    for (int before = MAX_PARAMETERS; complexity_of(c) < before;) {
        before = complexity_of(c);
        centre_bias(search, c);
        prune_once(search, c);
    }
}

static void round_parameter(TemplateSearch *search, Candidate *c, int p, int coarsest)
{
    for (int parts = coarsest; parts <= 1024; parts *= 2)
        if (try_value(search, c, p, rounded(c->w[p], parts)))
            return;
}

/* Moves taps to neighbouring whole numbers, for as long as that improves the margin by a tenth. */
static void climb(TemplateSearch *search, Candidate *c)
{
    const double limit = search->work + CLIMBING_WORK;
    for (double margin = centre_bias(search, c), before = -1; margin > before;) {
        before = margin;
        for (int move = 0; move < 2 * bias_index(&c->ties) && search->work < limit; move++) {
            Candidate trial = *c;
            const int p = move / 2;
            const double value = move % 2 ? ceil(c->w[p]) - 1 : floor(c->w[p]) + 1;
            if ((p % c->ties.orbits && c->w[p] == 0) || !try_value(search, &trial, p, value))
                continue;
            const double found = centre_bias(search, &trial);
            if (found > 1.1 * margin) {
                *c = trial;
                margin = found;
            }
        }
    }
}

static void round_exact(TemplateSearch *search, Candidate *c)
{
    const int bias = bias_index(&c->ties);
    for (int p = 0; p < bias; p++)
        round_parameter(search, c, p, 1);
    round_parameter(search, c, bias, 4);
    climb(search, c);
    round_parameter(search, c, bias, 4);
}

/* If no template fits, descent on a smooth loss ends at grey outputs, and so many wrong cells. */
void cenn_mend(TemplateSearch *search, Candidate c)
{
    const double limit = search->work + CLIMBING_WORK;
    const int bias = bias_index(&c.ties);
    for (double wrong = cenn_count_wrong(search, &c, INFINITY), before = INFINITY;
         wrong < before;) {
        before = wrong;
        const Candidate from = c;
        for (int move = 0; move < 9 * bias && search->work < limit; move++) {
            Candidate trial = from;
            const int p = move / 9, change = move / 3 % 3 - 1, shift = move % 3 - 1;
            if (change == 0 && p > 0)
                continue;
            trial.w[p] += change;
            trial.w[bias] += shift * c.ties.sizes[p % c.ties.orbits];
            const double found = cenn_count_wrong(search, &trial, wrong);
            c = found < wrong ? trial : c;
            wrong = fmin(found, wrong);
        }
    }
    cenn_consider(search, &c, 1);
}

/* Rounds all parameters at once, as coarsely as it can with almost no rise in the cost. */
static void round_inexact(TemplateSearch *search)
{
    static const double parts[] = {1, 4, 10, 16, 20, 100, 1e3, 1e4, 1e5, 1e6};
    const bool exact = search->verdict.wrong == 0;
    for (size_t n = 0; n < sizeof parts / sizeof *parts; n++) {
        const Candidate before = search->best;
        const Judgement verdict = search->verdict;
        Candidate c = before;
        for (int p = 0; p <= bias_index(&c.ties); p++)
            c.w[p] = rounded(c.w[p], parts[n]);
        if (cenn_consider(search, &c, 0.99) && (!exact || search->verdict.wrong == 0))
            return;
        search->best = before;
        search->verdict = verdict;
    }
}

void cenn_round_best(TemplateSearch *search)
{
    if (search->grey || search->verdict.wrong > 0)
        round_inexact(search);
    else if (search->margin == 0)
        round_exact(search, &search->best);
}
