#include "tools/cenn/run/writer.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cenn/run/planes.h"
#include "tools/formats/error.h"
#include "tools/formats/image/image.h"

static const char *frame_path(const RunRequest *request, size_t number, char path[PATH_MAX])
{
    if (snprintf(path, PATH_MAX, "%s/%06zu.png", request->frames, number) >= PATH_MAX)
        fail_to("write", request->frames, ENAMETOOLONG);
    return path;
}

/*
 * Removes the frames 000000.png and on, up to the first gap. It goes backwards to leave no new gap.
 */
static void clear_frames(const RunRequest *request)
{
    char path[PATH_MAX];
    const char *inputs[] = {request->image, request->state, request->bias_map, request->freeze};
    if (mkdir(request->frames, 0777) != 0 && errno != EEXIST)
        fail_to("create", request->frames, errno);
    size_t count = 0;
    for (; access(frame_path(request, count, path), F_OK) == 0; count++)
        for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++)
            output_check_apart(path, inputs[i], or_exit);
    while (count--)
        if (unlink(frame_path(request, count, path)) != 0)
            fail_to("remove", path, errno);
}

void writer_open(RunWriter *writer, const RunRequest *request)
{
    *writer = (RunWriter){request, .appends = image_can_append(request->output)};
    if (request->frames)
        clear_frames(request);
    if (writer->appends)
        output_open(&writer->output, request->output, or_exit);
}

static cenn_plane shown_part(const RunRequest *request, const ChainLink *link,
                             const cenn_plane *state)
{
    return request->layer ? chosen_layer(request, link, state) : *state;
}

void write_result(const RunWriter *writer, const ChainLink *link, const cenn_plane *state)
{
    const RunRequest *request = writer->request;
    const cenn_plane shown = shown_part(request, link, state);
    if (!image_is_raw(request->output))
        cenn_system_output(&link->simulation, &shown, &shown);
    if (writer->appends)
        image_append(&writer->output, &shown, request->depth);
    else
        image_write_at_depth(request->output, &shown, request->depth, or_exit);
}

void write_frame(RunWriter *writer, const ChainLink *link, const cenn_plane *state)
{
    char path[PATH_MAX];
    const RunRequest *request = writer->request;
    const cenn_plane shown = shown_part(request, link, state),
                     output = plane_create(shown.rows, shown.cols, shown.type, or_exit);
    cenn_system_output(&link->simulation, &shown, &output);
    image_write_at_depth(frame_path(request, writer->frame_count++, path), &output, request->depth,
                         or_exit);
    free(output.data);
}

void writer_close(RunWriter *writer)
{
    if (writer->appends)
        output_close(&writer->output);
}
