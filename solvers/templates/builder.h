/*
 * The contents of a template, and the builder that assembles one. A builder keeps its first
 * failure, and adds nothing after it. A parser therefore only has to check the status where it
 * would otherwise loop or crash.
 */
#ifndef CENN_SOLVERS_TEMPLATES_BUILDER_H
#define CENN_SOLVERS_TEMPLATES_BUILDER_H

#include <cenn/kernels.h>
#include <cenn/template.h>
#include <stdbool.h>

/* In gcc, plain `printf` can mean Microsoft's formats, which lack %zu. clang lacks `gnu_printf`. */
#ifdef __clang__
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#else
#define PRINTF_LIKE(text, first) __attribute__((format(gnu_printf, text, first)))
#endif

enum {
    MAX_TAPS = CENN_MAX_K * CENN_MAX_K,
    USUAL_K = 3, /* the size of a template that has neither A nor B */
    CELL_TYPES = 2
};

/* The planes that a simulation needs in the type of its cells. */
typedef struct {
    cenn_plane a, b, tau_map;
    cenn_term terms[CENN_MAX_TERMS];
} TypedPlanes;

struct cenn_template {
    cenn_template_spec spec; /* its pointers lead to the fields below */
    size_t k;                /* 0 until there are taps */
    double a[MAX_TAPS], b[MAX_TAPS];
    cenn_template_layer layers[CENN_MAX_SYSTEM_LAYERS];
    cenn_cell cell_models[CENN_MAX_SYSTEM_LAYERS]; /* the layers as a simulation takes them */
    cenn_product products[CENN_MAX_TERMS];
    bool has_products;
    cenn_boundary sides;
    TypedPlanes typed[CELL_TYPES];
    struct OwnedBlock *blocks; /* a list of all the other memory that it owns */
};

typedef struct {
    cenn_template *template;
    cenn_status status;
    cenn_template_report report;
} Builder;

/* Starts a template of one layer with no terms. `result` is for cenn_builder_finish to fill. */
bool cenn_builder_begin(Builder *builder, cenn_template **result);

/* Derives what a simulation needs from the taps, the layers and the τ map, once those are final. */
void cenn_builder_seal(Builder *builder);

/*
 * Copies out the report. Unless `result` is NULL, it also hands over the template or destroys it.
 */
cenn_status cenn_builder_finish(Builder *builder, cenn_template **result,
                                cenn_template_report *report);

/* Records a failure, unless there has been one already. With CENN_OK, the message is a warning. */
PRINTF_LIKE(4, 5)
void cenn_builder_report(Builder *builder, cenn_status status, size_t line, const char *format,
                         ...);

#define REFUSE(builder, line, ...) \
    cenn_builder_report(builder, CENN_ERROR_TEMPLATE, line, __VA_ARGS__)

static inline void fail_with(Builder *builder, cenn_status status)
{
    cenn_builder_report(builder, status, 0, "%s", cenn_status_message(status));
}

/* Returns zeroed memory for the caller to free, or NULL after a failure, be it now or earlier. */
void *cenn_builder_scratch(Builder *builder, size_t bytes);

/*
 * These make copies that last as long as the template. Without data or after a failure, they don't.
 */
void *cenn_builder_keep(Builder *builder, const void *data, size_t bytes);
cenn_plane cenn_builder_keep_plane(Builder *builder, const cenn_plane *plane, cenn_type type);

/* Returns the middle K×K of the first layer's A or B. Both grow if they are smaller. */
cenn_plane cenn_builder_taps(Builder *builder, cenn_signal signal, size_t k);

/* Adds a K×K square of weights to A or B. */
void cenn_builder_add_taps(Builder *builder, cenn_signal signal, const double *taps, size_t k);

/* Checks the term's size, and copies it. `product` may be NULL. */
void cenn_builder_add_term(Builder *builder, const cenn_term *term, const cenn_product *product,
                           size_t line);

/* Makes a function from `count` numbers, which are its points: p q p q ... */
cenn_function cenn_builder_function(Builder *builder, cenn_function_kind kind,
                                    const double *numbers, size_t count, size_t line);

/* Makes a function from numbers in the form of Candy and MatCNN: kind count p q p q ... */
cenn_function cenn_builder_coded_function(Builder *builder, const double *numbers, size_t count,
                                          size_t line);

#endif
