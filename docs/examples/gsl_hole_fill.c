/* Fills the hole in a ring, with GSL integrating and cenn as its right-hand side. */
#include <cenn/cenn.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_odeiv2.h>
#include <stdio.h>

enum {
    ROWS = 4,
    COLS = 8,
    CELLS = ROWS * COLS
};

typedef struct {
    cenn_plane a, drive;
    cenn_boundary boundary;
} Network;

static int right_hand_side(double t, const double x[], double dxdt[], void *parameters)
{
    const Network *network = parameters;
    const cenn_plane state = cenn_plane_f64(x, ROWS, COLS, COLS);
    const cenn_plane slope = cenn_plane_f64(dxdt, ROWS, COLS, COLS);
    (void)t;
    return cenn_derivative(&network->a, network->boundary, &state, &network->drive, &slope)
               ? GSL_EBADFUNC
               : GSL_SUCCESS;
}

int main(void)
{
    const char *picture = "###..###"
                          "#.#..#.."
                          "#.#..#.#"
                          "###..###";
    const double a[9] = {0, 1, 0, 1, 3, 1, 0, 1, 0}, b = 4, z = -1;
    double u[CELLS], x[CELLS], drive[CELLS], t = 0;
    for (int c = 0; c < CELLS; c++) {
        u[c] = picture[c] == '#' ? 1 : -1; /* black is +1 */
        x[c] = 1;
    }

    Network network = {cenn_plane_f64(a, 3, 3, 3),
                       cenn_plane_f64(drive, ROWS, COLS, COLS),
                       {CENN_BOUNDARY_FIXED, -1}};
    const cenn_plane control = cenn_plane_f64(&b, 1, 1, 1),
                     input = cenn_plane_f64(u, ROWS, COLS, COLS);
    if (cenn_drive(&control, z, network.boundary, &input, &network.drive) != CENN_OK)
        return 1;

    const gsl_odeiv2_system system = {right_hand_side, NULL, CELLS, &network};
    gsl_odeiv2_driver *driver =
        gsl_odeiv2_driver_alloc_y_new(&system, gsl_odeiv2_step_rkf45, 0.1, 1e-6, 0);
    const int status = gsl_odeiv2_driver_apply(driver, &t, 30, x);
    gsl_odeiv2_driver_free(driver);
    for (int c = 0; c < CELLS; c++)
        printf("%c%s", x[c] > 0 ? '#' : '.', c % COLS == COLS - 1 ? "\n" : "");
    return status != GSL_SUCCESS;
}
