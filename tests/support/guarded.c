#include "tests/support/guarded.h"

#include <string.h>

#include "dispatch/api/checks.h"
#include "tests/support/pages.h"
#include "tests/support/test.h"

enum {
    POISON = 0xff /* a NaN in either type */
};

static char *address_of(const cenn_plane *plane, ptrdiff_t i, ptrdiff_t j)
{
    return (char *)plane->data + (i * plane->stride + j) * (ptrdiff_t)cell_bytes(plane->type);
}

double get_cell(const cenn_plane *plane, ptrdiff_t i, ptrdiff_t j)
{
    const void *cell = address_of(plane, i, j);
    return plane->type == CENN_F32 ? *(const float *)cell : *(const double *)cell;
}

void set_cell(const cenn_plane *plane, ptrdiff_t i, ptrdiff_t j, double value)
{
    void *cell = address_of(plane, i, j);
    if (plane->type == CENN_F32)
        *(float *)cell = (float)value;
    else
        *(double *)cell = value;
}

static void fill_rows(const Guarded *guarded, int byte)
{
    const cenn_plane *plane = &guarded->plane;
    for (size_t i = 0; i < plane->rows; i++)
        memset(address_of(plane, (ptrdiff_t)i, 0), byte, plane->cols * cell_bytes(plane->type));
}

/* Mapping costs more than most kernels do, so mappings are kept for reuse, by their pages. */
static char *spare[64][16];
static size_t spare_count[COUNT(spare)];

static char *map_between_guards(size_t pages)
{
    if (pages < COUNT(spare) && spare_count[pages] > 0)
        return spare[pages][--spare_count[pages]];
    char *mapping = map_guarded_pages(pages);
    REQUIRE(mapping, "cannot map %zu pages", pages);
    return mapping;
}

static void unmap(char *mapping, size_t pages)
{
    if (pages < COUNT(spare) && spare_count[pages] < COUNT(*spare))
        spare[pages][spare_count[pages]++] = mapping;
    else
        unmap_pages(mapping, pages);
}

Guarded guarded_create(cenn_plane shape, Placement placement)
{
    const size_t page = page_bytes(), cell = cell_bytes(shape.type);
    const size_t reach = (shape.rows - 1) * stride_length(&shape);
    const size_t span = (reach + shape.cols) * cell;
    const size_t inner = (span + placement.offset * cell + page - 1) / page * page;
    Guarded guarded = {shape, placement, NULL, inner + 2 * page};
    guarded.mapping = map_between_guards(guarded.bytes / page);
    char *first = guarded.mapping + page;
    memset(first, POISON, inner);
    first += placement.at_end ? inner - span - placement.offset * cell : placement.offset * cell;
    guarded.plane.data = first + (shape.stride < 0 ? reach : 0) * cell;
    fill_rows(&guarded, 0);
    return guarded;
}

bool guarded_destroy(Guarded *guarded)
{
    const size_t page = page_bytes();
    const char *first = guarded->mapping + page;
    fill_rows(guarded, POISON);
    const bool intact =
        first[0] == (char)POISON && memcmp(first, first + 1, guarded->bytes - 2 * page - 1) == 0;
    unmap(guarded->mapping, guarded->bytes / page);
    return intact;
}
