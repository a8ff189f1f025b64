#include <stdio.h>

#include "tools/cenn/commands.h"
#include "tools/cenn/options/options.h"
#include "tools/cenn/report.h"
#include "tools/formats/json/document.h"
#include "tools/formats/template/template.h"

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

static json_t *as_json(const Template *t)
{
    return json_pack(
        "{s:o?, s:s, s:o, s:o, s:f, s:o, s:o, s:o?}", "name", json_string(t->name), "result",
        t->result, "A", rows_of(t->a, t->k), "B", rows_of(t->b, t->k), "z", t->z, "state",
        t->start ? json_string(start_names[t->start]) : json_real(t->start_value), "boundary",
        t->boundary.kind ? json_string(boundary_names[t->boundary.kind])
                         : json_real(t->boundary.value),
        "time", t->time > 0 ? json_real(t->time) : NULL);
}

static void print_taps(const char *name, const double *taps, size_t k)
{
    for (size_t l = 0; l < k; l++) {
        printf("%-8s", l == 0 ? name : "");
        for (size_t m = 0; m < k; m++)
            printf(" %7g", taps[l * k + m]);
        putchar('\n');
    }
}

static void explain(const Template *t)
{
    printf("%s\n\n", t->result);
    print_taps("A", t->a, t->k);
    print_taps("B", t->b, t->k);
    print_taps("z", &t->z, 1);
    if (t->start == START_AT_VALUE)
        printf("\nstate     %g\n", t->start_value);
    else
        printf("\nstate     %s\n",
               t->start == START_AT_IMAGE ? "the image" : "a second image, from --state");
    if (t->boundary.kind == CENN_BOUNDARY_FIXED)
        printf("boundary  %g\n", t->boundary.value);
    else
        printf("boundary  %s\n", boundary_names[t->boundary.kind]);
    if (t->time > 0)
        printf("time      %g\n", t->time);
    else
        puts("time      until it settles");
}

void command_templates(int argc, char **argv)
{
    static const Usage usage = {
        "templates",
        "[TEMPLATE]",
        0,
        1,
        "Lists the built-in templates, or explains one of them or a template file. Black is +1.",
        "cenn templates hole-fill"};
    bool json = false;
    const Operands operands =
        parse_options(argc, argv, &usage, (Option[]){json_option(&json), {0}});
    if (operands.count) {
        const Template template = template_find(operands.items[0]);
        if (json)
            print_json(as_json(&template));
        else
            explain(&template);
    } else if (json) {
        json_t *list = json_array();
        for (size_t t = 0; builtin_template(t); t++)
            document_append(list, as_json(builtin_template(t)));
        print_json(json_pack("{s:o}", "templates", list));
    } else {
        for (size_t t = 0; builtin_template(t); t++)
            printf("%-17s%s\n", builtin_template(t)->name, builtin_template(t)->result);
    }
}
