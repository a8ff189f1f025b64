#include "solvers/dynamics/wave.h"

typedef struct {
    const Round *round;
    Sheet sheet;
    Box patches, core;
    Range cols; /* of the sheet: the core's and the halo's */
    ptrdiff_t reach, halo;
} Wave;

/* A periodic grid goes on past its edges. */
static Range existing(const Round *round, Range range, size_t size)
{
    const bool periodic = round->simulation->boundary.kind == CENN_BOUNDARY_PERIODIC;
    return periodic ? range : common(range, (Range){0, (ptrdiff_t)size});
}

static Wave start_wave(const Round *round, Box patches, Scratch scratch)
{
    const cenn_simulation *simulation = round->simulation;
    const cenn_plane *grid = round->source;
    Wave wave = {.round = round, .patches = patches, .core = cells_of(round->activity, patches)};
    wave.reach = round->drive ? step_reach(simulation) : (ptrdiff_t)simulation->b.rows / 2;
    wave.halo = wave.reach * max_index(round->steps, 1);
    wave.cols =
        existing(round, widened(wave.core.cols, round_up(wave.halo, BAND_UNIT)), grid->cols);

    Sheet *sheet = &wave.sheet;
    *sheet = (Sheet){round->kernels, simulation, simulation->boundary,
                     .existing = existing(round, widened(wave.core.rows, wave.halo), grid->rows)};
    if (sheet->boundary.kind == CENN_BOUNDARY_PERIODIC) /* only the halo meets it */
        sheet->boundary = (cenn_boundary){0};
    const ptrdiff_t stride = SHEET_ROW_BYTES / (ptrdiff_t)cell_bytes(grid->type);
    const size_t rows = scratch.plane_bytes / SHEET_ROW_BYTES;
    for (size_t p = 0; p < SHEET_PLANES; p++)
        sheet->planes[p] = (cenn_plane){(char *)scratch.memory + p * scratch.plane_bytes,
                                        grid->type, rows, (size_t)length_of(wave.cols), stride};
    return wave;
}

/* The rows that `level` steps give while `band` is loaded. Further out they would not be used. */
static Range rows_at(const Wave *wave, Range band, int level)
{
    const ptrdiff_t lag = level * wave->reach;
    return common(common(shifted(band, -lag), widened(wave->core.rows, wave->halo - lag)),
                  wave->sheet.existing);
}

/* Moves the rows that later steps still need to the top of the sheet, and loads the band. */
static void slide(Wave *wave, Range band)
{
    const Round *round = wave->round;
    const cenn_plane *sources[] = {[EVEN] = round->source,
                                   [DRIVE] = round->drive,
                                   [FROZEN] = round->drive ? &round->simulation->frozen : NULL};
    Sheet *sheet = &wave->sheet;
    const Range kept =
        common((Range){band.from - wave->halo - wave->reach, band.from}, sheet->existing);
    const Range fresh = common(band, sheet->existing);
    for (SheetPlane p = EVEN; p <= FROZEN && length_of(kept) > 0; p++) {
        const cenn_plane old = sheet_rows(sheet, p, kept);
        for (ptrdiff_t i = 0; i < length_of(kept) && (p == ODD || (sources[p] && sources[p]->data));
             i++)
            memmove(bytes_at(&sheet->planes[p], i, 0), bytes_at(&old, i, 0),
                    old.cols * cell_bytes(old.type));
    }
    sheet->top = kept.from;
    for (SheetPlane p = EVEN; p <= FROZEN && length_of(fresh) > 0; p++) {
        const cenn_plane rows = sheet_rows(sheet, p, fresh);
        if (sources[p] && sources[p]->data)
            copy_cells(&rows, sources[p], fresh.from, wave->cols.from);
    }
}

static cenn_plane sheet_part(const Wave *wave, SheetPlane which, Box cells)
{
    return view_of(&wave->sheet.planes[which], (Box){shifted(cells.rows, -wave->sheet.top),
                                                     shifted(cells.cols, -wave->cols.from)});
}

typedef void Visit(const Wave *wave, Patch *patch, Box cells);

/* Visits the part of each patch that lies in `rows`. */
static void visit_patches(const Wave *wave, Range rows, Visit *visit)
{
    const Activity *activity = wave->round->activity;
    for (ptrdiff_t i = wave->patches.rows.from; i < wave->patches.rows.to; i++) {
        for (ptrdiff_t j = wave->patches.cols.from; j < wave->patches.cols.to; j++) {
            Box cells = cells_of(activity, (Box){{i, i + 1}, {j, j + 1}});
            cells.rows = common(cells.rows, rows);
            if (length_of(cells.rows) <= 0)
                break;
            visit(wave, patch_at(activity, i, j), cells);
        }
    }
}

static void measure_patch(const Wave *wave, Patch *patch, Box cells)
{
    const cenn_plane slope = sheet_part(wave, SLOPE, cells);
    const double speed = wave->round->kernels->largest(&slope);
    const bool first_part = cells.rows.from % PATCH_SIDE == 0 &&
                            cells.rows.from / PATCH_SIDE < wave->round->activity->rows;
    if (first_part || speed > patch->speed)
        patch->speed = speed;
}

/* The last step shows a cycle that the whole round would hide. */
static void compare_patch(const Wave *wave, Patch *patch, Box cells)
{
    const cenn_plane even = sheet_part(wave, EVEN, cells), odd = sheet_part(wave, ODD, cells);
    const cenn_plane first = view_of(wave->round->source, cells);
    patch->changed = patch->changed || !same_bits(&even, &odd) || !same_bits(&even, &first);
}

static void store(const Wave *wave, Range rows)
{
    const Round *round = wave->round;
    const Box cells = {rows, wave->core.cols};
    const cenn_plane result = sheet_part(wave, round->steps % 2 ? ODD : EVEN, cells);
    const cenn_plane target = view_of(round->target, cells);
    copy_cells(&target, &result, 0, 0);
    if (round->drive) {
        visit_patches(wave, rows, compare_patch);
    } else if (round->simulation->bias_map.data) {
        const cenn_plane bias = view_of(&round->simulation->bias_map, cells);
        round->kernels->update(-1, &bias, &target, &target);
    }
}

static void run_band(const Wave *wave, Range band)
{
    const Round *round = wave->round;
    const Range measured = common(rows_at(wave, band, 1), wave->core.rows);
    if (round->measure && length_of(measured) > 0) {
        cenn_sheet_slope(&wave->sheet, EVEN, measured);
        visit_patches(wave, measured, measure_patch);
    }
    for (int level = 1; level <= round->steps; level++) {
        const Range rows = rows_at(wave, band, level);
        const SheetPlane to = level % 2 ? ODD : EVEN, from = level % 2 ? EVEN : ODD;
        if (length_of(rows) <= 0)
            continue;
        if (round->drive)
            cenn_sheet_step(&wave->sheet, from, to, rows, round->step);
        else
            cenn_sheet_drive(&wave->sheet, from, to, rows);
        if (level == round->steps)
            store(wave, rows);
    }
}

void cenn_wave_run(const Round *round, Box patches, Scratch scratch)
{
    Wave wave = start_wave(round, patches, scratch);
    const ptrdiff_t room = (ptrdiff_t)wave.sheet.planes[EVEN].rows - wave.halo - wave.reach;
    const ptrdiff_t height = room / BAND_UNIT * BAND_UNIT, end = wave.core.rows.to + wave.halo;
    for (ptrdiff_t top = wave.sheet.existing.from; top < end; top += height) {
        slide(&wave, (Range){top, top + height});
        run_band(&wave, (Range){top, top + height});
    }
}
