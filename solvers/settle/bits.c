#include "solvers/settle/bits.h"

#include <stdlib.h>
#include <string.h>

enum {
    PLANE_COUNT = 5,
    MAX_REACH = CENN_MAX_K / 2,
    LINE_WORDS = 8
};

/* The words on either side of a plane that a tap of any reach may read. */
static size_t margin_of(const BitPlanes *planes)
{
    return (size_t)round_up(MAX_REACH * planes->pitch + 2, LINE_WORDS);
}

bool cenn_create_bit_planes(BitPlanes *planes, size_t rows, size_t cols)
{
    const size_t pitch = (cols + 63) / 64 + 1,
                 words = (size_t)round_up((ptrdiff_t)(rows * pitch), RULE_BLOCK);
    *planes = (BitPlanes){(ptrdiff_t)rows, (ptrdiff_t)cols, (ptrdiff_t)pitch, (ptrdiff_t)words,
                          .queue_size = RULE_BLOCK};
    if (words > INT32_MAX)
        return false;
    while (planes->queue_size <= words)
        planes->queue_size *= 2;
    const size_t margin = margin_of(planes), each = words + 2 * margin;
    uint64_t *next = planes->memory = malloc((PLANE_COUNT * each + LINE_WORDS) * sizeof *next +
                                             planes->queue_size * sizeof *planes->queue);
    if (!next)
        return false;
    next += (0 - (uintptr_t)next) / sizeof *next % LINE_WORDS;
    uint64_t **const starts[PLANE_COUNT] = {&planes->input, &planes->state, &planes->next,
                                            &planes->open, &planes->pending};
    for (int p = 0; p < PLANE_COUNT; p++, next += each) {
        *starts[p] = next + margin;
        memset(next, 0, margin * sizeof *next);
        memset(next + margin + rows * pitch, 0, (each - margin - rows * pitch) * sizeof *next);
    }
    planes->queue = (uint32_t *)next;
    return true;
}

static void write_end_row(const BitPlanes *planes, uint64_t *bits, cenn_boundary ends, ptrdiff_t i)
{
    const size_t bytes = (size_t)(planes->pitch - 1) * sizeof *bits;
    const ptrdiff_t source = index_showing(ends.kind, i, planes->rows);
    if (source < 0)
        memset(bits + i * planes->pitch, ends.value > 0 ? 0xff : 0, bytes);
    else
        memcpy(bits + i * planes->pitch, bits + source * planes->pitch, bytes);
}

/* Bit t of the result is the row's cell in columns[t]. */
static uint64_t gather_bits(const uint64_t *row, const size_t *columns, ptrdiff_t count)
{
    uint64_t bits = 0;
    for (ptrdiff_t t = 0; t < count; t++)
        bits |= (row[columns[t] / 64] >> columns[t] % 64 & 1) << t;
    return bits;
}

void cenn_surround_bits(const BitPlanes *planes, uint64_t *bits, Boundaries boundaries,
                        ptrdiff_t reach)
{
    const cenn_boundary sides = boundaries.sides;
    const ptrdiff_t rows = planes->rows, pitch = planes->pitch, last = pitch - 2;
    const ptrdiff_t used = planes->cols - 64 * last; /* the bits in use in a row's last word */
    size_t west_columns[MAX_REACH] = {0}, east_columns[MAX_REACH] = {0};
    for (ptrdiff_t t = 0; t < reach; t++) {
        write_end_row(planes, bits, boundaries.ends, -1 - t);
        write_end_row(planes, bits, boundaries.ends, rows + t);
        west_columns[t] = (size_t)index_showing(sides.kind, t - reach, planes->cols);
        east_columns[t] = (size_t)index_showing(sides.kind, planes->cols + t, planes->cols);
    }
    uint64_t west = sides.value > 0 ? ((uint64_t)1 << reach) - 1 : 0, east = west;
    /* The previous row's east border, which shares a word with this row's west. */
    uint64_t spilled = 0;
    for (ptrdiff_t i = -reach; i < rows + reach; i++) {
        uint64_t *row = bits + i * pitch;
        if (sides.kind != CENN_BOUNDARY_FIXED) {
            west = gather_bits(row, west_columns, reach);
            east = gather_bits(row, east_columns, reach);
        }
        row[-1] = spilled | west << 1 << (63 - reach);
        row[last] = (row[last] & UINT64_MAX >> (64 - used)) | east << 1 << (used - 1);
        spilled = east >> (64 - used);
    }
    bits[(rows + reach) * pitch - 1] = spilled;
}

void cenn_trim_bits(const BitPlanes *planes, uint64_t *bits)
{
    const ptrdiff_t end = planes->rows * planes->pitch;
    const size_t margin = margin_of(planes);
    cenn_surround_bits(planes, bits, (Boundaries){{0}, {0}}, 0);
    memset(bits - margin, 0, margin * sizeof *bits);
    memset(bits + end, 0, ((size_t)(planes->words - end) + margin) * sizeof *bits);
}
