#include "bench/capacity/estimate.h"

#include <math.h>

enum {
    MIDPOINTS = 2000,
    WIDTHS = 60
};

#define LIKELIHOOD_DROP 1.92 /* half of χ²'s 95% point, with one degree of freedom */

/* ln(1 + eˣ) */
static double softplus(double x)
{
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

/*
 * The log-likelihood of the best curve with this midpoint. Widths run from 0.1% of it to all of it.
 */
static double likelihood_of(const Curve *curve, double midpoint)
{
    double best = -INFINITY;
    for (int w = 0; w <= WIDTHS; w++) {
        const double width = midpoint * pow(1e-3, (double)w / WIDTHS);
        double sum = 0;
        for (const Point *point = curve->points; point < curve->points + curve->count; point++) {
            const double x = ((double)point->patterns - midpoint) / width;
            sum -= point->learned * softplus(x) + (point->sets - point->learned) * softplus(-x);
        }
        best = fmax(best, sum);
    }
    return best;
}

Estimate estimate_by_success(const Curve *curve)
{
    const Point *first = &curve->points[0], *last = &curve->points[curve->count - 1];
    if (2 * first->learned < first->sets || 2 * last->learned > last->sets)
        return (Estimate){NAN, NAN, NAN};
    const double from = 0.8 * (double)first->patterns;
    const double step = (1.2 * (double)last->patterns - from) / MIDPOINTS;
    double likelihoods[MIDPOINTS];
    int best = 0;
    for (int m = 0; m < MIDPOINTS; m++) {
        likelihoods[m] = likelihood_of(curve, from + m * step);
        best = likelihoods[m] > likelihoods[best] ? m : best;
    }
    int low = 0, high = MIDPOINTS - 1;
    while (likelihoods[low] < likelihoods[best] - LIKELIHOOD_DROP)
        low++;
    while (likelihoods[high] < likelihoods[best] - LIKELIHOOD_DROP)
        high--;
    const double weights = first->weights[0];
    return (Estimate){(from + best * step) / weights, (from + low * step) / weights,
                      (from + high * step) / weights};
}

Estimate estimate_by_weights(const Curve *curve)
{
    Estimate best = {NAN, NAN, NAN};
    for (const Point *point = curve->points; point < curve->points + curve->count; point++) {
        const double patterns = (double)point->patterns;
        if (2 * point->learned >= point->sets && !(patterns / point->weights[0] <= best.alpha))
            best = (Estimate){patterns / point->weights[0], patterns / point->weights[2],
                              patterns / point->weights[1]};
    }
    return best;
}
