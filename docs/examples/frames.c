/* Runs a template frame by frame. usage: frames [NAME | FILE | FILE.m:NAME] */
#include <cenn/cenn.h>
#include <stdio.h>

#define COLS 12

static int show_frames(const cenn_template *t)
{
    float image[COLS] = {1, 1, -1, 1, 1, 1, -1, -1, -1, -1, -1, -1};
    float cells[CENN_MAX_SYSTEM_LAYERS * COLS];
    cenn_simulation simulation = CENN_SIMULATION_INIT;
    cenn_status status = cenn_template_simulation(t, CENN_F32, &simulation);
    const cenn_plane u = cenn_plane_f32(image, 1, COLS, COLS);
    const cenn_plane state = cenn_plane_f32(cells, simulation.layer_count, COLS, COLS);
    cenn_simulator *simulator = NULL;
    if (!status)
        status = cenn_template_initial_state(t, &u, NULL, &state);
    if (!status)
        status = cenn_simulator_open(&simulator, &simulation, &u, &state);
    for (int frame = 0; frame < 8 && !status; frame++) {
        status = cenn_simulator_output(simulator, &state);
        for (int j = 0; j < COLS; j++)
            putchar(cells[j] > 0 ? '#' : '.');
        putchar('\n');
        if (!status)
            status = cenn_simulator_advance(simulator, 3.0, NULL);
    }
    cenn_simulator_close(simulator);
    if (status)
        (void)fprintf(stderr, "%s\n", cenn_status_message(status));
    return status != CENN_OK;
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "components";
    cenn_template *t;
    cenn_template_report report;
    if (cenn_template_load(name, &t, &report) != CENN_OK) {
        (void)fprintf(stderr, "%s:%zu: %s\n", name, report.line, report.message);
        return 1;
    }
    const int failed = show_frames(t);
    cenn_template_destroy(t);
    return failed;
}
