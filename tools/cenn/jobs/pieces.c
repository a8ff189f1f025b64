#include "tools/cenn/jobs/pieces.h"

#include <stdlib.h>
#include <string.h>

#include "tools/formats/error.h"

enum {
    VERSION = 1,
    MAX_PIECES = 1 << 22
};

static const struct {
    const char *format, *key;
} kinds[] = {[SWEEP_RUNS] = {"cenn-sweep", "runs"}, [MODEL_PARTS] = {"cenn-shard", "parts"}};

json_t *pieces_document(const Pieces *pieces)
{
    return allocated(json_pack("{s:s, s:i, s:O, s:I, s:O}", "format", kinds[pieces->kind].format,
                               "version", VERSION, "settings", pieces->settings, "total",
                               (json_int_t)pieces->total, kinds[pieces->kind].key, pieces->list));
}

Pieces pieces_read(const char *path)
{
    const Document document = document_load(path, "sweep or shard", or_exit);
    const char *format = json_string_value(json_object_get(document.root, "format"));
    const PieceKind kind =
        format && strcmp(format, kinds[SWEEP_RUNS].format) == 0 ? SWEEP_RUNS : MODEL_PARTS;
    document_check(&document, kinds[kind].format, VERSION);
    const Pieces pieces = {
        kind, json_incref(json_object_get(document.root, "settings")),
        (size_t)document_integer(&document, document.root, "total", 1, MAX_PIECES),
        json_incref(json_object_get(document.root, kinds[kind].key))};
    if (!json_is_object(pieces.settings) || !json_is_array(pieces.list))
        fail("%s: damaged: \"settings\" or \"%s\" is missing", path, kinds[kind].key);
    json_decref(document.root);
    return pieces;
}

Pieces pieces_merge(char *const paths[], size_t count)
{
    Pieces all = {0};
    for (size_t f = 0; f < count; f++) {
        Pieces some = pieces_read(paths[f]);
        if (f == 0) {
            all = (Pieces){some.kind, json_incref(some.settings), some.total, json_array()};
            for (size_t p = 0; p < all.total; p++)
                document_append(all.list, json_null());
        }
        const char *differs = some.kind != all.kind ? "format"
                              : some.total != all.total
                                  ? "total"
                                  : document_difference(some.settings, all.settings);
        if (differs)
            fail("%s: not of the same job as %s: \"%s\" differs", paths[f], paths[0], differs);
        for (size_t p = 0; p < json_array_size(some.list); p++) {
            json_t *piece = json_array_get(some.list, p);
            const long long index = document_integer(&(Document){paths[f], .messages = or_exit},
                                                     piece, "index", 0, (long long)all.total - 1);
            json_array_set(all.list, (size_t)index, piece);
        }
        pieces_free(&some);
    }
    for (size_t p = 0; p < all.total; p++)
        if (json_is_null(json_array_get(all.list, p)))
            fail("a shard is missing: no file has number %zu of the %zu %s", p + 1, all.total,
                 kinds[all.kind].key);
    return all;
}

void pieces_free(Pieces *pieces)
{
    json_decref(pieces->settings);
    json_decref(pieces->list);
}
