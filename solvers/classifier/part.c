#include "solvers/classifier/part.h"

static bool init_zones(LinearBasis *basis, size_t zones, size_t cells)
{
    const double spacing = (double)cells / (double)zones;
    return basis_init(basis, zones, cells,
                      (WindowShape){(spacing - 1) / 2, spacing, fmax(spacing, 1), true});
}

bool cenn_part_init(Part *part, const cenn_classifier_spec *spec, bool training)
{
    const size_t zones = (size_t)spec->zones, rows = networks_per_part(spec) * zones;
    *part = (Part){.decisions = calloc(decisions_per_part(spec), sizeof *part->decisions),
                   .gradient = allocate_matrix(1, weights_per_network(spec)),
                   .bands = allocate_matrix(rows, spec->cols),
                   .features = allocate_matrix(rows, zones),
                   .feature_grads = allocate_matrix(rows, zones)};
    return part->decisions && part->gradient.data && part->bands.data && part->features.data &&
           part->feature_grads.data && init_zones(&part->down, zones, spec->rows) &&
           init_zones(&part->across, zones, spec->cols) &&
           cenn_workspace_init(&part->workspace, spec, training);
}

void cenn_part_release(Part *part)
{
    cenn_workspace_release(&part->workspace);
    basis_release(&part->down);
    basis_release(&part->across);
    free(part->decisions);
    free(part->gradient.data);
    free(part->bands.data);
    free(part->features.data);
    free(part->feature_grads.data);
}

static cenn_plane as_row(const cenn_plane *matrix)
{
    return cenn_plane_f32(matrix->data, 1, matrix->rows * matrix->cols, 0);
}

static cenn_plane band_of(const Part *part, size_t network)
{
    cenn_plane band = part->bands;
    band.rows = part->features.cols;
    band.data = (float *)band.data + network * band.rows * band.cols;
    return band;
}

static cenn_plane readout_of(const cenn_classifier_spec *spec, const float *weights)
{
    return cenn_plane_f32(weights + readout_offset(spec), (size_t)spec->classes,
                          feature_count(spec), (ptrdiff_t)feature_count(spec));
}

void cenn_part_decide(Part *part, const float *weights)
{
    const cenn_classifier_spec *spec = part->workspace.spec;
    const Kernels *kernels = part->workspace.kernels;
    if (!spec->team) {
        const cenn_plane output = cenn_network_forward(&part->workspace, 0, weights);
        part->decisions[0] = (float)kernels->mean(&output);
        return;
    }
    for (size_t n = 0; n < (size_t)spec->team; n++) {
        const cenn_plane output = cenn_network_forward(&part->workspace, n, weights),
                         band = band_of(part, n);
        kernels->product(&part->down.gather, &output, &band);
    }
    kernels->product(&part->bands, &part->across.spread, &part->features);
    const cenn_plane readout = readout_of(spec, weights), features = as_row(&part->features);
    for (size_t c = 0; c < readout.rows; c++) {
        const cenn_plane row = row_of(&readout, c);
        part->decisions[c] = (float)kernels->dot(&row, &features);
    }
}

/* The workspace's `grad` times `slope` is the gradient of the loss. */
static void descend_network(Part *part, size_t network, double slope, Step step, float *weights)
{
    const Kernels *kernels = part->workspace.kernels;
    const cenn_plane *gradient = &part->gradient;
    cenn_network_backward(&part->workspace, network, weights, gradient->data);
    const double length = step.clip ? fabs(slope) * sqrt(kernels->dot(gradient, gradient)) : 0;
    const cenn_plane own = cenn_plane_f32(weights + network * gradient->cols, 1, gradient->cols, 0);
    kernels->update(step.rate * slope * (length > step.clip ? step.clip / length : 1), gradient,
                    &own, &own);
}

/* Leaves the gradients of the bands in their place. */
static void descend_readout(Part *part, const LossGradient *loss_gradient, double rate,
                            const float *weights)
{
    const Kernels *kernels = part->workspace.kernels;
    const cenn_plane readout = readout_of(part->workspace.spec, weights),
                     features = as_row(&part->features), grads = as_row(&part->feature_grads);
    memset(grads.data, 0, grads.cols * sizeof(float));
    kernels->add_rows(&readout, loss_gradient->count, loss_gradient->which, loss_gradient->slopes,
                      &grads);
    kernels->product(&part->feature_grads, &part->across.gather, &part->bands);
    for (size_t c = 0; c < loss_gradient->count; c++) {
        const cenn_plane row = row_of(&readout, loss_gradient->which[c]);
        kernels->update(rate * loss_gradient->slopes[c], &features, &row, &row);
    }
}

void cenn_part_descend(Part *part, const LossGradient *loss_gradient, Step step, float *weights)
{
    const Workspace *workspace = &part->workspace;
    const cenn_classifier_spec *spec = workspace->spec;
    if (!spec->team) {
        workspace->kernels->rescale(0, 1 / (double)(spec->rows * spec->cols), &workspace->input,
                                    &workspace->grad);
        descend_network(part, 0, loss_gradient->slopes[0], step, weights);
        return;
    }
    descend_readout(part, loss_gradient, step.readout_rate / (double)feature_count(spec), weights);
    for (size_t n = 0; n < (size_t)spec->team; n++) {
        const cenn_plane band = band_of(part, n);
        workspace->kernels->product(&part->down.spread, &band, &workspace->grad);
        descend_network(part, n, 1, step, weights);
    }
}
