/* Labels are JSON values: whole numbers, or words. */
#ifndef CENN_TOOLS_FORMATS_JSON_LABEL_H
#define CENN_TOOLS_FORMATS_JSON_LABEL_H

#include <jansson.h>
#include <stdbool.h>

enum {
    MAX_LABEL_BYTES = 255
};

typedef struct {
    char text[MAX_LABEL_BYTES + 1];
} LabelText;

/* "6", "+6" and "6.000" are one label. NULL if `text` is no label, and *fault then says why. */
json_t *label_parse(const char *text, const char **fault);

/* Whether a value from a file could have come from label_parse. */
bool is_label(const json_t *value);

LabelText label_text(const json_t *label);

/* Numbers come first, by value; words follow, by their bytes. */
int label_compare(const json_t *a, const json_t *b);

/* The index of `label` in a list, or −1. */
int label_find(const json_t *labels, const json_t *label);

#endif
