#include "tools/formats/setting.h"

#include <assert.h>
#include <cenn/machine.h>
#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/formats/number.h"

const char *const method_names[] = {"euler", "rk4", "discrete", "discrete-sign", "rk45", NULL};
const char *const output_names[] = {"clamp", "full-range", "sign", "tanh", NULL};

/* The index of `text` among the names, in any letter case, or −1. */
static int index_among(const char *text, const char *const names[])
{
    for (int n = 0; names[n]; n++)
        if (strcasecmp(text, names[n]) == 0)
            return n;
    return -1;
}

int parse_choice(const char *option, const char *text, const char *const names[],
                 Messages *messages)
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
    refuse_usage(messages, "%s%s takes %s, not '%s'", dashes(messages), option, list, text);
    return 0;
}

void add_options(Option table[MAX_OPTIONS], const Option more[])
{
    size_t count = 0;
    while (table[count].name)
        count++;
    for (; more->name; more++) {
        assert(count + 1 < MAX_OPTIONS);
        table[count++] = *more;
    }
}

Option threads_option(int *threads)
{
    return (Option){"threads",          "N",      "threads to use (default: all that are allowed)",
                    .integer = threads, .low = 1, .high = CENN_MAX_THREADS};
}

Option seed_option(uint64_t *seed)
{
    return (Option){"seed", "N", "the same seed gives the same result", .seed = seed};
}

static bool finish_setting(const Option *option, const Messages *messages)
{
    if (option->given)
        *option->given = true;
    if (option->then && !has_failed(messages))
        option->then(option->context);
    return !has_failed(messages);
}

/* `text` shows the value in a message. */
static bool store_number(const Option *option, double number, const char *text, Messages *messages)
{
    if (option->flag)
        *option->flag = number != 0;
    else if (!(option->low <= number && number <= option->high) ||
             (option->integer && number != floor(number)))
        refuse_usage(messages, "%s%s takes a %snumber from %.10g to %.10g, not '%s'",
                     dashes(messages), option->name, option->integer ? "whole " : "", option->low,
                     option->high, text);
    else if (option->integer)
        *option->integer = (int)number;
    else
        *option->number = number;
    return finish_setting(option, messages);
}

bool set_number(const Option *option, double number, Messages *messages)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%.15g", number);
    return store_number(option, number, text, messages);
}

static size_t size_count(const Option *option)
{
    size_t count = 0;
    while (option->limits[count])
        count++;
    return count;
}

bool set_sizes(const Option *option, const size_t sizes[], size_t count, Messages *messages)
{
    if (count != size_count(option))
        return refuse_usage(messages, "%s%s takes %zu numbers", dashes(messages), option->name,
                            size_count(option));
    for (size_t s = 0; s < count; s++) {
        if (sizes[s] < 1 || sizes[s] > option->limits[s])
            return refuse_usage(messages, "%s%s: number %zu must be from 1 to %zu",
                                dashes(messages), option->name, s + 1, option->limits[s]);
        option->sizes[s] = sizes[s];
    }
    return finish_setting(option, messages);
}

static bool parse_sizes(const Option *option, const char *text, Messages *messages)
{
    size_t sizes[MAX_SIZES];
    const size_t count = size_count(option);
    const char *next = text;
    for (size_t s = 0; s < count; s++) {
        char *end;
        sizes[s] = strtoul(next, &end, 10);
        if (tolower((unsigned char)*end) != (s + 1 < count ? 'x' : '\0'))
            return refuse_usage(messages, "%s%s takes %zu numbers joined by x, not '%s'",
                                dashes(messages), option->name, count, text);
        next = end + 1;
    }
    return set_sizes(option, sizes, count, messages);
}

bool set_text(const Option *option, const char *text, Messages *messages)
{
    double number = 1;
    if (option->sizes)
        return parse_sizes(option, text, messages);
    if (option->flag || option->integer || option->number)
        return store_number(option, option->flag || parse_number(text, &number) ? number : NAN,
                            text, messages);
    if (option->text) {
        *option->text = text;
    } else if (option->choice) {
        *option->choice = parse_choice(option->name, text, option->names, messages);
    } else {
        char *end;
        errno = 0;
        *option->seed = strtoull(text, &end, 10);
        if (!isdigit((unsigned char)*text) || *end || errno)
            refuse_usage(messages, "%s%s takes a whole number from 0 to 2^64 - 1, not '%s'",
                         dashes(messages), option->name, text);
    }
    return finish_setting(option, messages);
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
