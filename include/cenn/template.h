/*
 * A template with all that it takes to run it: weights, initial state, boundary and time. It is
 * built in, read from text, or put together term by term. docs/templates.md has the formats, in
 * which the host's locale plays no part.
 *
 * A call that makes a template sets *t to NULL if it fails. CENN_ERROR_TEMPLATE means that the
 * report says what is wrong with the template. `report` may always be NULL.
 */
#ifndef CENN_TEMPLATE_H
#define CENN_TEMPLATE_H

#include "dynamics.h"

/* A text may have 1 MiB, and 32 bytes more for each number of its maps, up to this in all. */
#define CENN_MAX_TEMPLATE_BYTES ((size_t)513 << 20)

typedef struct cenn_template cenn_template;

/* Why a call failed. After CENN_OK the message is empty, or else it is the first warning. */
typedef struct cenn_template_report {
    size_t line; /* counted from 1, or 0 if no line is at fault */
    char message[256];
} cenn_template_report;

typedef enum cenn_initial {
    CENN_INITIAL_NUMBER,
    CENN_INITIAL_IMAGE,       /* the image that is also the input */
    CENN_INITIAL_SECOND_IMAGE /* which the user must give */
} cenn_initial;

typedef struct cenn_template_layer {
    double bias, tau;
    cenn_initial initial;
    double state; /* for CENN_INITIAL_NUMBER */
} cenn_template_layer;

/* What a template holds. Planes may be of either type, and are absent if their data is NULL. */
typedef struct cenn_template_spec {
    size_t size;
    const char *name, *description;    /* NULL or one line each */
    cenn_plane a, b;                   /* the first layer's; square, and padded to one size */
    const cenn_template_layer *layers; /* NULL is one layer that starts at 0, with τ = 1 */
    size_t layer_count;
    const cenn_term *terms;
    const cenn_product *products; /* NULL, or one for each term */
    size_t term_count;
    cenn_plane tau_map; /* multiplies τ cell by cell; it has a grid for each layer */
    cenn_boundary boundary;
    const cenn_boundary *sides; /* NULL, or west and east in place of `boundary` */
    cenn_method method;
    cenn_output output;
    double time;                    /* 0: until it settles */
    double step;                    /* 0: cenn_default_step's */
    int needs_bias_map, needs_mask; /* a run should be given a `bias_map`, or `frozen` */
    int ignores_image; /* its text gave no initial state, and no term has use for the image */
} cenn_template_spec;

// clang-format off
#define CENN_TEMPLATE_SPEC_INIT \
    {sizeof(cenn_template_spec), NULL, NULL, CENN_NO_PLANE, CENN_NO_PLANE, NULL, 0, NULL, NULL, 0, \
     CENN_NO_PLANE, {CENN_BOUNDARY_FIXED, 0}, NULL, CENN_METHOD_EULER, CENN_OUTPUT_CLAMP, 0, 0, \
     0, 0, 0}
// clang-format on

/* The name of a built-in template, or NULL past the last. */
CENN_API const char *cenn_template_builtin(size_t index);

/*
 * The built-in template of that name in any letter case, or else a plain file, or MatCNN's
 * FILE.m:NAME. A file that cannot be read is CENN_ERROR_ARGUMENT.
 */
CENN_API cenn_status cenn_template_load(const char *name_or_path, cenn_template **t,
                                        cenn_template_report *report);

/*
 * From `size` bytes of text, which need no final NUL. With a `matcnn_name` they are a MatCNN
 * library that has that template. With NULL they are in cenn's, Candy's or CNNSim's format.
 * With "" they are read in those formats too, but a library is an error that asks for a name.
 */
CENN_API cenn_status cenn_template_parse(const char *text, size_t size, const char *matcnn_name,
                                         cenn_template **t, cenn_template_report *report);

/* The name lasts only for the call. */
typedef void cenn_template_found(void *user, const char *name);

/* Calls `found` for each template of a MatCNN library, in the order of the text. */
CENN_API cenn_status cenn_template_list(const char *text, size_t size, cenn_template_found *found,
                                        void *user, cenn_template_report *report);

/* Copies all that the spec points to. To vary a template, change its spec and create another. */
CENN_API cenn_status cenn_template_create(const cenn_template_spec *spec, cenn_template **t,
                                          cenn_template_report *report);

/* Copies one more term, and its product unless that is NULL. A failure adds nothing. */
CENN_API cenn_status cenn_template_add_term(cenn_template *t, const cenn_term *term,
                                            const cenn_product *product,
                                            cenn_template_report *report);

/* Takes NULL. */
CENN_API void cenn_template_destroy(cenn_template *t);

/*
 * Fills a spec that started from its _INIT macro, and which then points into the template. A, B,
 * the layers and the products are always there, and all planes are f64 without gaps.
 */
CENN_API cenn_status cenn_template_get_spec(const cenn_template *t, cenn_template_spec *spec);

/*
 * Writes the text that cenn_template_parse reads back exactly. As snprintf does, it cuts the text
 * to fit `capacity` bytes with the NUL, and returns the whole length. `text` may be NULL to ask.
 */
CENN_API size_t cenn_template_print(const cenn_template *t, char *text, size_t capacity);

/*
 * Gives a simulation, which started from its _INIT macro, the template's network for cells of that
 * type, and its method, time and step. Its other fields, such as `threads`, stay as they are. It
 * then points into the template, which must outlive cenn_simulate or cenn_simulator_open.
 */
CENN_API cenn_status cenn_template_simulation(const cenn_template *t, cenn_type type,
                                              cenn_simulation *simulation);

/*
 * Fills `state`, which has a grid of the image's size and type for each layer, one above the other.
 * `second` may be NULL unless a layer starts from it.
 */
CENN_API cenn_status cenn_template_initial_state(const cenn_template *t, const cenn_plane *image,
                                                 const cenn_plane *second, const cenn_plane *state);

#endif
