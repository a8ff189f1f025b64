/*
 * A cenn_template holds a network's weights and all that is needed to run it: the initial state,
 * the boundary and the time. It is built in, read from text, or assembled term by term.
 * docs/templates.md describes the text formats, which do not depend on the locale.
 *
 * A call that makes a template sets *t to NULL if it fails. After CENN_ERROR_TEMPLATE, the report
 * says what is wrong with the template. `report` may always be NULL.
 */
#ifndef CENN_TEMPLATE_H
#define CENN_TEMPLATE_H

#include "dynamics.h"

/* A template's text may have 1 MiB plus 32 bytes for each number in its maps, up to this total. */
#define CENN_MAX_TEMPLATE_BYTES ((size_t)513 << 20)

typedef struct cenn_template cenn_template;

/* Says why a call failed. After CENN_OK the message is the first warning, or else empty. */
typedef struct cenn_template_report {
    size_t line; /* counted from 1, or 0 if no line is at fault */
    char message[256];
} cenn_template_report;

/* Where a layer's initial state comes from. */
typedef enum cenn_initial {
    CENN_INITIAL_NUMBER,
    CENN_INITIAL_IMAGE,       /* the image that is also the input */
    CENN_INITIAL_SECOND_IMAGE /* a second image, which the caller must supply */
} cenn_initial;

typedef struct cenn_template_layer {
    double bias, tau;
    cenn_initial initial;
    double state; /* for CENN_INITIAL_NUMBER */
} cenn_template_layer;

/* The contents of a template. Planes may be f32 or f64, and are left out if their data is NULL. */
typedef struct cenn_template_spec {
    size_t size;
    const char *name, *description;    /* each is one line, or NULL */
    cenn_plane a, b;                   /* of the first layer; square, and padded to one size */
    const cenn_template_layer *layers; /* NULL means one layer that starts at 0, with τ = 1 */
    size_t layer_count;
    const cenn_term *terms;
    const cenn_product *products; /* NULL, or one for each term */
    size_t term_count;
    cenn_plane tau_map; /* multiplies τ cell by cell; it has a grid for each layer */
    cenn_boundary boundary;
    const cenn_boundary *sides; /* if not NULL, replaces `boundary` to the west and east */
    cenn_method method;
    cenn_output output;
    double time;                    /* 0 means until it settles */
    double step;                    /* 0 means the step of cenn_default_step */
    int needs_bias_map, needs_mask; /* set if a run needs a `bias_map`, or a `frozen` mask */
    int ignores_image; /* set if the text gave no initial state, and no term reads the input */
} cenn_template_spec;

// clang-format off
#define CENN_TEMPLATE_SPEC_INIT \
    {sizeof(cenn_template_spec), NULL, NULL, CENN_NO_PLANE, CENN_NO_PLANE, NULL, 0, NULL, NULL, 0, \
     CENN_NO_PLANE, {CENN_BOUNDARY_FIXED, 0}, NULL, CENN_METHOD_EULER, CENN_OUTPUT_CLAMP, 0, 0, \
     0, 0, 0}
// clang-format on

/* Returns the name of a built-in template, or NULL if `index` is past the last. */
CENN_API const char *cenn_template_builtin(size_t index);

/*
 * Loads a built-in template by its name in any letter case, or else an uncompressed file, or a
 * template of a MatCNN library given as FILE.m:NAME. An unreadable file is CENN_ERROR_ARGUMENT.
 */
CENN_API cenn_status cenn_template_load(const char *name_or_path, cenn_template **t,
                                        cenn_template_report *report);

/*
 * Reads a template from `size` bytes of text, which need no final NUL. If `matcnn_name` is a name,
 * the text is a MatCNN library that has that template. If it is NULL, the text is in cenn's,
 * Candy's or CNNSim's format. "" is like NULL, but a library gives an error that asks for a name.
 */
CENN_API cenn_status cenn_template_parse(const char *text, size_t size, const char *matcnn_name,
                                         cenn_template **t, cenn_template_report *report);

/* The name is valid only during the callback. */
typedef void cenn_template_found(void *user, const char *name);

/* Calls `found` for each template of a MatCNN library, in the order of the text. */
CENN_API cenn_status cenn_template_list(const char *text, size_t size, cenn_template_found *found,
                                        void *user, cenn_template_report *report);

/*
 * Creates a template from a copy of all that the spec points to. To vary a template, get its spec,
 * change that, and create another.
 */
CENN_API cenn_status cenn_template_create(const cenn_template_spec *spec, cenn_template **t,
                                          cenn_template_report *report);

/* Adds a copy of a term, and of its product unless that is NULL. A failure adds nothing. */
CENN_API cenn_status cenn_template_add_term(cenn_template *t, const cenn_term *term,
                                            const cenn_product *product,
                                            cenn_template_report *report);

/* Frees a template. NULL is ignored. */
CENN_API void cenn_template_destroy(cenn_template *t);

/*
 * Fills `spec`, which must have been initialised with its _INIT macro, with pointers into the
 * template. A, B, the layers and the products are always present, and all planes are dense f64.
 */
CENN_API cenn_status cenn_template_get_spec(const cenn_template *t, cenn_template_spec *spec);

/*
 * Writes the template as text that cenn_template_parse reads back exactly. Like snprintf, it
 * truncates to `capacity` bytes including the NUL, and returns the full length. `text` may be NULL.
 */
CENN_API size_t cenn_template_print(const cenn_template *t, char *text, size_t capacity);

/*
 * Sets a simulation's network, method, time and step from the template, for cells of `type`. The
 * simulation must have been initialised with its _INIT macro, and keeps its other fields, such as
 * `threads`. It points into the template, which must outlive cenn_simulate or cenn_simulator_open.
 */
CENN_API cenn_status cenn_template_simulation(const cenn_template *t, cenn_type type,
                                              cenn_simulation *simulation);

/*
 * Writes the template's initial state. `state` holds a grid of the image's size and type for each
 * layer, one above the other. `second` may be NULL unless a layer starts from a second image.
 */
CENN_API cenn_status cenn_template_initial_state(const cenn_template *t, const cenn_plane *image,
                                                 const cenn_plane *second, const cenn_plane *state);

#endif
