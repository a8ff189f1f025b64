#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cenn/commands.h"
#include "tools/cenn/options/options.h"
#include "tools/cenn/report.h"
#include "tools/formats/error.h"
#include "tools/formats/json/document.h"
#include "tools/formats/json/template.h"
#include "tools/formats/output.h"
#include "tools/formats/template.h"

static void explain(const cenn_template *template, const char *output, bool json)
{
    char *text = template_text(template, or_exit);
    if (output)
        output_write(output, text, strlen(text), or_exit);
    if (json)
        print_json(template_json(template));
    else if (!output)
        (void)fputs(text, stdout);
    free(text);
}

static void list_builtins(bool json)
{
    json_t *list = json ? json_array() : NULL;
    for (size_t n = 0; cenn_template_builtin(n); n++) {
        cenn_template *template = template_find(cenn_template_builtin(n), or_exit);
        if (json)
            document_append(list, template_json(template));
        else
            printf("%-17s%s\n", cenn_template_builtin(n), template_spec(template).description);
        cenn_template_destroy(template);
    }
    if (json)
        print_json(json_pack("{s:o}", "templates", list));
}

void command_templates(int argc, char **argv)
{
    static const Usage usage = {
        "templates",
        "[TEMPLATE]",
        0,
        1,
        "Lists the built-in templates, or explains one of them or a template file. Black is +1.\n"
        "What it prints for one is a template file, to edit and give to 'cenn run'.",
        "cenn templates hole-fill -o mine.tem"};
    bool json = false;
    const char *output = NULL;
    const Option options[] = {
        {"output", "FILE", "write the template there", .text = &output, .letter = 'o'},
        json_option(&json),
        {0},
    };
    const Operands operands = parse_options(argc, argv, &usage, options);
    if (output && !operands.count)
        fail_usage("--output needs a TEMPLATE");
    if (output && json) /* which takes standard output */
        output_check_model(output, NULL, 0, or_exit);
    if (operands.count) {
        cenn_template *template = template_find(operands.items[0], or_exit);
        explain(template, output, json);
        cenn_template_destroy(template);
    } else {
        list_builtins(json);
    }
}
