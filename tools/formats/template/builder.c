#include "tools/formats/template/builder.h"

#include <stdlib.h>
#include <string.h>

typedef struct Block {
    struct Block *next;
    double bytes[];
} Block;

void *template_allocate(Template *template, size_t bytes)
{
    Block *block = allocate(1, sizeof *block + bytes);
    block->next = template->memory;
    template->memory = block;
    return block->bytes;
}

void template_free(const Template *template)
{
    for (Block *block = template->memory, *next; block; block = next) {
        next = block->next;
        free(block);
    }
}

static void release(void *template)
{
    template_free(template);
}

void template_guard(Template *template)
{
    guard(template, release);
}

static double *kept_copy(Template *template, const double *numbers, size_t count)
{
    return memcpy(template_allocate(template, count * sizeof *numbers), numbers,
                  count * sizeof *numbers);
}

void template_add_term(Template *template, cenn_term term, Place at)
{
    const size_t rows = term.weights.rows, cols = term.weights.cols;
    if (rows % 2 == 0 || cols % 2 == 0 || rows > CENN_MAX_K || cols > CENN_MAX_K)
        FAIL_AT(at, "weights have an odd number of rows and columns, at most %d, not %zux%zu",
                CENN_MAX_K, rows, cols);
    if (template->term_count == CENN_MAX_TERMS)
        FAIL_AT(at, "more than the limit of %d terms", CENN_MAX_TERMS);
    if (!template->terms)
        template->terms = template_allocate(template, CENN_MAX_TERMS * sizeof term);
    term.weights.data = kept_copy(template, term.weights.data, rows * cols);
    if (term.f.kind)
        term.f.points = kept_copy(template, term.f.points, 2 * term.f.count);
    ((cenn_term *)template->terms)[template->term_count++] = term;
}

static void add_centred(double *to, size_t size, const double *taps, size_t k)
{
    const size_t margin = (size - k) / 2;
    for (size_t t = 0; t < k * k; t++)
        to[(margin + t / k) * size + margin + t % k] += taps[t];
}

void template_add_taps(Template *template, cenn_signal signal, const double *taps, size_t k)
{
    const size_t size = k > template->k ? k : template->k;
    double a[MAX_TAPS] = {0}, b[MAX_TAPS] = {0};
    add_centred(a, size, template->a, template->k);
    add_centred(b, size, template->b, template->k);
    add_centred(signal == CENN_SIGNAL_INPUT ? b : a, size, taps, k);
    memcpy(template->a, a, sizeof a);
    memcpy(template->b, b, sizeof b);
    template->k = size;
}

cenn_function function_of(cenn_function_kind kind, const double *numbers, size_t count, Place at)
{
    const size_t least = kind == CENN_FUNCTION_LINES ? 2 : 1;
    if (count % 2 || count < 2 * least || count / 2 > CENN_MAX_POINTS)
        FAIL_AT(at, "a function takes from %zu to %d points of two numbers, not %zu numbers", least,
                CENN_MAX_POINTS, count);
    for (size_t n = 2; n < count; n += 2)
        if (numbers[n] <= numbers[n - 2])
            FAIL_AT(at, "a function's points must ascend, but %g follows %g", numbers[n],
                    numbers[n - 2]);
    return (cenn_function){kind, count / 2, numbers};
}

cenn_function coded_function(const double *numbers, size_t count, Place at)
{
    if (count < 2 || (numbers[0] != 0 && numbers[0] != 1))
        FAIL_AT(at, "%s", "a function starts with 0 for steps or 1 for lines, and a count");
    if (2 * numbers[1] != (double)(count - 2))
        FAIL_AT(at, "a function of %g points has %zu numbers for them", numbers[1], count - 2);
    return function_of(numbers[0] == 0 ? CENN_FUNCTION_STEPS : CENN_FUNCTION_LINES, numbers + 2,
                       count - 2, at);
}
