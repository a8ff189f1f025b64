/* A template from a text, a file or a name. */
#include <stdio.h>
#include <stdlib.h>

#include "solvers/templates/sources.h"

enum {
    PLAIN_BYTE_LIMIT = 1 << 20, /* of a text without maps */
    FIRST_READ_BYTES = 1 << 12
};

/* The readers cut their text into lines in place, so each gets a copy. The caller frees it. */
static TemplateLines copy_lines(Builder *builder, const char *text, size_t size)
{
    if (!text && size)
        fail_with(builder, CENN_ERROR_ARGUMENT);
    /* One byte over the limit is enough for the reader to refuse the text. */
    size = size > CENN_MAX_TEMPLATE_BYTES ? CENN_MAX_TEMPLATE_BYTES + 1 : size;
    TemplateLines lines = {builder, cenn_builder_scratch(builder, size + 1), size,
                           .byte_limit = PLAIN_BYTE_LIMIT};
    if (lines.text && text)
        memcpy(lines.text, text, size);
    return lines;
}

cenn_status cenn_template_list(const char *text, size_t size, cenn_template_found *found,
                               void *user, cenn_template_report *report)
{
    Builder builder = {.status = CENN_OK};
    if (!found)
        fail_with(&builder, CENN_ERROR_ARGUMENT);
    TemplateLines lines = copy_lines(&builder, text, size);
    if (lines.text)
        cenn_list_matcnn(&lines, found, user);
    free(lines.text);
    return cenn_builder_finish(&builder, NULL, report);
}

static void note_template(void *is_library, const char *name)
{
    (void)name;
    *(bool *)is_library = true;
}

static void read_text(Builder *builder, const char *text, size_t size, const char *matcnn_name)
{
    bool is_library = matcnn_name && *matcnn_name;
    if (matcnn_name && !is_library &&
        cenn_template_list(text, size, note_template, &is_library, NULL) == CENN_ERROR_MEMORY)
        fail_with(builder, CENN_ERROR_MEMORY);
    TemplateLines lines = copy_lines(builder, text, size);
    if (lines.text && is_library)
        cenn_read_matcnn(&lines, matcnn_name);
    else if (lines.text)
        cenn_read_keywords(&lines);
    free(lines.text);
}

cenn_status cenn_template_parse(const char *text, size_t size, const char *matcnn_name,
                                cenn_template **t, cenn_template_report *report)
{
    Builder builder;
    if (cenn_builder_begin(&builder, t))
        read_text(&builder, text, size, matcnn_name);
    return cenn_builder_finish(&builder, t, report);
}

/* The file may be a pipe, which does not know its size. The caller frees the text. */
static char *contents_of(Builder *builder, FILE *file, size_t *size)
{
    char *text = NULL;
    *size = 0;
    for (size_t room = FIRST_READ_BYTES; !builder->status; room *= 2) {
        room = room > CENN_MAX_TEMPLATE_BYTES ? CENN_MAX_TEMPLATE_BYTES + 1 : room;
        char *larger = cenn_builder_scratch(builder, room + 1);
        if (larger && text)
            memcpy(larger, text, *size);
        free(text);
        text = larger;
        *size += text ? fread(text + *size, 1, room - *size, file) : 0;
        if (*size < room || *size > CENN_MAX_TEMPLATE_BYTES)
            break;
    }
    return text;
}

static void read_file(Builder *builder, const char *name)
{
    const size_t bytes = strlen(name) + 1;
    builder->template->spec.name = cenn_builder_keep(builder, name, bytes);
    char *path = cenn_builder_keep(builder, name, bytes);
    if (!path)
        return;
    FILE *file = fopen(path, "rb");
    char *colon = file ? NULL : strrchr(path, ':');
    if (colon)
        *colon = '\0';
    const char *suffix = strrchr(path, '.');
    const bool is_library = suffix && is_word(suffix, ".m");
    if (colon && is_library)
        file = fopen(path, "rb");
    size_t size = 0;
    char *text = file ? contents_of(builder, file, &size) : NULL;
    if (!file || ferror(file))
        cenn_builder_report(builder, CENN_ERROR_ARGUMENT, 0,
                            "neither a built-in template nor a file that can be read");
    if (file)
        (void)fclose(file);
    if (text && !builder->status)
        read_text(builder, text, size, !is_library ? NULL : colon ? colon + 1 : "");
    free(text);
}

cenn_status cenn_template_load(const char *name_or_path, cenn_template **t,
                               cenn_template_report *report)
{
    for (size_t n = 0; name_or_path && cenn_template_builtin(n); n++)
        if (is_word(name_or_path, cenn_template_builtin(n)))
            return cenn_create_builtin(n, t, report);
    Builder builder;
    if (cenn_builder_begin(&builder, t) && name_or_path)
        read_file(&builder, name_or_path);
    else
        fail_with(&builder, CENN_ERROR_ARGUMENT);
    return cenn_builder_finish(&builder, t, report);
}
