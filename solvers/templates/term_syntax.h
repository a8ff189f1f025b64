/* The two ways in which a .tem file gives terms beyond a matrix of numbers. */
#ifndef CENN_SOLVERS_TEMPLATES_TERM_SYNTAX_H
#define CENN_SOLVERS_TEMPLATES_TERM_SYNTAX_H

#include "solvers/templates/words.h"

/* A layer's number, which files count from 1. */
size_t cenn_take_layer(Words *words);

double cenn_take_delay(Words *words);

/* A size as in 3x5, and `count` grids of it. The caller frees the data, which may be NULL. */
cenn_plane cenn_take_grids(Words *words, const char *name, size_t count);

/* cenn's own, after the word `term`. */
void cenn_read_term(Words *words, size_t layer);

/* Candy's K×K numbers and letters, and then the letters' functions. `base` has the signal. */
void cenn_read_lettered_matrix(Words *words, cenn_term base, size_t k);

/* Candy's, after the word `nonlin_d`. */
void cenn_read_d_matrix(Words *words, cenn_term base, size_t k);

#endif
