#include "tools/formats/json/label.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "tools/formats/number.h"

static bool has_control_characters(const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (*c < ' ' || *c == 0x7f || (*c == 0xc2 && c[1] < 0xa0))
            return true;
    return false;
}

json_t *label_parse(const char *text, const char **fault)
{
    char *end;
    errno = 0;
    const long long whole = strtoll(text, &end, 10);
    *fault = "does not fit in memory";
    if (end != text && !*end && !errno)
        return json_integer(whole);

    double number;
    *fault = "is not a whole number that fits in 64 bits";
    if (!strpbrk(text, "xX") && parse_decimal(text, &number) && isfinite(number))
        return number == floor(number) && fabs(number) < 0x1p53 ? json_integer((json_int_t)number)
                                                                : NULL;
    *fault = "stands for a missing value";
    if (!*text || strcasecmp(text, "nan") == 0 || strcmp(text, "NA") == 0 ||
        strcmp(text, "#N/A") == 0)
        return NULL;
    *fault = "is not up to 255 bytes of printable UTF-8";
    return strlen(text) > MAX_LABEL_BYTES || has_control_characters(text) ? NULL
                                                                          : json_string(text);
}

bool is_label(const json_t *value)
{
    const char *fault;
    json_t *parsed = json_is_string(value) ? label_parse(json_string_value(value), &fault) : NULL;
    const bool word = json_is_string(parsed);
    json_decref(parsed);
    return word || json_is_integer(value);
}

LabelText label_text(const json_t *label)
{
    LabelText result;
    if (json_is_string(label))
        (void)snprintf(result.text, sizeof result.text, "%s", json_string_value(label));
    else
        (void)snprintf(result.text, sizeof result.text, "%lld", json_integer_value(label));
    return result;
}

int label_compare(const json_t *a, const json_t *b)
{
    if (json_is_string(a) && json_is_string(b))
        return strcmp(json_string_value(a), json_string_value(b));
    if (json_is_string(a) || json_is_string(b))
        return json_is_string(a) ? 1 : -1;
    return (json_integer_value(a) > json_integer_value(b)) -
           (json_integer_value(a) < json_integer_value(b));
}

int label_find(const json_t *labels, const json_t *label)
{
    for (size_t i = 0; i < json_array_size(labels); i++)
        if (json_equal(json_array_get(labels, i), label))
            return (int)i;
    return -1;
}
