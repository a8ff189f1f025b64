/* The images that a run writes: its results, and the frames of its evolution. */
#ifndef CENN_TOOLS_RUN_WRITER_H
#define CENN_TOOLS_RUN_WRITER_H

#include "tools/cenn/run/request.h"
#include "tools/formats/output.h"

typedef struct {
    const RunRequest *request;
    bool appends; /* to `output`, which can take any number of results */
    Output output;
    size_t frame_count;
} RunWriter;

/* Also clears the folder of an earlier run's frames. The writer must then stay where it is. */
void writer_open(RunWriter *writer, const RunRequest *request);

/* Turns the state into the output, unless the file is to hold the state. */
void write_result(const RunWriter *writer, const ChainLink *link, const cenn_plane *state);
void write_frame(RunWriter *writer, const ChainLink *link, const cenn_plane *state);
void writer_close(RunWriter *writer);

#endif
