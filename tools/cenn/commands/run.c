#include <cenn/cenn.h>
#include <math.h>
#include <signal.h>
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
    int periodic;
    bool warned_periodic;
} Run;

static volatile sig_atomic_t interrupted;

static void note_interrupt(int number)
{
    (void)number;
    interrupted = 1;
}

/* While the network runs, the first Ctrl-C asks it to stop, and a second ends the program. */
static cenn_status simulate_until_interrupted(const cenn_simulation *s, const cenn_plane *input,
                                              const cenn_plane *state,
                                              cenn_simulation_outcome *outcome)
{
    struct sigaction before,
        asking = {.sa_handler = note_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, NULL, &before);
    if (before.sa_handler != SIG_IGN)
        sigaction(SIGINT, &asking, NULL);
    const cenn_status status = cenn_simulate(s, input, state, outcome);
    sigaction(SIGINT, &before, NULL);
    return status == CENN_ERROR_CANCELLED ? CENN_OK : status;
}

static void choose_step(cenn_simulation *s)
{
    double limit, safe;
    cenn_status status = cenn_step_limit(s, &limit);
    if (status || (status = cenn_default_step(s, &safe)))
        fail("the run failed: %s", cenn_status_message(status));
    if (isnan(s->step) || isinf(limit))
        s->step = safe;
    else if (s->step > limit)
        warn("--step %g is unstable for this template, whose limit is %.3g; --step %g is safe",
             s->step, limit, safe);
}

static int take_frame(void *user, const cenn_plane *state, double time)
{
    (void)time;
    write_frame(&((Run *)user)->writer, state);
    return 0;
}

static int show_progress(void *user, double fraction)
{
    Run *run = user;
    if (run->periodic && !run->warned_periodic)
        warn("the state looks periodic, and will not settle; say when to stop with --time");
    run->warned_periodic |= run->periodic;
    if (run->request.simulation.time != CENN_UNTIL_SETTLED)
        return progress_bar_update(&run->bar, fraction) || interrupted;
    char text[64];
    (void)snprintf(text, sizeof text, "until it settles: %.2f%% of the time allowed",
                   100 * fraction);
    progress_bar_say(&run->bar, text);
    return interrupted;
}

static void run_image(Run *run, const cenn_plane *input)
{
    cenn_simulation s = run->request.simulation;
    const cenn_plane state = initial_state(&run->request, &run->planes, input);
    s.b = run->planes.b;
    s.bias_map = run->planes.bias_map;
    s.frozen = run->planes.frozen;
    s.frame = run->request.frames ? take_frame : NULL;
    s.progress = show_progress;
    s.user = run;
    s.periodic = &run->periodic;

    cenn_simulation_outcome outcome;
    run->bar = progress_bar_start("running");
    const cenn_status status = simulate_until_interrupted(&s, input, &state, &outcome);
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
    const double step = run->request.simulation.step;
    if (interrupted)
        warn("interrupted; the output is the state at t = %g", total.time);
    else if (!total.settled && run->request.simulation.time == CENN_UNTIL_SETTLED)
        warn("gave up at t = %g without settling; see --max-time, --time and --step", total.time);
    if (run->request.json) {
        print_json(json_pack("{s:f, s:b, s:f, s:I, s:f, s:I, s:I}", "time", total.time, "settled",
                             total.settled, "step", step, "steps", (json_int_t)total.steps,
                             "seconds", run->seconds, "frames", (json_int_t)run->writer.frame_count,
                             "images", (json_int_t)run->images));
        return;
    }
    FILE *file = output_is_standard(run->request.output) ? stderr : stdout;
    if (run->images > 1)
        (void)fprintf(file, "%zu images: ", run->images);
    (void)fprintf(file, "%s t = %.10g (%llu steps of %g, %.3f s)\n",
                  total.settled ? "settled by" : "still moving at", total.time,
                  (unsigned long long)total.steps, step, run->seconds);
}

void command_run(int argc, char **argv)
{
    Run run = {parse_run_request(argc, argv), .total.settled = true};
    const RunRequest *request = &run.request;
    Input input;
    input_open(&input, request->image);
    run.planes = planes_read(request);
    run.request.simulation.a = run.planes.a;
    choose_step(&run.request.simulation);
    do { /* a result is written before the next image is waited for */
        const cenn_plane image = image_next(&input, request->type, false);
        if (!image_can_append(request->output) && image_follows(&input))
            fail("%s: more than one image, and only .pgm, .pbm or '-' can take their results",
                 input.path);
        if (run.images == 0)
            writer_open(&run.writer, request);
        run_image(&run, &image);
        free(image.data);
    } while (!interrupted && image_follows(&input));
    writer_close(&run.writer);
    input_close(&input);
    report(&run);
    planes_free(&run.planes);
    if (interrupted) { /* so that a shell's loop ends too */
        (void)fflush(stdout);
        (void)raise(SIGINT);
    }
}
