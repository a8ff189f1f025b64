/* The images that a run writes: its results, and the frames of its evolution. */
#ifndef CENN_TOOLS_RUN_WRITER_H
#define CENN_TOOLS_RUN_WRITER_H

#include "tools/cenn/run/request.h"
#include "tools/formats/output.h"

typedef struct {
    const RunRequest *request;
    bool appends; /* results go to `output`, which can hold any number of them */
    Output output;
    size_t frame_count;
} RunWriter;

/* Opens the output, and removes an earlier run's frames. Do not move the writer afterwards. */
void writer_open(RunWriter *writer, const RunRequest *request);

/* Writes the output, computing it in place of the state. A .npy file gets the state itself. */
void write_result(const RunWriter *writer, const ChainLink *link, const cenn_plane *state);
void write_frame(RunWriter *writer, const ChainLink *link, const cenn_plane *state);
void writer_close(RunWriter *writer);

#endif
