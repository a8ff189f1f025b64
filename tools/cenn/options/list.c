#include "tools/cenn/options/list.h"

#include <ctype.h>
#include <stdlib.h>

#include "tools/formats/error.h"
#include "tools/formats/json/document.h"

enum {
    MAX_LIST = 1000
};

json_t *parse_list(const char *option, const char *text, long long low, long long high)
{
    json_t *values = allocated(json_array());
    for (char *next = (char *)text; next; next = *next ? next + 1 : NULL) {
        const bool numeric = isdigit((unsigned char)*next);
        const long long first = strtoll(next, &next, 10);
        const long long last = *next == '-' ? strtoll(next + 1, &next, 10) : first;
        if (!numeric || (*next && *next != ',') || first < low || last < first || last > high ||
            last - first >= MAX_LIST - (long long)json_array_size(values))
            fail_usage("--%s takes up to %d numbers from %lld to %lld, as in %lld-4,8, not '%s'",
                       option, MAX_LIST, low, high, low > 1 ? low : 1, text);
        for (long long value = first; value <= last; value++)
            document_append(values, json_integer(value));
    }
    return values;
}
