/* The two ways in which a .tem file gives terms beyond a matrix of numbers. */
#ifndef CENN_SOLVERS_TEMPLATES_TERM_SYNTAX_H
#define CENN_SOLVERS_TEMPLATES_TERM_SYNTAX_H

#include "solvers/templates/words.h"

/* Reads a layer's number, which files count from 1, and returns it counted from 0. */
size_t cenn_take_layer(Words *words);

double cenn_take_delay(Words *words);

/*
 * Reads a size such as 3x5, and `count` grids of it. The caller frees the data, which may be NULL.
 */
cenn_plane cenn_take_grids(Words *words, const char *name, size_t count);

/* Reads a term in cenn's own syntax, after the word `term`. */
void cenn_read_term(Words *words, size_t layer);

/* Reads Candy's K×K numbers and letters, and then the letters' functions. `base` has the signal. */
void cenn_read_lettered_matrix(Words *words, cenn_term base, size_t k);

/* Reads a term in Candy's syntax, after the word `nonlin_d`. */
void cenn_read_d_matrix(Words *words, cenn_term base, size_t k);

#endif
