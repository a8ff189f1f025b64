#include <cenn/cenn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cenn/commands.h"
#include "tools/cenn/interrupt.h"
#include "tools/cenn/report.h"
#include "tools/cenn/run/planes.h"
#include "tools/cenn/run/writer.h"
#include "tools/formats/error.h"
#include "tools/formats/image/image.h"

typedef struct {
    RunRequest request;
    const ChainLink *link; /* the one that is running, or that ran last */
    Planes planes;
    RunWriter writer;
    ProgressBar bar;
    /* Over the images so far: the longest time, all the steps, and whether every one settled. */
    cenn_simulation_outcome total;
    size_t images;
    unsigned ways; /* a bit for each cenn_way that has been taken */
    double seconds;
    int periodic;
    bool warned_periodic, gave_up;
} ChainRun;

static int take_frame(void *user, const cenn_plane *state, double time)
{
    (void)time;
    ChainRun *run = user;
    write_frame(&run->writer, run->link, state);
    return 0;
}

static int show_progress(void *user, double fraction)
{
    ChainRun *run = user;
    if (run->periodic && !run->warned_periodic)
        warn("the state looks periodic, and may never settle; say when to stop with --time");
    run->warned_periodic |= run->periodic;
    if (run->link->simulation.time != CENN_UNTIL_SETTLED)
        return progress_bar_update(&run->bar, fraction) || was_interrupted();
    char text[64];
    (void)snprintf(text, sizeof text, "until it settles: %.2f%% of the time allowed",
                   100 * fraction);
    progress_bar_say(&run->bar, text);
    return was_interrupted();
}

/* Returns the time that it integrated for. */
static double run_link(ChainRun *run, const cenn_plane *input, cenn_plane *state)
{
    cenn_simulation s = run->link->simulation;
    s.bias_map = run->planes.bias_map;
    s.frozen = run->planes.frozen;
    s.frame = run->request.frames ? take_frame : NULL;
    s.progress = show_progress;
    s.user = run;
    s.periodic = &run->periodic;

    cenn_simulation_outcome outcome;
    run->bar = progress_bar_start("running");
    const cenn_way way =
        run->request.direct ? settle_directly(&s, input, state) : CENN_WAY_INTEGRATION;
    run->ways |= 1U << way;
    if (way != CENN_WAY_INTEGRATION) {
        run->seconds += progress_bar_finish(&run->bar);
        return 0;
    }
    interrupt_catch();
    const cenn_status status = cenn_simulate(&s, input, state, &outcome);
    interrupt_release();
    run->seconds += progress_bar_finish(&run->bar);
    if (status == CENN_ERROR_DIVERGED && s.method == CENN_METHOD_RK45)
        fail("the run diverged by t = %g; the terms grow without bound, or --rtol and --atol "
             "cannot be met",
             outcome.time);
    if (status == CENN_ERROR_DIVERGED)
        fail("the run diverged by t = %g; --step %g is too large%s", outcome.time, s.step,
             s.term_count ? ", or the terms grow without bound" : "");
    if (status && status != CENN_ERROR_CANCELLED)
        fail("the run failed: %s", cenn_status_message(status));
    run->total.steps += outcome.steps;
    run->total.settled &= outcome.settled;
    run->gave_up |= !outcome.settled && s.time == CENN_UNTIL_SETTLED;
    return outcome.time;
}

static void run_image(ChainRun *run, const cenn_plane *image)
{
    const RunRequest *request = &run->request;
    cenn_plane state = {0}, fed = {0};
    double time = 0;
    for (size_t n = 0; n == 0 || (n < request->link_count && !was_interrupted()); n++) {
        const cenn_plane before = state;
        if (n > 0) {
            fed = chosen_layer(request, run->link, &before);
            cenn_system_output(&run->link->simulation, &fed, &fed);
        }
        run->link = &request->links[n];
        state = initial_state(request, &run->planes, run->link, image, n > 0 ? &fed : NULL);
        time += run_link(run, n > 0 && !run->link->fed_as_state ? &fed : image, &state);
        free(before.data);
    }
    write_result(&run->writer, run->link, &state);
    free(state.data);
    run->total.time = fmax(run->total.time, time);
    run->images++;
}

/* Lists the ways that were taken, from `first` on, separated by commas. */
static void list_ways(const ChainRun *run, cenn_way first, char *text, size_t size)
{
    *text = '\0';
    for (cenn_way way = first; cenn_way_name(way); way++) {
        const size_t used = strlen(text);
        if (run->ways >> way & 1)
            (void)snprintf(text + used, size - used, "%s%s", used ? ", " : "", cenn_way_name(way));
    }
}

static void report(const ChainRun *run)
{
    const cenn_simulation_outcome total = run->total;
    const double step = run->link->simulation.step;
    if (was_interrupted())
        warn("interrupted; the output is the state at t = %g", total.time);
    else if (run->gave_up)
        warn("gave up at t = %g without settling; see --max-time, --time and --step", total.time);
    char ways[80];
    list_ways(run, run->request.json ? CENN_WAY_INTEGRATION : CENN_WAY_CLOSED_FORM, ways,
              sizeof ways);
    if (run->request.json) {
        print_json(json_pack("{s:f, s:b, s:f, s:I, s:f, s:I, s:I, s:s}", "time", total.time,
                             "settled", total.settled, "step", step, "steps",
                             (json_int_t)total.steps, "seconds", run->seconds, "frames",
                             (json_int_t)run->writer.frame_count, "images", (json_int_t)run->images,
                             "ways", ways));
        return;
    }
    FILE *file = output_is_standard(run->request.output) ? stderr : stdout;
    if (run->images > 1)
        (void)fprintf(file, "%zu images: ", run->images);
    if (!(run->ways >> CENN_WAY_INTEGRATION & 1)) {
        (void)fprintf(file, "settled directly (%s, %.3f s)\n", ways, run->seconds);
        return;
    }
    if (*ways)
        (void)fprintf(file, "in part directly (%s); the rest ", ways);
    char steps[32] = "adaptive steps";
    if (run->link->simulation.method != CENN_METHOD_RK45)
        (void)snprintf(steps, sizeof steps, "steps of %g", step);
    (void)fprintf(file, "%s t = %.10g (%llu %s, %.3f s)\n",
                  total.settled ? "settled by" : "still moving at", total.time,
                  (unsigned long long)total.steps, steps, run->seconds);
}

void command_run(int argc, char **argv)
{
    ChainRun run = {parse_run_request(argc, argv), .total.settled = true};
    const RunRequest *request = &run.request;
    Input input;
    input_open(&input, request->image, or_exit);
    run.planes = planes_read(request);
    do { /* each result is written before the next image is read */
        const cenn_plane image = image_next(&input, request->type, false);
        if (!image_can_append(request->output) && image_follows(&input))
            fail("%s: more than one image, and only .pgm, .pbm or '-' can take their results",
                 input.path);
        if (run.images == 0)
            writer_open(&run.writer, request);
        run_image(&run, &image);
        free(image.data);
    } while (!was_interrupted() && image_follows(&input));
    writer_close(&run.writer);
    input_close(&input);
    report(&run);
    planes_free(&run.planes);
    free_run_request(request);
    interrupt_pass_on();
}
