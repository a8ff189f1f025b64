#include "tools/formats/template.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/formats/input.h"

static void pass_on(cenn_status status, const char *path, const cenn_template_report *report,
                    Messages *messages)
{
    if (status == CENN_ERROR_MEMORY)
        succeeded(messages, status);
    else if (status && report->line)
        refuse(messages, "%s:%zu: %s", path, report->line, report->message);
    else if (status)
        refuse(messages, "%s: %s", path, report->message);
    else if (*report->message)
        caution(messages, "%s:%zu: %s", path, report->line, report->message);
}

/* The text lasts until the input is closed. */
static const char *open_text(Input *input, const char *path, size_t *size, Messages *messages)
{
    const unsigned char *text;
    input_open(input, path, messages);
    input->byte_limit = CENN_MAX_TEMPLATE_BYTES;
    *size = input_hold(input, CENN_MAX_TEMPLATE_BYTES + 1, &text);
    return (const char *)text;
}

static bool has_library_name(const char *path, size_t length)
{
    return length > 2 && strncasecmp(path + length - 2, ".m", 2) == 0;
}

void template_list(const char *path, cenn_template_found *found, void *user, Messages *messages)
{
    if (!has_library_name(path, strlen(path)))
        return;
    Input input;
    size_t size;
    const char *text = open_text(&input, path, &size, messages);
    cenn_template_list(text, size, found, user, NULL);
    input_close(&input);
}

cenn_template *template_read(const char *path, const char *matcnn_name, Messages *messages)
{
    Input input;
    size_t size;
    const char *text = open_text(&input, path, &size, messages);
    cenn_template *template = NULL;
    cenn_template_report report;
    if (!has_failed(messages))
        pass_on(cenn_template_parse(text, size, matcnn_name, &template, &report), input.path,
                &report, messages);
    input_close(&input);
    return template;
}

static cenn_template *read_operand(const char *operand, Messages *messages)
{
    const char *colon = access(operand, F_OK) != 0 ? strrchr(operand, ':') : NULL;
    const size_t length = colon ? (size_t)(colon - operand) : strlen(operand);
    if (!has_library_name(operand, length))
        return template_read(operand, NULL, messages);
    char *path = obtained(messages, strndup(operand, length));
    cenn_template *template = path ? template_read(path, colon ? colon + 1 : "", messages) : NULL;
    free(path);
    return template;
}

cenn_template *template_find(const char *name_or_path, Messages *messages)
{
    cenn_template *template;
    cenn_template_report report;
    for (size_t n = 0; cenn_template_builtin(n); n++) {
        if (strcasecmp(cenn_template_builtin(n), name_or_path) == 0) {
            struct stat file;
            if (stat(name_or_path, &file) == 0 && S_ISREG(file.st_mode))
                caution(
                    messages,
                    "'%s' is taken as the built-in template; for the file of that name, write ./%s",
                    name_or_path, name_or_path);
            pass_on(cenn_template_load(name_or_path, &template, &report), name_or_path, &report,
                    messages);
            return template;
        }
    }
    if (!strpbrk(name_or_path, "./") && strcmp(name_or_path, "-") != 0 &&
        access(name_or_path, F_OK) != 0) {
        refuse_usage(messages,
                     "'%s' is neither a file nor a built-in template; 'cenn templates' lists those",
                     name_or_path);
        return NULL;
    }
    template = read_operand(name_or_path, messages);
    if (!template)
        return NULL;
    cenn_template_spec spec = template_spec(template);
    spec.name = name_or_path;
    return template_replace(template, &spec, messages);
}

cenn_template *template_create(const cenn_template_spec *spec, Messages *messages)
{
    cenn_template *template;
    cenn_template_report report;
    pass_on(cenn_template_create(spec, &template, &report),
            spec->name ? spec->name : "the template", &report, messages);
    return template;
}

cenn_template *template_replace(cenn_template *template, const cenn_template_spec *spec,
                                Messages *messages)
{
    cenn_template *changed = template_create(spec, messages);
    cenn_template_destroy(template);
    return changed;
}

cenn_template_spec template_spec(const cenn_template *template)
{
    cenn_template_spec spec = CENN_TEMPLATE_SPEC_INIT;
    cenn_template_get_spec(template, &spec);
    return spec;
}

cenn_simulation template_simulation(const cenn_template *template, cenn_type type,
                                    Messages *messages)
{
    cenn_simulation simulation = CENN_SIMULATION_INIT;
    const cenn_status status = cenn_template_simulation(template, type, &simulation);
    if (status)
        refuse(messages, "the run failed: %s", cenn_status_message(status));
    return simulation;
}

char *template_text(const cenn_template *template, Messages *messages)
{
    const size_t size = cenn_template_print(template, NULL, 0) + 1;
    char *text = obtain(messages, size, 1);
    if (text)
        cenn_template_print(template, text, size);
    return text;
}
