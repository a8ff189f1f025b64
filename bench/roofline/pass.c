/* This file is compiled once for each PASS_BYTES, with the flags that such vectors need. */
#include "bench/roofline/pass.h"

#include <stdint.h>

#include "kernels/isa/inline.h"

#define NAME_FOR(bytes) passes_##bytes
#define PASSES(bytes) NAME_FOR(bytes)

typedef float Vector __attribute__((vector_size(PASS_BYTES), may_alias));

enum {
    LINE = 64,
    STEP = 2 * LINE,
    AHEAD = 2048 /* bytes, enough to cover the latency of memory */
};

INLINE void store(PassMethod method, Vector *target, Vector value)
{
#if defined(__x86_64__) && PASS_BYTES > 16
    if (method == PASS_STREAMING) {
        __asm__ volatile("vmovntps %1, %0" : "=m"(*target) : "v"(value));
        return;
    }
#elif defined(__x86_64__)
    if (method == PASS_STREAMING) {
        __asm__ volatile("movntps %1, %0" : "=m"(*target) : "x"(value));
        return;
    }
#endif
    (void)method; /* Arm's cores bypass the cache by themselves once they see whole lines written */
    *(volatile Vector *)target = value;
}

INLINE void prefetch(const char *line)
{
    __builtin_prefetch((const void *)((uintptr_t)line + AHEAD), 0, 2);
}

/* The loads are volatile, so that they stay although most of their values are not used. */
INLINE void move_line(PassMethod method, int reads, bool writes, const Traffic *t, size_t at)
{
    UNROLL
    for (int r = 0; r < reads && method != PASS_PLAIN; r++)
        prefetch(t->reads[r] + at);
    if (writes && method == PASS_PREFETCHING)
        prefetch(t->written + at);
    UNROLL
    for (size_t byte = 0; byte < LINE; byte += PASS_BYTES) {
        Vector value = {1};
        UNROLL
        for (int r = 0; r < reads; r++)
            value = *(const volatile Vector *)(t->reads[r] + at + byte);
        if (writes)
            store(method, (Vector *)(t->written + at + byte), value);
    }
}

/* It leaves out the last few bytes, which only makes the bound safer. */
INLINE void move(PassMethod method, int reads, bool writes, Traffic traffic, size_t calls)
{
    while (calls--) {
        for (size_t at = 0; at + STEP <= traffic.bytes; at += STEP) {
            move_line(method, reads, writes, &traffic, at);
            move_line(method, reads, writes, &traffic, at + LINE);
        }
        __asm__ volatile("" ::: "memory");
    }
}

/* Each count of arrays has a loop of its own, or the loop itself would be the limit in the L1. */
INLINE void run_pass(PassMethod method, const Traffic *traffic, size_t calls)
{
    UNROLL
    for (int reads = 0; reads <= MAX_READS; reads++) {
        if (reads == traffic->read_count && traffic->written)
            move(method, reads, true, *traffic, calls);
        else if (reads == traffic->read_count)
            move(method, reads, false, *traffic, calls);
    }
}

static void plain(void *traffic, size_t calls)
{
    run_pass(PASS_PLAIN, traffic, calls);
}

static void prefetching(void *traffic, size_t calls)
{
    run_pass(PASS_PREFETCHING, traffic, calls);
}

static void streaming(void *traffic, size_t calls)
{
    run_pass(PASS_STREAMING, traffic, calls);
}

Calls *const PASSES(PASS_BYTES)[PASS_METHODS] = {plain, prefetching, streaming};
