/*
 * Versioned JSON files, and the fields in them. A faulty field leaves a failure that names the
 * file, and reads as the least value that is allowed.
 */
#ifndef CENN_TOOLS_FORMATS_JSON_DOCUMENT_H
#define CENN_TOOLS_FORMATS_JSON_DOCUMENT_H

#include <jansson.h>

#include "tools/formats/messages.h"

typedef struct {
    const char *path;
    json_t *root; /* the caller releases it */
    Messages *messages;
} Document;

/* Reads a file, which must have the given format, and a version from 1 up to `version`. */
Document document_read(const char *path, const char *format, int version, Messages *messages);

/* The two steps of document_read. `kind` names the expected file in a message. */
Document document_load(const char *path, const char *kind, Messages *messages);
bool document_check(const Document *document, const char *format, int version);

/* As document_load, of text in memory. `path` is for messages. */
Document document_parse(const char *text, size_t size, const char *path, const char *kind,
                        Messages *messages);

/* Records the failure "PATH: damaged: " and the rest, and returns false. */
bool document_refuse(const Document *document, const char *format, ...) PRINTF_LIKE(2);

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

/* Returns JSON null for a value that is not finite. */
json_t *document_of_real(double value);

/* The reverse of document_floats. */
json_t *document_of_floats(const float *values, size_t rows, size_t cols);

/* The index of a field's text among `names`, which NULL ends. */
int document_choice(const Document *document, const json_t *object, const char *key,
                    const char *const names[]);

/* Returns `value`, and records a failure unless it is an array of `count` items. */
const json_t *document_array(const Document *document, const json_t *value, size_t count,
                             const char *name);

/* A new reference to the field "columns", which is `count` names. NULL if there is none. */
json_t *document_columns(const Document *document, const json_t *object, size_t count);

/*
 * These add an item, take ownership of it, and return the array or object. If either is NULL or
 * memory runs out, they release both and return NULL, as json_pack does. A chain of such calls
 * therefore needs only one check, at its end.
 */
json_t *with_item(json_t *array, json_t *item);
json_t *with_field(json_t *object, const char *key, json_t *item);

/* The same for a program, which includes error.h. These exit if memory runs out. */
#define document_append(array, item) ((void)allocated(with_item(array, item)))
#define document_set(object, key, item) ((void)allocated(with_field(object, key, item)))

/*
 * Formats `root` as one line with `digits` significant digits, and releases it. The caller frees
 * the text.
 */
char *document_text(json_t *root, int digits, Messages *messages);

/* Writes that text, atomically. */
bool document_write(const char *path, json_t *root, int digits, Messages *messages);

#endif
