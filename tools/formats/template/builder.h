/* What the readers share in putting a template together. `at` is where they are, for messages. */
#ifndef CENN_TOOLS_FORMATS_TEMPLATE_BUILDER_H
#define CENN_TOOLS_FORMATS_TEMPLATE_BUILDER_H

#include "tools/formats/error.h"
#include "tools/formats/template/template.h"

enum {
    MAX_TAPS = CENN_MAX_K * CENN_MAX_K,
    MAX_TEMPLATE_BYTES = 1 << 20
};

typedef struct {
    const char *path;
    size_t line;
} Place;

#define FAIL_AT(at, format, ...) fail("%s:%zu: " format, (at).path, (at).line, __VA_ARGS__)

/* Until unguard(template), a failed attempt frees it. */
void template_guard(Template *template);

/* Zeroed, and freed with the template. */
void *template_allocate(Template *template, size_t bytes);

/* Checks its size, and copies its weights and its points. */
void template_add_term(Template *template, cenn_term term, Place at);

/* Adds a square of weights to the first layer's A or B, which grow to hold it. */
void template_add_taps(Template *template, cenn_signal signal, const double *taps, size_t k);

/* From `count` numbers p q p q ... */
cenn_function function_of(cenn_function_kind kind, const double *numbers, size_t count, Place at);

/* From the numbers of Candy and MatCNN: kind count p q p q ... */
cenn_function coded_function(const double *numbers, size_t count, Place at);

#endif
