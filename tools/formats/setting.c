#include "tools/formats/setting.h"

#include <ctype.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/formats/error.h"
#include "tools/formats/number.h"

const char *const method_names[] = {"euler", "rk4", "discrete", "discrete-sign", "rk45", NULL};
const char *const output_names[] = {"clamp", "full-range", "sign", "tanh", NULL};

/* Or −1. */
static int index_among(const char *text, const char *const names[])
{
    for (int n = 0; names[n]; n++)
        if (strcasecmp(text, names[n]) == 0)
            return n;
    return -1;
}

int parse_choice(const char *option, const char *text, const char *const names[])
{
    const int index = index_among(text, names);
    if (index >= 0)
        return index;
    char list[512] = "";
    for (int n = 0; names[n]; n++) {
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

bool parse_boundary(const char *text, cenn_boundary *boundary)
{
    static const char *const zero_flux[] = {"zero-flux", "zeroflux", "zero_flux", "neumann", NULL};
    static const char *const periodic[] = {"periodic", "torus", "toroidal", NULL};
    double level;
    if (index_among(text, zero_flux) >= 0)
        *boundary = (cenn_boundary){CENN_BOUNDARY_ZERO_FLUX, 0};
    else if (index_among(text, periodic) >= 0)
        *boundary = (cenn_boundary){CENN_BOUNDARY_PERIODIC, 0};
    else if (parse_number(text, &level) && fabs(level) <= FLT_MAX)
        *boundary = (cenn_boundary){CENN_BOUNDARY_FIXED, level};
    else
        return false;
    return true;
}
