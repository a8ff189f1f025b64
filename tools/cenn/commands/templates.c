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

typedef struct {
    const char *library; /* NULL for the built-ins */
    json_t *list;        /* NULL without --json */
    size_t count;
} Listing;

/* A template that cannot be read is no reason to hide the others of its library. */
static void list_one(void *context, const char *name)
{
    Listing *listing = context;
    Messages messages = {0};
    cenn_template *template = NULL;
    listing->count++;
    if (!listing->library) {
        succeeded(or_exit, cenn_template_load(name, &template, NULL));
    } else if (!(template = template_read(listing->library, name, &messages))) {
        warn("%s is left out: %s", name, messages.failure);
        return;
    }
    cenn_template_spec spec = template_spec(template);
    spec.name = name;
    template = template_replace(template, &spec, or_exit);
    if (listing->list)
        document_append(listing->list, template_json(template));
    else
        printf("%-16s %s\n", name, template_spec(template).description);
    cenn_template_destroy(template);
}

/*
 * Lists a MatCNN library, or with NULL the built-ins. Returns false if the file is not a library.
 */
static bool list(const char *library, bool json)
{
    Listing listing = {library, json ? allocated(json_array()) : NULL, 0};
    if (library)
        template_list(library, list_one, &listing, or_exit);
    for (size_t n = 0; !library && cenn_template_builtin(n); n++)
        list_one(&listing, cenn_template_builtin(n));
    if (json && listing.count)
        print_json(json_pack("{s:O}", "templates", listing.list));
    json_decref(listing.list);
    return listing.count > 0;
}

void command_templates(int argc, char **argv)
{
    static const Usage usage = {
        "templates",
        "[TEMPLATE]",
        0,
        1,
        "Lists the built-in templates or those of a MatCNN FILE.m, or explains one template.\n"
        "What it prints for one is a template file, to edit and give to 'cenn run'. Black is +1.",
        "cenn templates hole-fill -o mine.tem"};
    bool json = false;
    const char *output = NULL;
    const Option options[] = {
        {"output", "FILE", "write the template to this file", .text = &output, .letter = 'o'},
        json_option(&json),
        {0},
    };
    const Positionals operands = parse_options(argc, argv, &usage, options);
    if (output && !operands.count)
        fail_usage("--output needs a TEMPLATE");
    if (output && json) /* the JSON already goes to standard output */
        output_check_model(output, NULL, 0, or_exit);
    if (output || !list(operands.count ? operands.items[0] : NULL, json)) {
        cenn_template *template = template_find(operands.items[0], or_exit);
        explain(template, output, json);
        cenn_template_destroy(template);
    }
}
