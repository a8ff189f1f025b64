/* The value of an option, as it was typed. A wrong one ends the program as bad usage. */
#ifndef CENN_TOOLS_FORMATS_SETTING_H
#define CENN_TOOLS_FORMATS_SETTING_H

#include <cenn/plane.h>
#include <stdbool.h>

/* In the order of their enumerations, and ended by NULL. */
extern const char *const method_names[];
extern const char *const output_names[];

/* The index of `text` among `names`, which NULL ends, in any letter case. */
int parse_choice(const char *option, const char *text, const char *const names[]);

/* `count` numbers joined by x, as in "16x16", each from 1 to its limit. */
void parse_sizes(const char *option, const char *text, size_t count, const size_t limits[],
                 size_t sizes[]);

/* A number, or a name that a template file would take. Returns whether it is one of those. */
bool parse_boundary(const char *text, cenn_boundary *boundary);

#endif
