#ifndef CENN_TOOLS_OPTIONS_LIST_H
#define CENN_TOOLS_OPTIONS_LIST_H

#include <jansson.h>

/* An array of the numbers and ranges in an option's text, such as "1-4,8". Exits on a fault. */
json_t *parse_list(const char *option, const char *text, long long low, long long high);

#endif
