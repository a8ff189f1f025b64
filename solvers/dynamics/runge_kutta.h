/* The methods' Butcher tableaus. */
#ifndef CENN_SOLVERS_DYNAMICS_RUNGE_KUTTA_H
#define CENN_SOLVERS_DYNAMICS_RUNGE_KUTTA_H

#include <cenn/dynamics.h>

enum {
    MAX_STAGES = 7
};

/* The state x + step · Σ weights[s] · (stage s's dx/dt) / divisor. */
typedef struct {
    double divisor, weights[MAX_STAGES];
} Blend;

typedef struct {
    int stages;
    int sums; /* how many of the last blends add up several stages, and so need a plane */
    Blend blends[MAX_STAGES]; /* each stage completes one, and the next stage starts from it */
} Tableau;

/* RK45's last stage starts from the result. It completes a rougher one, for the error estimate. */
static inline const Tableau *tableau_of(cenn_method method)
{
    static const Tableau single = {1, 0, {{1, {1}}}};
    static const Tableau classic = {
        4, 1, {{2, {1}}, {2, {0, 1}}, {1, {0, 0, 1}}, {6, {1, 2, 2, 1}}}};
    static const Tableau dormand_prince = {
        7,
        6,
        {{5, {1}},
         {40, {3, 9}},
         {45, {44, -168, 160}},
         {6561, {19372, -76080, 64448, -1908}},
         {167904, {477901, -1806240, 1495424, 46746, -45927}},
         {142464, {12985, 0, 64000, 92750, -45927, 18656}},
         {21369600, {1921409, 0, 9690880, 13122270, -5802111, 1902912, 534240}}}};
    return method == CENN_METHOD_RK45  ? &dormand_prince
           : method == CENN_METHOD_RK4 ? &classic
                                       : &single;
}

#endif
