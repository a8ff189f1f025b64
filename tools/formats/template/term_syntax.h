/* The two ways in which a .tem file gives terms beyond a matrix of numbers. */
#ifndef CENN_TOOLS_FORMATS_TEMPLATE_TERM_SYNTAX_H
#define CENN_TOOLS_FORMATS_TEMPLATE_TERM_SYNTAX_H

#include "tools/formats/template/words.h"

/* A layer's number, which files count from 1. */
size_t take_layer(Words *words, const Template *template);

double take_delay(Words *words);

/* cenn's own, after the word `term`. */
void read_term(Words *words, Template *template, size_t layer);

/* Candy's K×K numbers and letters, and then the letters' functions. `base` has the signal. */
void read_lettered_matrix(Words *words, Template *template, cenn_term base, size_t k);

/* Candy's, after the word `nonlin_d`. */
void read_d_matrix(Words *words, Template *template, cenn_term base, size_t k);

#endif
