#include <cenn/cenn.h>
#include <math.h>
#include <stdlib.h>

#include "tools/cenn/commands.h"
#include "tools/cenn/report.h"
#include "tools/cenn/run/planes.h"
#include "tools/cenn/run/writer.h"
#include "tools/formats/error.h"
#include "tools/formats/image/image.h"

typedef struct {
    RunRequest request;
    Planes planes;
    Writer writer;
    ProgressBar bar;
    /* Over the images so far: the longest time, all the steps, and whether every one settled. */
    cenn_simulation_outcome total;
    size_t images;
    double seconds;
} Run;

static int take_frame(void *user, const cenn_plane *state, double time)
{
    (void)time;
    write_frame(&((Run *)user)->writer, state);
    return 0;
}

static int show_progress(void *user, double fraction)
{
    Run *run = user;
    if (run->request.simulation.time != CENN_UNTIL_SETTLED)
        return progress_bar_update(&run->bar, fraction);
    char text[64];
    (void)snprintf(text, sizeof text, "until it settles: %.2f%% of the time allowed",
                   100 * fraction);
    progress_bar_say(&run->bar, text);
    return 0;
}

static void run_image(Run *run, const cenn_plane *input)
{
    cenn_simulation s = run->request.simulation;
    const cenn_plane state = initial_state(&run->request, &run->planes, input);
    s.a = run->planes.a;
    s.b = run->planes.b;
    s.bias_map = run->planes.bias_map;
    s.frozen = run->planes.frozen;
    s.frame = run->request.frames ? take_frame : NULL;
    s.progress = show_progress;
    s.user = run;

    cenn_simulation_outcome outcome;
    run->bar = progress_bar_start("running");
    const cenn_status status = cenn_simulate(&s, input, &state, &outcome);
    run->seconds += progress_bar_finish(&run->bar);
    if (status == CENN_ERROR_DIVERGED)
        fail("the run diverged by t = %g; --step %g is too large", outcome.time, s.step);
    if (status)
        fail("the run failed: %s", cenn_status_message(status));
    write_result(&run->writer, &state);
    free(state.data);
    run->total.time = fmax(run->total.time, outcome.time);
    run->total.steps += outcome.steps;
    run->total.settled &= outcome.settled;
    run->images++;
}

static void report(const Run *run)
{
    const cenn_simulation_outcome total = run->total;
    if (!total.settled && run->request.simulation.time == CENN_UNTIL_SETTLED)
        warn("gave up at t = %g without settling; see --max-time, --time and --step", total.time);
    if (run->request.json) {
        print_json(json_pack("{s:f, s:b, s:I, s:f, s:I, s:I}", "time", total.time, "settled",
                             total.settled, "steps", (json_int_t)total.steps, "seconds",
                             run->seconds, "frames", (json_int_t)run->writer.frame_count, "images",
                             (json_int_t)run->images));
        return;
    }
    FILE *file = output_is_standard(run->request.output) ? stderr : stdout;
    if (run->images > 1)
        (void)fprintf(file, "%zu images: ", run->images);
    (void)fprintf(file, "%s t = %.10g (%llu steps, %.3f s)\n",
                  total.settled ? "settled by" : "still moving at", total.time,
                  (unsigned long long)total.steps, run->seconds);
}

void command_run(int argc, char **argv)
{
    Run run = {parse_run_request(argc, argv), .total.settled = true};
    const RunRequest *request = &run.request;
    Input input;
    input_open(&input, request->image);
    run.planes = planes_read(request);
    do { /* a result is written before the next image is waited for */
        const cenn_plane image = image_next(&input, request->type, false);
        if (!image_can_append(request->output) && image_follows(&input))
            fail("%s: more than one image, and only .pgm, .pbm or '-' can take their results",
                 input.path);
        if (run.images == 0)
            writer_open(&run.writer, request);
        run_image(&run, &image);
        free(image.data);
    } while (image_follows(&input));
    writer_close(&run.writer);
    input_close(&input);
    report(&run);
    planes_free(&run.planes);
}
