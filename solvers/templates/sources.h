/* Where templates come from. */
#ifndef CENN_SOLVERS_TEMPLATES_SOURCES_H
#define CENN_SOLVERS_TEMPLATES_SOURCES_H

#include "solvers/templates/text.h"

/* `index` is below the count that cenn_template_builtin lists. */
cenn_status cenn_create_builtin(size_t index, cenn_template **t, cenn_template_report *report);

/* These fill and seal the template of the lines' builder. */
void cenn_read_keywords(TemplateLines *lines);
void cenn_read_matcnn(TemplateLines *lines, const char *name);

void cenn_list_matcnn(TemplateLines *lines, cenn_template_found *found, void *user);

#endif
