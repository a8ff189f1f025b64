#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/json/document.h"
#include "tools/formats/template/template.h"

enum {
    NUMBER_BYTES = 32,
    SETTINGS_BYTES = 256 /* all but the description and the taps */
};

static const char *const boundary_names[] = {"fixed", "zero-flux", "periodic"};
static const char *const start_names[] = {"number", "image", "second image"};

static json_t *rows_of(const double *taps, size_t k)
{
    json_t *rows = json_array();
    for (size_t l = 0; l < k; l++) {
        json_t *row = json_array();
        for (size_t m = 0; m < k; m++)
            document_append(row, json_real(taps[l * k + m]));
        document_append(rows, row);
    }
    return rows;
}

json_t *template_json(const Template *t)
{
    return json_pack(
        "{s:o?, s:s, s:o, s:o, s:f, s:o, s:o, s:o?}", "name", json_string(t->name), "result",
        t->result, "A", rows_of(t->a, t->k), "B", rows_of(t->b, t->k), "z", t->z, "state",
        t->start ? json_string(start_names[t->start]) : json_real(t->start_value), "boundary",
        t->boundary.kind ? json_string(boundary_names[t->boundary.kind])
                         : json_real(t->boundary.value),
        "time", t->time > 0 ? json_real(t->time) : NULL);
}

typedef struct {
    char text[NUMBER_BYTES];
} Digits;

/* The fewest that read back as the same number. */
static Digits digits_of(double value)
{
    Digits digits;
    for (int count = DBL_DIG; count <= DBL_DECIMAL_DIG; count++) {
        (void)snprintf(digits.text, sizeof digits.text, "%.*g", count, value);
        if (strtod(digits.text, NULL) == value)
            break;
    }
    return digits;
}

static char *put_taps(char *end, const char *name, const double *taps, size_t k, int width)
{
    for (size_t l = 0; l < k; l++) {
        end += sprintf(end, "%-8s", l == 0 ? name : "");
        for (size_t m = 0; m < k; m++)
            end += sprintf(end, " %*s", width, digits_of(taps[l * k + m]).text);
        *end++ = '\n';
    }
    return end;
}

static int column_width(const Template *t)
{
    size_t width = 7;
    for (size_t tap = 0; tap < 2 * t->k * t->k; tap++) {
        const size_t length = strlen(digits_of((tap % 2 ? t->a : t->b)[tap / 2]).text);
        width = length > width ? length : width;
    }
    return (int)width;
}

char *template_text(const Template *t)
{
    static const char *const starts[] = {[START_AT_IMAGE] = "input     # the image",
                                         [START_AT_SECOND_IMAGE] =
                                             "required  # a second image, from --state"};
    const int width = column_width(t);
    char *text =
        allocate(strlen(t->result) + 2 * t->k * (t->k + 1) * NUMBER_BYTES + SETTINGS_BYTES, 1);
    char *end = text;
    if (*t->result)
        end += sprintf(end, "# %s\n\n", t->result);
    if (t->k == 1) /* the count of taps gives any other size */
        end += sprintf(end, "neighborhood 0\n");
    end = put_taps(end, "A", t->a, t->k, width);
    end = put_taps(end, "B", t->b, t->k, width);
    end = put_taps(end, "z", &t->z, 1, width);
    (void)sprintf(end, "\nstate     %s\nboundary  %s\ntime      %s\n",
                  t->start ? starts[t->start] : digits_of(t->start_value).text,
                  t->boundary.kind ? boundary_names[t->boundary.kind]
                                   : digits_of(t->boundary.value).text,
                  t->time > 0 ? digits_of(t->time).text : "settled   # until it settles");
    return text;
}
