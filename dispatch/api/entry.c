/* The public kernels. Each checks its arguments and then calls the variant in use. */
#include <cenn/dynamics.h>

#include "dispatch/api/checks.h"
#include "dispatch/cpu/variants.h"

/* With the checks inlined, their state stays in registers. */
#define ENTRY __attribute__((flatten))

static inline void check_stencil(Checks *checks, const cenn_plane *weights, cenn_boundary boundary,
                                 const cenn_plane *input, const cenn_plane *out)
{
    start_checks(checks, out, false);
    check_output(checks, out);
    check_input(checks, input);
    check_template(checks, weights, weights);
    check_boundary(checks, boundary);
}

ENTRY cenn_status cenn_drive(const cenn_plane *b, double bias, cenn_boundary boundary,
                             const cenn_plane *u, const cenn_plane *drive)
{
    Checks checks;
    check_stencil(&checks, b, boundary, u, drive);
    if (!checks.status)
        cenn_kernels(drive->type)->correlate(b, bias, &(Boundaries){boundary, boundary}, u, drive);
    return checks.status;
}

cenn_status cenn_correlate(const cenn_plane *weights, cenn_boundary boundary,
                           const cenn_plane *image, const cenn_plane *out)
{
    return cenn_drive(weights, 0, boundary, image, out);
}

ENTRY cenn_status cenn_derivative(const cenn_plane *a, cenn_boundary boundary, const cenn_plane *x,
                                  const cenn_plane *drive, const cenn_plane *dxdt)
{
    Checks checks;
    check_stencil(&checks, a, boundary, x, dxdt);
    check_input(&checks, drive);
    if (!checks.status)
        cenn_kernels(dxdt->type)->derivative(a, &(Boundaries){boundary, boundary}, x, drive, dxdt);
    return checks.status;
}

ENTRY cenn_status cenn_activate(cenn_activation activation, const cenn_plane *x,
                                const cenn_plane *y)
{
    Checks checks;
    start_checks(&checks, y, true);
    check_output(&checks, y);
    check_input(&checks, x);
    check_activation(&checks, activation);
    if (!checks.status)
        cenn_kernels(y->type)->activate(activation, x, y);
    return checks.status;
}

ENTRY cenn_status cenn_activate_backward(cenn_activation activation, const cenn_plane *grad,
                                         const cenn_plane *y, const cenn_plane *out)
{
    Checks checks;
    start_checks(&checks, out, true);
    check_output(&checks, out);
    if (grad)
        check_input(&checks, grad);
    check_input(&checks, y);
    check_activation(&checks, activation);
    if (!checks.status)
        cenn_kernels(out->type)->activate_backward(activation, grad, y, out);
    return checks.status;
}

ENTRY cenn_status cenn_layer_forward(const cenn_layer *layer, const cenn_plane *y,
                                     const cenn_plane *u, const cenn_plane *y_next)
{
    Checks checks;
    start_checks(&checks, y_next, false);
    check_output(&checks, y_next);
    check_layer(&checks, layer, y, u);
    if (!checks.status)
        cenn_kernels(y_next->type)->layer_forward(layer, &layer->boundary, y, u, y_next);
    return checks.status;
}

ENTRY cenn_status cenn_layer_backward(const cenn_layer *layer, const cenn_plane *grad,
                                      const cenn_plane *y_next, const cenn_plane *y,
                                      const cenn_plane *u, cenn_gradients *gradients)
{
    if (!layer || !gradients)
        return CENN_ERROR_ARGUMENT;
    Checks checks;
    start_checks(&checks, grad, false);
    check_term_gradients(&checks, &layer->a, &gradients->y, &gradients->a);
    check_term_gradients(&checks, &layer->b, &gradients->u, &gradients->b);
    check_layer(&checks, layer, y, u);
    check_input(&checks, grad);
    check_input(&checks, y_next);
    if (!checks.status)
        cenn_kernels(grad->type)
            ->layer_backward(layer, &layer->boundary, grad, y_next, y, u, gradients);
    return checks.status;
}

ENTRY cenn_status cenn_mean(const cenn_plane *plane, double *mean)
{
    Checks checks;
    start_checks(&checks, plane, false);
    check_input(&checks, plane);
    if (require(&checks, mean, CENN_ERROR_ARGUMENT))
        *mean = cenn_kernels(plane->type)->mean(plane);
    return checks.status;
}

ENTRY cenn_status cenn_update(double rate, const cenn_plane *gradient, const cenn_plane *weights)
{
    Checks checks;
    start_checks(&checks, weights, true);
    check_output(&checks, weights);
    check_input(&checks, gradient);
    if (!checks.status)
        cenn_kernels(weights->type)->update(rate, gradient, weights, weights);
    return checks.status;
}
