/*
 * An arena owns all the memory of one job, and frees it together. It remembers whether any
 * allocation failed, so a caller can make several and then check once. Start it as all zeros.
 */
#ifndef CENN_SOLVERS_ARENA_H
#define CENN_SOLVERS_ARENA_H

#include "dispatch/runtime/os.h"
#include "solvers/views.h"

typedef struct {
    void **newest; /* each block starts with a pointer to the block before it */
    bool failed;
} Arena;

/*
 * Returns zeroed memory, or NULL. It is aligned for the widest vector and padded to a whole number
 * of them, so no two allocations share a cache line.
 */
static inline void *arena_allocate(Arena *arena, size_t count, size_t size)
{
    const size_t unit = MAX_VECTOR_BYTES, bytes = (count * size / unit + 2) * unit;
    const bool fits = !size || count <= PTRDIFF_MAX / size;
    void **block = fits ? cenn_os_aligned_alloc(unit, bytes) : NULL;
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    memset((void *)block, 0, bytes);
    *block = (void *)arena->newest;
    arena->newest = block;
    return (char *)block + unit;
}

/* Allocates a plane with no gaps. It may be empty. */
static inline cenn_plane arena_plane(Arena *arena, cenn_type type, size_t rows, size_t cols)
{
    return (cenn_plane){arena_allocate(arena, rows, cols * cell_bytes(type)), type, rows, cols,
                        (ptrdiff_t)cols};
}

static inline void arena_release(Arena *arena)
{
    while (arena->newest) {
        void **block = arena->newest;
        arena->newest = (void **)*block;
        cenn_os_aligned_free((void *)block);
    }
}

#endif
