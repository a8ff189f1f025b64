#include "tools/formats/document.h"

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

Document document_read(const char *path, const char *format, int version)
{
    Input input;
    json_error_t error;
    input_open(&input, path);
    input.byte_limit = (size_t)MAX_DOCUMENT_MIB << 20;
    const Document document = {
        input.path, json_load_callback(read_some, &input, JSON_REJECT_DUPLICATES, &error)};
    input_close(&input);
    if (!document.root)
        fail("%s:%d: not a model, or a damaged one: %s", document.path, error.line, error.text);
    const char *found = json_string_value(json_object_get(document.root, "format"));
    if (!found || strcmp(found, format) != 0)
        fail("%s: not a %s file", document.path, format);
    const long long found_version =
        document_integer(&document, document.root, "version", 1, 1 << 30);
    if (found_version > version)
        fail("%s: format version %lld needs a newer cenn; this one reads up to %d", document.path,
             found_version, version);
    return document;
}

long long document_integer(const Document *document, const json_t *object, const char *key,
                           long long low, long long high)
{
    const json_t *value = json_object_get(object, key);
    if (!json_is_integer(value) || json_integer_value(value) < low ||
        json_integer_value(value) > high)
        fail("%s: damaged: \"%s\" must be a whole number from %lld to %lld", document->path, key,
             low, high);
    return json_integer_value(value);
}

float document_float(const Document *document, const json_t *value, const char *name)
{
    if (!json_is_number(value) || fabs(json_number_value(value)) >= 0x1.ffffffp127)
        fail("%s: damaged: \"%s\" must hold finite numbers", document->path, name);
    return (float)json_number_value(value);
}

const json_t *document_array(const Document *document, const json_t *value, size_t count,
                             const char *name)
{
    if (!json_is_array(value) || json_array_size(value) != count)
        fail("%s: damaged: \"%s\" must be a list of %zu", document->path, name, count);
    return value;
}

void document_append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) != 0)
        allocated(NULL);
}

void document_write(const char *path, json_t *root, int digits)
{
    char *text = allocated(json_dumps(allocated(root), JSON_COMPACT | JSON_REAL_PRECISION(digits)));
    const size_t length = strlen(text);
    text[length] = '\n';
    output_write(path, text, length + 1);
    free(text);
    json_decref(root);
}
