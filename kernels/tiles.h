/*
 * How the template kernels cut a grid into tiles. For the backward layer this is part of the order
 * of sums, so every variant follows it, and changing it changes results. A grid has one of two
 * kinds:
 *
 *     panels, for long rows     flat tiles, for short rows
 *     ┌──────┬──────┬─────┐     ┌───┐
 *     │  0   │  1   │  2  │     │ 0 │     a flat tile's rows are laid end to end
 *     ├──────┼──────┼─────┤     ├───┤     and treated as one long row,
 *     │  3   │  4   │  5  │     │ 1 │     so that no lane is idle
 *     └──────┴──────┴─────┘     └───┘
 *
 * Within a tile, column j adds into lane j mod n of a sum, where n numbers fill 64 bytes. Columns
 * go from west to east, each from north to south. After every TILES_PER_FOLD tiles, the lanes are
 * folded as in table.h and added to the total.
 */
#ifndef CENN_KERNELS_TILES_H
#define CENN_KERNELS_TILES_H

#include "kernels/cells.h"

enum {
    FLAT_TILE_CELLS = 4096 / sizeof(real),
    FLAT_MAX_COLS = SUM_LANES * 11 / 8,
    PANEL_COLS = 1024 / sizeof(real),
    PANEL_ROWS = 8,  /* for the widest panels; narrower ones have 2 or 4 times as many */
    SHORT_REACH = 3, /* the tallest panels need a template that reaches no further */
    TILES_PER_FOLD = 4
};

typedef struct {
    ptrdiff_t top, left, rows, cols;
} GridTile;

/*
 * Whether the rows are so short that a panel would leave about a third of the lanes idle. A tiny
 * grid between fixed sides still uses a panel, since laying it flat would cost more than it saves.
 */
static inline bool is_flat(const cenn_plane *grid, cenn_boundary sides)
{
    const ptrdiff_t cols = cols_of(grid);
    if (cols < SUM_LANES)
        return rows_of(grid) > 2 * (ptrdiff_t)PANEL_ROWS || sides.kind != CENN_BOUNDARY_FIXED;
    return SUM_LANES < cols && cols <= FLAT_MAX_COLS;
}

static inline ptrdiff_t flat_tile_rows(const cenn_plane *grid)
{
    return rows_of(grid) * cols_of(grid) <= FLAT_TILE_CELLS ? rows_of(grid)
                                                            : FLAT_TILE_CELLS / cols_of(grid);
}

/* The usual width of a grid's panels. It makes them nearly equal; panel_at adjusts the last two. */
static inline ptrdiff_t panel_cols(ptrdiff_t cols)
{
    return cols <= PANEL_COLS ? cols
                              : round_up(divide_up(cols, divide_up(cols, PANEL_COLS)), SUM_LANES);
}

/* The width of the panel at column `left`. It shrinks if the next one would be under SUM_LANES. */
static inline ptrdiff_t panel_at(ptrdiff_t left, ptrdiff_t most, ptrdiff_t cols)
{
    const ptrdiff_t rest = cols - left;
    return rest <= most ? rest : rest < most + SUM_LANES ? most - SUM_LANES : most;
}

typedef struct {
    GridTile tile;
    ptrdiff_t number; /* of the tile */
    ptrdiff_t rows, cols, most_rows, most_cols;
    bool flat;
    bool lone_ends; /* the first and the last row are tiles of their own */
} Tiling;

/*
 * Starts a tiling, for next_tile. Under a zero-flux boundary the first and the last row need sums
 * of δ's rows, and so become tiles of their own.
 */
static inline Tiling before_first_tile(const cenn_plane *grid, Boundaries boundaries,
                                       ptrdiff_t reach)
{
    const bool flat = is_flat(grid, boundaries.sides);
    const ptrdiff_t cols = cols_of(grid), width = panel_cols(cols);
    const ptrdiff_t panel_rows = PANEL_ROWS << ((width <= PANEL_COLS / 2) +
                                                (width <= PANEL_COLS / 4 && reach <= SHORT_REACH));
    return (Tiling){{0, cols, 0, 0},
                    -1,
                    rows_of(grid),
                    cols,
                    flat ? flat_tile_rows(grid) : panel_rows,
                    width,
                    flat,
                    boundaries.ends.kind == CENN_BOUNDARY_ZERO_FLUX && reach > 0};
}

static inline bool next_tile(Tiling *t)
{
    GridTile *tile = &t->tile;
    tile->left += tile->cols;
    if (tile->left == t->cols) {
        tile->left = 0;
        tile->top += tile->rows;
        const ptrdiff_t rest = t->rows - tile->top - t->lone_ends;
        tile->rows =
            t->lone_ends && (tile->top == 0 || rest == 0) ? 1 : min_index(t->most_rows, rest);
    }
    tile->cols = panel_at(tile->left, t->most_cols, t->cols);
    t->number++;
    return tile->top < t->rows;
}

/* Whether the lanes are folded after this tile. */
static inline bool ends_fold(const Tiling *t)
{
    return t->number % TILES_PER_FOLD == TILES_PER_FOLD - 1 ||
           (t->tile.top + t->tile.rows == t->rows && t->tile.left + t->tile.cols == t->cols);
}

#endif
