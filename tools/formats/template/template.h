/* A template with all that it takes to run it: built in, or from a file. */
#ifndef CENN_TOOLS_FORMATS_TEMPLATE_TEMPLATE_H
#define CENN_TOOLS_FORMATS_TEMPLATE_TEMPLATE_H

#include <cenn/kernels.h>
#include <jansson.h>
#include <stdbool.h>

typedef enum {
    START_AT_VALUE,
    START_AT_IMAGE,       /* the image that is also the input */
    START_AT_SECOND_IMAGE /* which the user must give */
} Start;

typedef struct {
    const char *name, *result;
    size_t k;
    double a[CENN_MAX_K * CENN_MAX_K], b[CENN_MAX_K * CENN_MAX_K], z; /* K×K, by rows */
    Start start;
    double start_value;
    cenn_boundary boundary;
    double time; /* 0: until it settles */
} Template;

/* NULL past the last. */
const Template *builtin_template(size_t index);

/* The built-in template of that name in any letter case, or else the file. */
Template template_find(const char *name_or_path);

Template template_read(const char *path);

/* What `cenn templates NAME` prints, and template_read reads back exactly. The caller frees it. */
char *template_text(const Template *template);

/* What `cenn templates NAME --json` prints. */
json_t *template_json(const Template *template);

/* A number, or one of the names that zero-flux and periodic boundaries go by. */
bool parse_boundary(const char *text, cenn_boundary *boundary);

#endif
