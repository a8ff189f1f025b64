#include "tools/formats/json/document.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/formats/error.h"
#include "tools/formats/input.h"
#include "tools/formats/output.h"

enum {
    MAX_DOCUMENT_MIB = 256
};

static size_t read_some(void *buffer, size_t size, void *context)
{
    Input *input = context;
    const bool at_start = input->bytes_read == 0;
    size = input_read(input, buffer, size);
    if (at_start && size >= 3 && memcmp(buffer, "\xef\xbb\xbf", 3) == 0)
        memset(buffer, ' ', 3);
    return size;
}

static Document parsed(Document document, const json_error_t *error, const char *kind)
{
    if (!document.root)
        fail("%s:%d: not a %s file, or a damaged one: %s", document.path, error->line, kind,
             error->text);
    return document;
}

Document document_load(const char *path, const char *kind)
{
    Input input;
    json_error_t error;
    Messages messages = {0};
    input_open(&input, path, &messages);
    input.byte_limit = (size_t)MAX_DOCUMENT_MIB << 20;
    json_t *root = json_load_callback(read_some, &input, JSON_REJECT_DUPLICATES, &error);
    input_close(&input);
    if (has_failed(&messages)) {
        json_decref(root);
        or_exit->error = messages.error;
        (messages.status == STATUS_USAGE ? fail_usage : fail)("%s", messages.failure);
    }
    return parsed((Document){input.path, root}, &error, kind);
}

Document document_parse(const char *text, size_t size, const char *path, const char *kind)
{
    json_error_t error;
    return parsed((Document){path, json_loadb(text, size, JSON_REJECT_DUPLICATES, &error)}, &error,
                  kind);
}

void document_release(void *value)
{
    json_decref(value);
}

void document_check(const Document *document, const char *format, int version)
{
    const char *found = json_string_value(json_object_get(document->root, "format"));
    if (!found || strcmp(found, format) != 0)
        fail("%s: not a %s file", document->path, format);
    const long long found_version =
        document_integer(document, document->root, "version", 1, 1 << 30);
    if (found_version > version)
        fail("%s: format version %lld needs a newer cenn; this one reads up to %d", document->path,
             found_version, version);
}

Document document_read(const char *path, const char *format, int version)
{
    const Document document = document_load(path, format);
    document_check(&document, format, version);
    return document;
}

const char *document_difference(json_t *a, json_t *b)
{
    for (void *at = json_object_iter(b); at; at = json_object_iter_next(b, at))
        if (!json_equal(json_object_iter_value(at), json_object_get(a, json_object_iter_key(at))))
            return json_object_iter_key(at);
    return json_equal(a, b) ? NULL : "settings";
}

long long document_whole(const Document *document, const json_t *value, const char *name,
                         long long low, long long high)
{
    if (!json_is_integer(value) || json_integer_value(value) < low ||
        json_integer_value(value) > high)
        fail("%s: damaged: \"%s\" must be a whole number from %lld to %lld", document->path, name,
             low, high);
    return json_integer_value(value);
}

long long document_integer(const Document *document, const json_t *object, const char *key,
                           long long low, long long high)
{
    return document_whole(document, json_object_get(object, key), key, low, high);
}

bool document_flag(const Document *document, const json_t *object, const char *key)
{
    if (!json_is_boolean(json_object_get(object, key)))
        fail("%s: damaged: \"%s\" must be true or false", document->path, key);
    return json_is_true(json_object_get(object, key));
}

static float float_of(const Document *document, const json_t *value, const char *name)
{
    if (!json_is_number(value) || fabs(json_number_value(value)) >= 0x1.ffffffp127)
        fail("%s: damaged: \"%s\" must hold finite numbers", document->path, name);
    return (float)json_number_value(value);
}

float document_float(const Document *document, const json_t *object, const char *key)
{
    return float_of(document, json_object_get(object, key), key);
}

void document_floats(const Document *document, const json_t *object, const char *key, size_t rows,
                     size_t cols, float *values)
{
    const json_t *list =
        document_array(document, json_object_get(object, key), rows ? rows : cols, key);
    for (size_t i = 0; i < rows || i == 0; i++) {
        const json_t *row =
            rows ? document_array(document, json_array_get(list, i), cols, key) : list;
        for (size_t j = 0; j < cols; j++)
            *values++ = float_of(document, json_array_get(row, j), key);
    }
}

json_t *document_of_real(double value)
{
    return isnan(value) ? json_null() : json_real(value);
}

json_t *document_of_floats(const float *values, size_t rows, size_t cols)
{
    json_t *list = json_array();
    for (size_t i = 0; i < (rows ? rows : cols); i++)
        document_append(list, rows ? document_of_floats(values + i * cols, 0, cols)
                                   : json_real(values[i]));
    return list;
}

int document_choice(const Document *document, const json_t *object, const char *key,
                    const char *const names[])
{
    const char *text = json_string_value(json_object_get(object, key));
    for (int n = 0; text && names[n]; n++)
        if (strcmp(text, names[n]) == 0)
            return n;
    fail("%s: damaged: \"%s\" must be a name such as \"%s\"", document->path, key, names[0]);
}

const json_t *document_array(const Document *document, const json_t *value, size_t count,
                             const char *name)
{
    if (!json_is_array(value) || json_array_size(value) != count)
        fail("%s: damaged: \"%s\" must be a list of %zu", document->path, name, count);
    return value;
}

json_t *document_columns(const Document *document, const json_t *object, size_t count)
{
    json_t *columns = json_object_get(object, "columns");
    for (size_t c = 0; columns && c < count; c++)
        if (json_array_size(columns) != count || !json_is_string(json_array_get(columns, c)))
            fail("%s: damaged: \"columns\" must be %zu names", document->path, count);
    return json_incref(columns);
}

void document_append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) != 0)
        allocated(NULL);
}

void document_set(json_t *object, const char *key, json_t *item)
{
    if (json_object_set_new(object, key, item) != 0)
        allocated(NULL);
}

char *document_text(json_t *root, int digits, size_t *size)
{
    char *text = json_dumps(allocated(root), JSON_COMPACT | JSON_REAL_PRECISION(digits));
    json_decref(root);
    *size = strlen(allocated(text)) + 1;
    text[*size - 1] = '\n';
    return text;
}

void document_write(const char *path, json_t *root, int digits)
{
    size_t size;
    char *text = document_text(root, digits, &size);
    output_write(path, text, size, or_exit);
    free(text);
}
