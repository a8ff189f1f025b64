/* A template with all that it takes to run it: built in, or from a file. */
#ifndef CENN_TOOLS_FORMATS_TEMPLATE_TEMPLATE_H
#define CENN_TOOLS_FORMATS_TEMPLATE_TEMPLATE_H

#include <cenn/dynamics.h>
#include <cenn/kernels.h>
#include <jansson.h>
#include <stdbool.h>

typedef enum {
    START_AT_VALUE,
    START_AT_IMAGE,       /* the image that is also the input */
    START_AT_SECOND_IMAGE /* which the user must give */
} Start;

typedef struct {
    double z, tau; /* a τ of 0 stands for 1 */
    Start start;
    double start_value;
} TemplateLayer;

/* One linear layer needs no more than the fields up to `time`, and zeros in the rest. */
typedef struct {
    const char *name, *result;
    size_t k;
    double a[CENN_MAX_K * CENN_MAX_K], b[CENN_MAX_K * CENN_MAX_K], z; /* K×K, by rows */
    Start start;
    double start_value;
    cenn_boundary boundary;
    double time; /* 0: until it settles */
    double step; /* 0: cenn_default_step's */
    double tau;
    size_t later_count, term_count;
    TemplateLayer later[CENN_MAX_SYSTEM_LAYERS - 1]; /* the fields above are the first layer's */
    const cenn_term *terms; /* with weights and maps in f64, and without gaps */
    cenn_method method;
    cenn_output output;
    bool has_sides; /* and `boundary` is then above and below */
    cenn_boundary sides;
    bool needs_bias_map, needs_mask;
    bool start_unknown; /* the file does not say, and no term has use for the image */
    void *memory;       /* what template_free releases */
} Template;

/* The first of a term's maps, which has no data if there are none. */
static inline cenn_plane map_of(const cenn_term *term)
{
    cenn_plane map = term->maps;
    const size_t count = term->weights.rows * term->weights.cols;
    map.rows /= count ? count : 1;
    return map;
}

static inline size_t template_layers(const Template *t)
{
    return 1 + t->later_count;
}

static inline TemplateLayer template_layer(const Template *t, size_t m)
{
    TemplateLayer layer =
        m ? t->later[m - 1] : (TemplateLayer){t->z, t->tau, t->start, t->start_value};
    layer.tau = layer.tau == 0 ? 1 : layer.tau;
    return layer;
}

static inline void template_set_layer(Template *t, size_t m, TemplateLayer layer)
{
    if (m > 0) {
        t->later[m - 1] = layer;
        return;
    }
    t->z = layer.z;
    t->tau = layer.tau;
    t->start = layer.start;
    t->start_value = layer.start_value;
}

/* NULL past the last. */
const Template *builtin_template(size_t index);

/* The built-in template of that name in any letter case, or else the file, or FILE.m:NAME. */
Template template_find(const char *name_or_path);

Template template_read(const char *path);

/* The path is the first `path_length` bytes; a colon and the template's name follow. */
Template template_read_matcnn(const char *path_and_name, size_t path_length);

/* For what those three return. */
void template_free(const Template *template);

/* In the order of their enumerations, and ended by NULL. "" stands for none. */
extern const char *const signal_names[], *const function_names[], *const method_names[],
                                                                      *const output_names[];

/* What `cenn templates NAME` prints, and template_read reads back exactly. The caller frees it. */
char *template_text(const Template *template);

/* What `cenn templates NAME --json` prints. */
json_t *template_json(const Template *template);

/* A number, or one of the names that zero-flux and periodic boundaries go by. */
bool parse_boundary(const char *text, cenn_boundary *boundary);

#endif
