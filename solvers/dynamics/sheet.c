#include "solvers/dynamics/sheet.h"

#define ROWS(which) ((const cenn_plane[]){sheet_rows(sheet, which, rows)})

static Range around(const Sheet *sheet, Range rows, const cenn_plane *weights, ptrdiff_t times)
{
    return common(widened(rows, times * ((ptrdiff_t)weights->rows / 2)), sheet->existing);
}

void cenn_sheet_drive(const Sheet *sheet, SheetPlane u, SheetPlane to, Range rows)
{
    const cenn_simulation *simulation = sheet->simulation;
    const Range read = around(sheet, rows, &simulation->b, 1);
    const cenn_plane input = sheet_rows(sheet, u, read);
    sheet->kernels->correlate(&simulation->b, simulation->bias, sheet->boundary, &input,
                              rows.from - read.from, ROWS(to));
}

static void evolve(const Sheet *sheet, EvolveResult result, double step, SheetPlane from,
                   SheetPlane to, Range rows)
{
    const Motion motion = {&sheet->simulation->a, sheet->boundary, result, step};
    const Range read = around(sheet, rows, motion.a, 1);
    cenn_plane x = sheet_rows(sheet, from, read);
    if (sheet->simulation->method == CENN_METHOD_DISCRETE_SIGN) {
        const cenn_plane signs = sheet_rows(sheet, STAGE, read);
        sheet->kernels->activate((cenn_activation){CENN_ACTIVATION_SIGN, 0}, &x, &signs);
        x = signs;
    }
    sheet->kernels->evolve(&motion, &x, rows.from - read.from, ROWS(DRIVE), ROWS(to));
}

/* to = base + factor · term */
static void add(const Sheet *sheet, SheetPlane to, SheetPlane base, double factor, SheetPlane term,
                Range rows)
{
    sheet->kernels->update(-factor, ROWS(term), ROWS(base), ROWS(to));
}

void cenn_sheet_slope(const Sheet *sheet, SheetPlane from, Range rows)
{
    if (sheet->simulation->method == CENN_METHOD_DISCRETE_SIGN) {
        evolve(sheet, EVOLVE_SUM, 0, from, SLOPE, rows);
        add(sheet, SLOPE, SLOPE, -1, from, rows);
    } else {
        evolve(sheet, EVOLVE_DERIVATIVE, 0, from, SLOPE, rows);
    }
    if (sheet->simulation->frozen.data)
        sheet->kernels->freeze(ROWS(FROZEN), NULL, ROWS(SLOPE));
}

/* Each slope is needed one radius less far out than the one before. */
static void runge_kutta(const Sheet *sheet, SheetPlane from, SheetPlane to, Range rows, double step)
{
    const double weights[] = {step / 6, step / 3, step / 3, step / 6};
    const double advances[] = {step / 2, step / 2, step};
    for (int stage = 0; stage < 4; stage++) {
        const Range needed = around(sheet, rows, &sheet->simulation->a, 3 - stage);
        cenn_sheet_slope(sheet, stage ? STAGE : from, needed);
        add(sheet, to, stage ? to : from, weights[stage], SLOPE, rows);
        if (stage < 3)
            add(sheet, STAGE, from, advances[stage], SLOPE, needed);
    }
}

void cenn_sheet_step(const Sheet *sheet, SheetPlane from, SheetPlane to, Range rows, double step)
{
    const cenn_method method = sheet->simulation->method;
    if (method == CENN_METHOD_RK4) {
        runge_kutta(sheet, from, to, rows, step);
        return;
    }
    evolve(sheet, method == CENN_METHOD_EULER ? EVOLVE_EULER : EVOLVE_SUM, step, from, to, rows);
    if (sheet->simulation->frozen.data)
        sheet->kernels->freeze(ROWS(FROZEN), ROWS(from), ROWS(to));
}
