/* The value of an option, as it was typed. A wrong one ends the program as bad usage. */
#ifndef CENN_TOOLS_FORMATS_SETTING_H
#define CENN_TOOLS_FORMATS_SETTING_H

#include <stddef.h>

/* The index of `text` among `names`, which NULL ends, in any letter case. */
int parse_choice(const char *option, const char *text, const char *const names[]);

/* `count` numbers joined by x, as in "16x16", each from 1 to its limit. */
void parse_sizes(const char *option, const char *text, size_t count, const size_t limits[],
                 size_t sizes[]);

#endif
