/* Versioned JSON files, and the fields in them. A fault names the file, and fails. */
#ifndef CENN_TOOLS_FORMATS_JSON_DOCUMENT_H
#define CENN_TOOLS_FORMATS_JSON_DOCUMENT_H

#include <jansson.h>
#include <stdbool.h>

typedef struct {
    const char *path;
    json_t *root;
} Document;

/* Accepts the given format, from version 1 up to `version`. */
Document document_read(const char *path, const char *format, int version);

/* The two halves of that. `kind` is for the message. */
Document document_load(const char *path, const char *kind);
void document_check(const Document *document, const char *format, int version);

/* As document_load, of text in memory. `path` is for messages. */
Document document_parse(const char *text, size_t size, const char *path, const char *kind);

/* Drops a reference to a JSON value, as guard() wants it. */
void document_release(void *value);

/* A key whose values differ between two objects, or NULL. */
const char *document_difference(json_t *a, json_t *b);

/* The field `key` of an object in the document, as a whole number within the bounds. */
long long document_integer(const Document *document, const json_t *object, const char *key,
                           long long low, long long high);

/* The same for any value; `name` is for the message. */
long long document_whole(const Document *document, const json_t *value, const char *name,
                         long long low, long long high);

bool document_flag(const Document *document, const json_t *object, const char *key);

/* A field as a finite float. */
float document_float(const Document *document, const json_t *object, const char *key);

/* A field that is a list of `rows` lists of `cols` floats, or with `rows` 0 just one list. */
void document_floats(const Document *document, const json_t *object, const char *key, size_t rows,
                     size_t cols, float *values);

/* null for a NaN. */
json_t *document_of_real(double value);

/* The reverse of document_floats. */
json_t *document_of_floats(const float *values, size_t rows, size_t cols);

/* The index of a field's text among `names`, which NULL ends. */
int document_choice(const Document *document, const json_t *object, const char *key,
                    const char *const names[]);

/* `value`, if it is an array of `count` items. */
const json_t *document_array(const Document *document, const json_t *value, size_t count,
                             const char *name);

/* A new reference to the field "columns", which is `count` names. NULL if there is none. */
json_t *document_columns(const Document *document, const json_t *object, size_t count);

/* Appends `item`, and takes it over. Fails as out of memory if either is NULL. */
void document_append(json_t *array, json_t *item);

/* Likewise. */
void document_set(json_t *object, const char *key, json_t *item);

/* One line, with numbers of `digits` significant digits. Releases `root`; the caller frees it. */
char *document_text(json_t *root, int digits, size_t *size);

/* Writes that text, atomically. */
void document_write(const char *path, json_t *root, int digits);

#endif
