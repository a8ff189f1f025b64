#include "tools/formats/setting.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/formats/error.h"

int parse_choice(const char *option, const char *text, const char *const names[])
{
    char list[512] = "";
    for (int n = 0; names[n]; n++) {
        if (strcasecmp(text, names[n]) == 0)
            return n;
        const size_t used = strlen(list);
        (void)snprintf(list + used, sizeof list - used, "%s%s",
                       n == 0         ? ""
                       : names[n + 1] ? ", "
                                      : " or ",
                       names[n]);
    }
    fail_usage("--%s takes %s, not '%s'", option, list, text);
}

void parse_sizes(const char *option, const char *text, size_t count, const size_t limits[],
                 size_t sizes[])
{
    const char *next = text;
    for (size_t s = 0; s < count; s++) {
        char *end;
        sizes[s] = strtoul(next, &end, 10);
        if (tolower((unsigned char)*end) != (s + 1 < count ? 'x' : '\0'))
            fail_usage("--%s takes %zu numbers joined by x, not '%s'", option, count, text);
        if (sizes[s] < 1 || sizes[s] > limits[s])
            fail_usage("--%s: number %zu of '%s' must be from 1 to %zu", option, s + 1, text,
                       limits[s]);
        next = end + 1;
    }
}
