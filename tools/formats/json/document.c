#include "tools/formats/json/document.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
        refuse(document.messages, "%s:%d: not a %s file, or a damaged one: %s", document.path,
               error->line, kind, error->text);
    return document;
}

Document document_load(const char *path, const char *kind, Messages *messages)
{
    Input input;
    json_error_t error;
    input_open(&input, path, messages);
    input.byte_limit = (size_t)MAX_DOCUMENT_MIB << 20;
    json_t *root = json_load_callback(read_some, &input, JSON_REJECT_DUPLICATES, &error);
    input_close(&input);
    return parsed((Document){input.path, root, messages}, &error, kind);
}

Document document_parse(const char *text, size_t size, const char *path, const char *kind,
                        Messages *messages)
{
    json_error_t error;
    return parsed(
        (Document){path, json_loadb(text, size, JSON_REJECT_DUPLICATES, &error), messages}, &error,
        kind);
}

bool document_refuse(const Document *document, const char *format, ...)
{
    Messages reason = {0};
    ADD_MESSAGE(&reason, STATUS_FAILED, format);
    return refuse(document->messages, "%s: damaged: %s", document->path, reason.failure);
}

bool document_check(const Document *document, const char *format, int version)
{
    const char *found = json_string_value(json_object_get(document->root, "format"));
    if (!found || strcmp(found, format) != 0)
        return refuse(document->messages, "%s: not a %s file", document->path, format);
    const long long found_version =
        document_integer(document, document->root, "version", 1, 1 << 30);
    if (found_version > version)
        refuse(document->messages,
               "%s: format version %lld needs a newer cenn; this one reads up to %d",
               document->path, found_version, version);
    return !has_failed(document->messages);
}

Document document_read(const char *path, const char *format, int version, Messages *messages)
{
    const Document document = document_load(path, format, messages);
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
    if (json_is_integer(value) && low <= json_integer_value(value) &&
        json_integer_value(value) <= high)
        return json_integer_value(value);
    document_refuse(document, "\"%s\" must be a whole number from %lld to %lld", name, low, high);
    return low;
}

long long document_integer(const Document *document, const json_t *object, const char *key,
                           long long low, long long high)
{
    return document_whole(document, json_object_get(object, key), key, low, high);
}

bool document_flag(const Document *document, const json_t *object, const char *key)
{
    if (!json_is_boolean(json_object_get(object, key)))
        document_refuse(document, "\"%s\" must be true or false", key);
    return json_is_true(json_object_get(object, key));
}

static float float_of(const Document *document, const json_t *value, const char *name)
{
    if (json_is_number(value) && fabs(json_number_value(value)) < 0x1.ffffffp127)
        return (float)json_number_value(value);
    document_refuse(document, "\"%s\" must hold finite numbers", name);
    return 0;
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
    for (size_t i = 0; (i < rows || i == 0) && !has_failed(document->messages); i++) {
        const json_t *row =
            rows ? document_array(document, json_array_get(list, i), cols, key) : list;
        for (size_t j = 0; j < cols; j++)
            *values++ = float_of(document, json_array_get(row, j), key);
    }
}

json_t *document_of_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *document_of_floats(const float *values, size_t rows, size_t cols)
{
    json_t *list = json_array();
    for (size_t i = 0; i < (rows ? rows : cols); i++)
        list = with_item(list, rows ? document_of_floats(values + i * cols, 0, cols)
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
    document_refuse(document, "\"%s\" must be a name such as \"%s\"", key, names[0]);
    return 0;
}

const json_t *document_array(const Document *document, const json_t *value, size_t count,
                             const char *name)
{
    if (!json_is_array(value) || json_array_size(value) != count)
        document_refuse(document, "\"%s\" must be a list of %zu", name, count);
    return value;
}

json_t *document_columns(const Document *document, const json_t *object, size_t count)
{
    json_t *columns = json_object_get(object, "columns");
    for (size_t c = 0; columns && c < count && !has_failed(document->messages); c++)
        if (json_array_size(columns) != count || !json_is_string(json_array_get(columns, c)))
            document_refuse(document, "\"columns\" must be %zu names", count);
    return json_incref(columns);
}

json_t *with_item(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *with_field(json_t *object, const char *key, json_t *item)
{
    if (json_object_set_new(object, key, item) == 0)
        return object;
    json_decref(object);
    return NULL;
}

char *document_text(json_t *root, int digits, Messages *messages)
{
    char *line = json_dumps(root, JSON_COMPACT | JSON_REAL_PRECISION(digits));
    json_decref(root);
    const size_t length = line ? strlen(line) : 0;
    char *text = line ? realloc(line, length + sizeof "\n") : NULL;
    if (text)
        memcpy(text + length, "\n", sizeof "\n");
    else
        free(line);
    return obtained(messages, text);
}

bool document_write(const char *path, json_t *root, int digits, Messages *messages)
{
    char *text = document_text(root, digits, messages);
    const bool done = text && output_write(path, text, strlen(text), messages);
    free(text);
    return done;
}
