#include "tools/formats/template.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "tools/formats/error.h"
#include "tools/formats/input.h"

static void check(cenn_status status, const char *path, const cenn_template_report *report)
{
    if (status == CENN_ERROR_MEMORY)
        allocated(NULL);
    if (status && report->line)
        fail("%s:%zu: %s", path, report->line, report->message);
    if (status)
        fail("%s: %s", path, report->message);
    if (*report->message)
        warn("%s:%zu: %s", path, report->line, report->message);
}

cenn_template *template_read(const char *path, const char *matcnn_name)
{
    Input input;
    input_open(&input, path);
    input.byte_limit = CENN_MAX_TEMPLATE_BYTES;
    const unsigned char *text;
    const size_t size = input_hold(&input, CENN_MAX_TEMPLATE_BYTES + 1, &text);
    cenn_template *template;
    cenn_template_report report;
    check(cenn_template_parse((const char *)text, size, matcnn_name, &template, &report),
          input.path, &report);
    input_close(&input);
    return template;
}

static cenn_template *read_operand(const char *operand)
{
    const char *colon = access(operand, F_OK) != 0 ? strrchr(operand, ':') : NULL;
    const size_t length = colon ? (size_t)(colon - operand) : strlen(operand);
    if (length <= 2 || strncasecmp(operand + length - 2, ".m", 2) != 0)
        return template_read(operand, NULL);
    char *path = guard(allocated(strndup(operand, length)), free);
    cenn_template *template = template_read(path, colon ? colon + 1 : "");
    unguard(path);
    free(path);
    return template;
}

cenn_template *template_find(const char *name_or_path)
{
    cenn_template *template;
    cenn_template_report report;
    for (size_t n = 0; cenn_template_builtin(n); n++) {
        if (strcasecmp(cenn_template_builtin(n), name_or_path) == 0) {
            check(cenn_template_load(name_or_path, &template, &report), name_or_path, &report);
            return template;
        }
    }
    if (!strpbrk(name_or_path, "./") && strcmp(name_or_path, "-") != 0 &&
        access(name_or_path, F_OK) != 0)
        fail_usage("'%s' is neither a file nor a built-in template; 'cenn templates' lists those",
                   name_or_path);
    template = read_operand(name_or_path);
    cenn_template_spec spec = template_spec(template);
    spec.name = name_or_path;
    return template_replace(template, &spec);
}

cenn_template *template_create(const cenn_template_spec *spec)
{
    cenn_template *template;
    cenn_template_report report;
    check(cenn_template_create(spec, &template, &report), spec->name ? spec->name : "the template",
          &report);
    return template;
}

static void release(void *template)
{
    cenn_template_destroy(template);
}

cenn_template *template_guard(cenn_template *template)
{
    return guard(template, release);
}

cenn_template *template_replace(cenn_template *template, const cenn_template_spec *spec)
{
    template_guard(template);
    cenn_template *changed = template_create(spec);
    unguard(template);
    cenn_template_destroy(template);
    return changed;
}

cenn_template_spec template_spec(const cenn_template *template)
{
    cenn_template_spec spec = CENN_TEMPLATE_SPEC_INIT;
    cenn_template_get_spec(template, &spec);
    return spec;
}

cenn_simulation template_simulation(const cenn_template *template, cenn_type type)
{
    cenn_simulation simulation = CENN_SIMULATION_INIT;
    const cenn_status status = cenn_template_simulation(template, type, &simulation);
    if (status)
        fail("the run failed: %s", cenn_status_message(status));
    return simulation;
}

char *template_text(const cenn_template *template)
{
    const size_t size = cenn_template_print(template, NULL, 0) + 1;
    char *text = allocate(size, 1);
    cenn_template_print(template, text, size);
    return text;
}
