/* Shifts a grid to the east, in three common memory layouts. Each line prints 0 1 2 0 4 5. */
#include <cenn/cenn.h>
#include <stdio.h>

enum {
    ROWS = 2,
    COLS = 3
};

static const float west[3][3] = {{0, 0, 0}, {1, 0, 0}, {0, 0, 0}};

static int shift(const float *taps, cenn_plane in, cenn_plane out)
{
    const cenn_plane weights = cenn_plane_f32(taps, 3, 3, 3);
    return cenn_correlate(&weights, (cenn_boundary){CENN_BOUNDARY_FIXED, 0}, &in, &out) != CENN_OK;
}

static void print(const float *cells, int row_step, int col_step)
{
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLS; j++)
            printf("%g ", cells[i * row_step + j * col_step]);
    printf("\n");
}

int main(void)
{
    float out[ROWS * COLS];

    /* With a border of ghost cells, view only the inside. cenn does not touch the border. */
    const float ghosted[ROWS + 2][COLS + 2] = {{9}, {9, 1, 2, 3, 9}, {9, 4, 5, 6, 9}, {9}};
    if (shift(*west, cenn_plane_f32(&ghosted[1][1], ROWS, COLS, COLS + 2),
              cenn_plane_f32(out, ROWS, COLS, COLS)))
        return 1;
    print(out, COLS, 1);

    /* With row pointers, the rows must be evenly spaced, as they are in one allocation. */
    float block[ROWS * COLS] = {1, 2, 3, 4, 5, 6}, *rows[ROWS] = {block, block + COLS};
    if (shift(*west, cenn_plane_f32(rows[0], ROWS, COLS, rows[1] - rows[0]),
              cenn_plane_f32(out, ROWS, COLS, COLS)))
        return 1;
    print(out, COLS, 1);

    /* For column-major arrays, exchange rows and columns, and pass the template as it is. */
    const float by_columns[ROWS * COLS] = {1, 4, 2, 5, 3, 6}, west_by_columns[9] = {0, 1};
    if (shift(west_by_columns, cenn_plane_f32(by_columns, COLS, ROWS, ROWS),
              cenn_plane_f32(out, COLS, ROWS, ROWS)))
        return 1;
    print(out, 1, ROWS);
}
