/* A template's terms beside A and B, as a struct array. Layers are counted from 1 there. */
#ifndef CENN_OCTAVE_TERMS_H
#define CENN_OCTAVE_TERMS_H

#include "arguments.h"

/* Sets the spec's terms and products. */
void take_terms(Argument terms, cenn_template_spec *spec);

mxArray *make_terms(const cenn_template_spec *spec);

#endif
