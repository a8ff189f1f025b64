/*
 * The inside of a template, and how one is put together. A builder keeps its first failure, and
 * from then on adds nothing, so a reader only has to look where it would otherwise loop or crash.
 */
#ifndef CENN_SOLVERS_TEMPLATES_BUILDER_H
#define CENN_SOLVERS_TEMPLATES_BUILDER_H

#include <cenn/kernels.h>
#include <cenn/template.h>
#include <stdbool.h>

/* To gcc, plain `printf` can mean Microsoft's formats, which lack %zu. clang has only that name. */
#ifdef __clang__
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#else
#define PRINTF_LIKE(text, first) __attribute__((format(gnu_printf, text, first)))
#endif

enum {
    MAX_TAPS = CENN_MAX_K * CENN_MAX_K,
    USUAL_K = 3, /* of a template that has neither A nor B */
    CELL_TYPES = 2
};

/* The planes that a simulation needs in the type of its cells. */
typedef struct {
    cenn_plane a, b, tau_map;
    cenn_term terms[CENN_MAX_TERMS];
} TypedPlanes;

struct cenn_template {
    cenn_template_spec spec; /* points into the rest */
    size_t k;                /* 0 until there are taps */
    double a[MAX_TAPS], b[MAX_TAPS];
    cenn_template_layer layers[CENN_MAX_SYSTEM_LAYERS];
    cenn_cell cells[CENN_MAX_SYSTEM_LAYERS]; /* the layers as a simulation takes them */
    cenn_product products[CENN_MAX_TERMS];
    bool has_products;
    cenn_boundary sides;
    TypedPlanes typed[CELL_TYPES];
    struct Block *blocks; /* all else that it owns */
};

typedef struct {
    cenn_template *template;
    cenn_status status;
    cenn_template_report report;
} Builder;

/* Starts on one layer without terms. `result` is where cenn_builder_finish will put it. */
bool cenn_builder_begin(Builder *builder, cenn_template **result);

/* Derives what a simulation needs from the taps, the layers and the τ map, once those are final. */
void cenn_builder_seal(Builder *builder);

/* Passes on the report. Unless `result` is NULL, it also hands over the template or destroys it. */
cenn_status cenn_builder_finish(Builder *builder, cenn_template **result,
                                cenn_template_report *report);

/* Sets the status unless it has failed before. CENN_OK makes the message a warning. */
PRINTF_LIKE(4, 5)
void cenn_builder_report(Builder *builder, cenn_status status, size_t line, const char *format,
                         ...);

#define REFUSE(builder, line, ...) \
    cenn_builder_report(builder, CENN_ERROR_TEMPLATE, line, __VA_ARGS__)

static inline void fail_with(Builder *builder, cenn_status status)
{
    cenn_builder_report(builder, status, 0, "%s", cenn_status_message(status));
}

/* Zeroed memory for the caller to free. NULL is a failure, now or earlier. */
void *cenn_builder_scratch(Builder *builder, size_t bytes);

/* Copies that last as long as the template. They are absent for no data, or after a failure. */
void *cenn_builder_keep(Builder *builder, const void *data, size_t bytes);
cenn_plane cenn_builder_keep_plane(Builder *builder, const cenn_plane *plane, cenn_type type);

/* The middle K×K of the first layer's A or B, which both grow to hold it. */
cenn_plane cenn_builder_taps(Builder *builder, cenn_signal signal, size_t k);

/* Adds a square of weights to them. */
void cenn_builder_add_taps(Builder *builder, cenn_signal signal, const double *taps, size_t k);

/* Checks the term's size, and copies it. `product` may be NULL. */
void cenn_builder_add_term(Builder *builder, const cenn_term *term, const cenn_product *product,
                           size_t line);

/* From `count` numbers p q p q ... */
cenn_function cenn_builder_function(Builder *builder, cenn_function_kind kind,
                                    const double *numbers, size_t count, size_t line);

/* From the numbers of Candy and MatCNN: kind count p q p q ... */
cenn_function cenn_builder_coded_function(Builder *builder, const double *numbers, size_t count,
                                          size_t line);

#endif
