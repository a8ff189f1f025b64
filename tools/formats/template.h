/* Loads templates for the command and Python, from any kind of file. A failure gives NULL. */
#ifndef CENN_TOOLS_FORMATS_TEMPLATE_H
#define CENN_TOOLS_FORMATS_TEMPLATE_H

#include <cenn/template.h>

#include "tools/formats/messages.h"

/*
 * Loads the built-in template of that name, in any letter case, or else the file, or FILE.m:NAME. A
 * file may be compressed, and "-" is standard input.
 */
cenn_template *template_find(const char *name_or_path, Messages *messages);

/* Reads a file, never a built-in. `matcnn_name` is as for cenn_template_parse. */
cenn_template *template_read(const char *path, const char *matcnn_name, Messages *messages);

/* Calls `found` for each template, if the file is a MatCNN library. */
void template_list(const char *path, cenn_template_found *found, void *user, Messages *messages);

cenn_template *template_create(const cenn_template_spec *spec, Messages *messages);

/* Makes a template from the spec, and then destroys the old one, into which the spec may point. */
cenn_template *template_replace(cenn_template *template, const cenn_template_spec *spec,
                                Messages *messages);

cenn_template_spec template_spec(const cenn_template *template);

/* The template's simulation, with the defaults for everything that a template does not set. */
cenn_simulation template_simulation(const cenn_template *template, cenn_type type,
                                    Messages *messages);

/* What `cenn templates NAME` prints. The caller frees it. */
char *template_text(const cenn_template *template, Messages *messages);

#endif
