#include <cenn/cenn.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

#include "tools/cenn/commands.h"
#include "tools/cenn/interrupt.h"
#include "tools/cenn/options/options.h"
#include "tools/cenn/report.h"
#include "tools/formats/error.h"
#include "tools/formats/image/image.h"
#include "tools/formats/number.h"
#include "tools/formats/setting.h"
#include "tools/formats/template.h"

enum {
    PANELS = 4,
    GAP = 2,          /* between panels, before they are enlarged */
    LEAST_SIDE = 128, /* pixels; smaller pairs are enlarged */
    DRAWN_PAIRS = 4
};

static const Usage usage = {
    "learn",
    "INPUT TARGET [INPUT TARGET]...",
    1,
    INT_MAX,
    "Finds a template that turns each input picture into its target, and writes a file for\n"
    "'cenn run'. It searches over the settings that you do not give, trying the simplest first.\n"
    "If no template is exact, or on Ctrl-C, it writes the best one found and says so.",
    "cenn learn before.png after.png -o mine.tem"};

static const char *const symmetries[] = {"any",   "isotropic", "left-right", "up-down",
                                         "point", "none",      NULL};

typedef struct {
    cenn_learning_options options;
    const char *output, *picture;
    bool json;
    Positionals files;
    size_t count;
    cenn_plane *inputs, *targets;
} LearnRequest;

static void parse_start(cenn_learning_options *o, const char *state, const char *boundary)
{
    if (state)
        o->start = strcasecmp(state, "input") == 0 ? CENN_START_INPUT : CENN_START_NUMBER;
    if (state && o->start == CENN_START_NUMBER &&
        !(parse_number(state, &o->state) && fabs(o->state) <= 1e6))
        fail_usage("--state takes a number or input, not '%s'", state);
    o->any_boundary = !boundary;
    if (boundary && !(parse_boundary(boundary, &o->boundary) && fabs(o->boundary.value) <= 1e6))
        fail_usage("--boundary takes a number, zero-flux or periodic, not '%s'", boundary);
}

static LearnRequest parse_job(int argc, char **argv)
{
    LearnRequest job = {.options = CENN_LEARNING_OPTIONS_INIT};
    cenn_learning_options *o = &job.options;
    const char *state = NULL, *boundary = NULL;
    int symmetry = 0;
    o->threads = 0;
    const Option options[] = {
        {"output", "FILE", "the template to write", .text = &job.output, .letter = 'o',
         .required = true},
        {"picture", "IMAGE", "also draw input, target, result and difference",
         .text = &job.picture},
        {"radius", "R", "1 for 3x3, up to 3 (default: 1, or more if uncoupled)",
         .integer = &o->radius, .low = 1, .high = CENN_MAX_LEARNED_RADIUS},
        {"symmetry", "NAME", "isotropic, left-right, up-down, point or none", .choice = &symmetry,
         .names = symmetries},
        {"state", "NUMBER|input", "the initial state (default: any of 0, 1, -1 and input)",
         .text = &state},
        {"boundary", "KIND", "a number, zero-flux or periodic (default: -1, or another if needed)",
         .text = &boundary},
        {"rounds", "N", "the most rounds of gradient descent", .integer = &o->rounds, .low = 0,
         .high = 1e6},
        {"budget", "SECONDS", "when to stop searching", .number = &o->seconds, .low = 1e-3,
         .high = 1e9},
        seed_option(&o->seed),
        threads_option(&o->threads),
        json_option(&job.json),
        {0},
    };
    job.files = parse_options(argc, argv, &usage, options);
    o->symmetry = (cenn_symmetry)symmetry;
    parse_start(o, state, boundary);
    if (job.files.count % 2)
        fail_usage("the files come in pairs, an input and then its target, but %s has no target",
                   job.files.items[job.files.count - 1]);
    job.count = (size_t)job.files.count / 2;
    output_check_model(job.output, (const char *const *)job.files.items, 2 * job.count, or_exit);
    if (job.picture) {
        image_check_output(job.picture, or_exit);
        output_check_model(job.picture, (const char *const *)job.files.items, 2 * job.count,
                           or_exit);
        if (strcmp(job.picture, job.output) == 0)
            fail_usage("--picture and --output are both %s", job.output);
    }
    return job;
}

static void read_pairs(LearnRequest *job)
{
    job->inputs = allocate(job->count, sizeof *job->inputs);
    job->targets = allocate(job->count, sizeof *job->targets);
    bool blank = true;
    for (size_t pair = 0; pair < job->count; pair++) {
        char **names = job->files.items + 2 * pair;
        const cenn_plane input = job->inputs[pair] = image_read(names[0], CENN_F32, or_exit),
                         target = job->targets[pair] = image_read(names[1], CENN_F32, or_exit);
        if (input.rows != target.rows || input.cols != target.cols)
            fail("%s is %zux%zu, but its target %s is %zux%zu", names[0], input.cols, input.rows,
                 names[1], target.cols, target.rows);
        const float *cells = target.data;
        for (size_t c = 0; c < target.rows * target.cols; c++) {
            if (fabsf(cells[c]) > 1)
                fail("%s holds %g, but outputs run from -1 to 1", names[1], cells[c]);
            blank &= cells[c] == get_cell(job->targets, 0, 0);
        }
    }
    if (blank)
        fail("%s%s blank, so there is nothing to learn; a target must show both ink and paper",
             job->files.items[1], job->count > 1 ? " and the other targets are" : " is");
}

static int show_progress(void *bar, double fraction)
{
    char text[64];
    (void)snprintf(text, sizeof text, "until one is exact: %.0f%% of the rounds", 100 * fraction);
    progress_bar_say(bar, text);
    return was_interrupted();
}

static cenn_template *template_of(const cenn_learned *learned, const char *description)
{
    const size_t k = learned->k;
    const cenn_template_layer layer = {learned->bias, 1,
                                       learned->start == CENN_START_INPUT ? CENN_INITIAL_IMAGE
                                                                          : CENN_INITIAL_NUMBER,
                                       learned->state};
    cenn_template_spec spec = CENN_TEMPLATE_SPEC_INIT;
    spec.description = description;
    spec.a = cenn_plane_f64(learned->a, k, k, (ptrdiff_t)k);
    spec.b = cenn_plane_f64(learned->b, k, k, (ptrdiff_t)k);
    spec.layers = &layer;
    spec.layer_count = 1;
    spec.boundary = learned->boundary;
    return template_create(&spec, or_exit);
}

static cenn_plane result_of(const cenn_template *template, const cenn_plane *input)
{
    const cenn_plane state = plane_create(input->rows, input->cols, CENN_F32, or_exit);
    const cenn_simulation simulation = template_simulation(template, CENN_F32, or_exit);
    cenn_template_initial_state(template, input, NULL, &state);
    const cenn_status status = cenn_simulate(&simulation, input, &state, NULL);
    if (status)
        fail("the run failed: %s", cenn_status_message(status));
    return state;
}

/* Draws a row for each of the first pairs: input, target, result, and their difference in black. */
static void draw(const LearnRequest *job, const cenn_template *template)
{
    const size_t count = job->count < DRAWN_PAIRS ? job->count : DRAWN_PAIRS;
    size_t rows = 0, cols = 0, side = 1;
    for (size_t pair = 0; pair < count; pair++) {
        const cenn_plane *input = &job->inputs[pair];
        rows += input->rows + GAP;
        cols = input->cols > cols ? input->cols : cols;
        side = input->rows > side ? input->rows : side;
    }
    const size_t zoom = 1 + (LEAST_SIDE - 1) / (cols > side ? cols : side);
    const cenn_plane sheet =
        plane_create(zoom * (rows + GAP), zoom * (PANELS * (cols + GAP) + GAP), CENN_F32, or_exit);
    for (size_t pair = 0, top = GAP; pair < count; top += job->inputs[pair++].rows + GAP) {
        const cenn_plane *input = &job->inputs[pair], result = result_of(template, input);
        for (size_t i = 0; i < zoom * input->rows; i++) {
            for (size_t j = 0; j < zoom * input->cols; j++) {
                const double target = get_cell(&job->targets[pair], i / zoom, j / zoom),
                             y = fmax(-1, fmin(get_cell(&result, i / zoom, j / zoom), 1));
                const double panels[] = {get_cell(input, i / zoom, j / zoom), target, y,
                                         fabs(y - target) - 1};
                for (size_t p = 0; p < PANELS; p++)
                    set_cell(&sheet, zoom * top + i, zoom * (GAP + p * (cols + GAP)) + j,
                             panels[p]);
            }
        }
        free(result.data);
    }
    image_write(job->picture, &sheet, or_exit);
    free(sheet.data);
}

static void describe(const cenn_learned *l, size_t pairs, char *text, size_t size)
{
    char detail[96];
    if (l->margin > 0)
        (void)snprintf(detail, sizeof detail, "; every tap may be off by up to %.3g%%",
                       100 * l->margin);
    else if (l->noise > 0)
        (void)snprintf(detail, sizeof detail, "; it survived %.3g%% of noise in the taps",
                       100 * l->noise);
    else if (l->exact && l->rms == 0)
        (void)snprintf(detail, sizeof detail, "%s",
                       l->cut_short ? "" : ", with little room for noise in the taps");
    else
        (void)snprintf(detail, sizeof detail,
                       ": %.3g%% of the cells are wrong, and the RMS error is %.3g", 100 * l->error,
                       l->rms);
    (void)snprintf(text, size, "%s on %zu pair%s%s", l->exact ? "exact" : "not exact", pairs,
                   pairs == 1 ? "" : "s", detail);
}

static void report(const LearnRequest *job, const cenn_learned *l, const char *text, double seconds)
{
    if (was_interrupted())
        warn("interrupted; %s has the best template so far", job->output);
    else if (l->cut_short)
        warn("the --budget ran out; %s has the best template so far", job->output);
    else if (!l->exact)
        warn("no exact template was found, and the task may need more than one; %s has the best. "
             "More --rounds or a larger --radius may do better",
             job->output);
    if (job->json)
        print_json(json_pack(
            "{s:b, s:f, s:f, s:f, s:f, s:I, s:s, s:b, s:f}", "exact", l->exact, "error", l->error,
            "rms", l->rms, "margin", l->margin, "noise", l->noise, "radius", (json_int_t)l->k / 2,
            "symmetry", symmetries[l->symmetry], "cut_short", l->cut_short, "seconds", seconds));
    else
        printf("%s\nfound in %.2f s\n", text, seconds);
}

void command_learn(int argc, char **argv)
{
    LearnRequest job = parse_job(argc, argv);
    read_pairs(&job);
    ProgressBar bar = progress_bar_start("learning");
    job.options.progress = show_progress;
    job.options.user = &bar;
    cenn_learned learned = CENN_LEARNED_INIT;
    interrupt_catch();
    const cenn_status status =
        cenn_learn(&job.options, job.count, job.inputs, job.targets, &learned);
    const double seconds = progress_bar_finish(&bar);
    if (status && status != CENN_ERROR_CANCELLED)
        fail("learning failed: %s", cenn_status_message(status));

    char description[160];
    describe(&learned, job.count, description, sizeof description);
    cenn_template *template = template_of(&learned, description);
    char *text = template_text(template, or_exit);
    output_write(job.output, text, strlen(text), or_exit);
    if (job.picture)
        draw(&job, template);
    interrupt_release();
    report(&job, &learned, text, seconds);
    free(text);
    cenn_template_destroy(template);
    for (size_t pair = 0; pair < job.count; pair++) {
        free(job.inputs[pair].data);
        free(job.targets[pair].data);
    }
    free(job.inputs);
    free(job.targets);
    interrupt_pass_on();
}
