#ifndef CENN_TOOLS_FORMATS_JSON_TEMPLATE_H
#define CENN_TOOLS_FORMATS_JSON_TEMPLATE_H

#include <cenn/template.h>
#include <jansson.h>

/* What `cenn templates NAME --json` prints. NULL if there is no memory. */
json_t *template_json(const cenn_template *template);

#endif
