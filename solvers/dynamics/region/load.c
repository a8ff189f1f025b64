/* Fills a region's planes from the caller's grids. */
#include "solvers/dynamics/region/load.h"

#include "kernels/fpmode.h"
#include "solvers/dynamics/region/layers.h"

typedef struct {
    cenn_plane grid;
    void *plane;
} GridPacking;

static void pack_band(const Region *region, void *context, Range rows, const Worker *worker)
{
    (void)worker;
    const GridPacking *p = context;
    cenn_strips_pack(&region->strips, rows, &p->grid,
                     packed_at(&region->strips, p->plane, rows.from, 0));
}

/* Packs a grid, and sets its ghost cells by the region's present plan. */
static void pack_grid(const Region *region, cenn_plane grid, void *plane)
{
    cenn_region_each_band(region, pack_band, &(GridPacking){grid, plane});
    ghosts_surround(&region->ghosts, &grid, plane);
}

static void pack_maps(const Region *region, const Term *term, Range rows)
{
    const Reach r = reach_of(&term->given.weights);
    for (ptrdiff_t t = 0; term->given.maps.data && t < (ptrdiff_t)term->packed.tap_count; t++) {
        const TermTap tap = term->packed.taps[t];
        const ptrdiff_t index = (r.rows + tap.down) * (2 * r.cols + 1) + r.cols + tap.across;
        const cenn_plane map =
            grid_in(&term->given.maps, region->settings->state.rows, (size_t)index);
        cenn_strips_pack(&region->strips, rows, &map,
                         region_plane(region, MAPS, term->first_map + t, rows.from));
    }
}

/*
 * Prepares all that is constant during a run: the drives, the maps, τ and the mask. If no term
 * reads the input, any finite grid can stand in for it.
 */
static void make_drives(const Region *region, void *context, Range rows, const Worker *worker)
{
    (void)context;
    const Strips *strips = &region->strips;
    const Kernels *kernels = strips->kernels;
    const cenn_simulation *s = &region->settings->simulation;
    const System *system = &region->settings->system;
    for (size_t t = 0; t < system->term_count; t++)
        pack_maps(region, &system->terms[t], rows);
    for (size_t m = 0; m < system->layer_count; m++)
        if (system->layers[m].driven)
            cenn_drive_layer(region, m, rows);
    void *u = region_input(region, rows.from), *first = region_row(region, DRIVE, rows.from);
    if (region->settings->control > 0)
        kernels->packed_linear(
            &(Motion){shape_of_rows(strips, rows), &s->b, 0, u, first, u, NULL, first, 0, 0},
            MOTION_SUM);
    if (s->bias_map.data) {
        const cenn_plane drive = band_numbers(region, first, length_of(rows)),
                         map = band_numbers(region, worker->dxdt, length_of(rows));
        cenn_strips_pack(strips, rows, &s->bias_map, map.data);
        kernels->update(-1, &map, &drive, &drive);
    }
    const size_t height = region->settings->state.rows;
    for (size_t m = 0; s->tau_map.data && m < s->tau_map.rows / height; m++) {
        const cenn_plane taus = grid_in(&s->tau_map, height, m);
        cenn_strips_pack(strips, rows, &taus, region_plane(region, TAUS, (ptrdiff_t)m, rows.from));
    }
    if (s->frozen.data)
        cenn_strips_pack(strips, rows, &s->frozen, region_row(region, FROZEN, rows.from));
}

static Box with_ghosts(const Region *region)
{
    const Shape shape = region->strips.shape;
    return (Box){widened((Range){0, shape.rows}, region->ghosts.reach.rows),
                 widened((Range){0, shape.cols}, region->ghosts.reach.cols)};
}

static cenn_plane slot_numbers(const Region *region, PlaneRole role, ptrdiff_t slot)
{
    return packed_numbers(&region->strips, region_plane(region, role, slot, 0),
                          with_ghosts(region));
}

/* The outputs' ghost cells are computed too, since some stand for cells outside the box. */
static void load_slot(const Region *region, const cenn_plane *grid, ptrdiff_t slot)
{
    pack_grid(region, *grid, region_plane(region, STATE, slot, 0));
    if (!region->settings->keeps_outputs)
        return;
    const cenn_plane x = slot_numbers(region, STATE, slot), y = slot_numbers(region, OUTPUT, slot);
    region->strips.kernels->activate(output_of(&region->settings->simulation), &x, &y);
    cenn_ghosts_fill(&region->ghosts, region_plane(region, OUTPUT, slot, 0));
}

/* The initial state also serves as the whole past, and gives the other slots their ghost cells. */
static void load_layer(const Region *region, size_t m)
{
    const Settings *settings = region->settings;
    const LayerPlan *layer = &settings->system.layers[m];
    const cenn_plane grid = grid_in(&settings->layers, settings->state.rows, m);
    load_slot(region, &grid, layer->first_slot);
    for (ptrdiff_t n = 1; n < layer->slot_count && !settings->in_place; n++) {
        if (settings->linear) {
            cenn_ghosts_hold(&region->ghosts, &grid, region_plane(region, STATE, n, 0));
            continue;
        }
        for (PlaneRole role = STATE; role <= OUTPUT && region->planes[role]; role++) {
            const cenn_plane first = slot_numbers(region, role, layer->first_slot),
                             other = slot_numbers(region, role, layer->first_slot + n);
            copy_cells(&other, &first, 0, 0);
        }
    }
}

void cenn_region_load_input(Region *region)
{
    const Settings *settings = region->settings;
    const FpMode mode = cenn_fpmode_enter();
    if (settings->u.data) {
        cenn_ghosts_plan_axes(&region->ghosts, &region->strips, settings->system.input_reach,
                              settings->boundaries);
        pack_grid(region, settings->u, region_input(region, 0));
        cenn_region_each_band(region, make_drives, NULL);
    }
    cenn_ghosts_plan_axes(&region->ghosts, &region->strips, settings->system.reach,
                          settings->boundaries);
    cenn_fpmode_restore(mode);
}

void cenn_region_load(Region *region, Box box)
{
    if (holds(box, region->box) && holds(region->box, box))
        return;
    const FpMode mode = cenn_fpmode_enter();
    cenn_region_store(region);
    cenn_region_lay_out(region, box);
    cenn_region_load_input(region);
    for (size_t m = 0; m < region->settings->system.layer_count; m++)
        load_layer(region, m);
    if (!region->settings->u.data)
        cenn_region_each_band(region, make_drives, NULL);
    cenn_fpmode_restore(mode);
}

void cenn_region_inherit_history(Region *region, const Region *old)
{
    const Settings *settings = region->settings;
    const double pace = settings->simulation.step / old->settings->simulation.step;
    const FpMode mode = cenn_fpmode_enter();
    for (size_t m = 0; m < settings->system.layer_count; m++) {
        const cenn_plane scratch = grid_in(&settings->layers, settings->state.rows, m);
        const double known = (double)old->settings->system.layers[m].history;
        for (ptrdiff_t back = 1; back <= settings->system.layers[m].history; back++) {
            const ptrdiff_t then = old->clock - (ptrdiff_t)fmin(round((double)back * pace), known);
            cenn_strips_unpack(&old->strips, (Range){0, old->strips.shape.rows},
                               region_plane(old, STATE, slot_after(old, m, then), 0), &scratch);
            load_slot(region, &scratch, slot_after(region, m, -back));
        }
    }
    cenn_fpmode_restore(mode);
    region->stepped = true;
}
