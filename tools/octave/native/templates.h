/* Templates, which MATLAB holds as structs. `help cenn.template` describes the fields. */
#ifndef CENN_OCTAVE_TEMPLATES_H
#define CENN_OCTAVE_TEMPLATES_H

#include "arguments.h"

/*
 * Collects a template's fields, from a struct, a built-in name or a path, and overrides them with
 * the name-value `pairs`. `more` names further options that the pairs may set.
 */
Options template_options(const mxArray *source, const mxArray *pairs, const char *const *more);

/* One layer's initial state. The option is a cell array with one for each layer, or one for all. */
Argument layer_state(const Options *options, size_t layer);

/* Returns the end time, which may be 0, or CENN_UNTIL_SETTLED. */
double take_time(const Options *options);

/*
 * Only one cenn_template exists at a time. It lasts until the next is made or until
 * release_template, so an error that cuts a call short cannot leak it. A layer whose state is an
 * array gets CENN_INITIAL_SECOND_IMAGE.
 */
const cenn_template *take_template(const Options *options);
const cenn_template *create_template(const cenn_template_spec *spec);
void release_template(void);

cenn_template_spec spec_of(const cenn_template *t);
mxArray *make_template(const cenn_template *t);

/* These convert the struct array `terms`, whose layers count from 1, to a spec's terms and back. */
void take_terms(Argument terms, cenn_template_spec *spec);
mxArray *make_terms(const cenn_template_spec *spec);

extern const char *const method_names[];

#endif
