/*
 * Files that hold some or all of the numbered pieces of one job: the runs of a sweep, or the parts
 * of a model. docs/formats.md describes them.
 */
#ifndef CENN_TOOLS_JOBS_PIECES_H
#define CENN_TOOLS_JOBS_PIECES_H

#include "tools/formats/json/document.h"

typedef enum {
    SWEEP_RUNS,
    MODEL_PARTS
} PieceKind;

typedef struct {
    PieceKind kind;
    json_t *settings;
    size_t total;
    json_t *list; /* objects, each with its "index" */
} Pieces;

/* Returns the JSON that such a file holds. */
json_t *pieces_document(const Pieces *pieces);

Pieces pieces_read(const char *path);

/*
 * Reads the files, and returns all pieces in order. Fails if the jobs differ or a piece is missing.
 */
Pieces pieces_merge(char *const paths[], size_t count);

void pieces_free(Pieces *pieces);

#endif
