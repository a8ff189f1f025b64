/* Teaches two layers to shift images to the east, and prints the error as it falls. */
#include <cenn/cenn.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    IMAGES = 64,
    SIDE = 9,
    CELLS = IMAGES * SIDE * SIDE,
    LAYERS = 2,
    TAPS = LAYERS * 3 * 3,
    WEIGHTS = 2 * TAPS + LAYERS
};

static float u[CELLS], y[CELLS], weights[WEIGHTS], gradient[WEIGHTS];

static void check(cenn_status status)
{
    if (status) {
        (void)fprintf(stderr, "%s\n", cenn_status_message(status));
        exit(1);
    }
}

int main(void)
{
    for (int c = 0; c < CELLS; c++)
        u[c] = (float)(c * c % 1009) / 1009 - 0.5F;
    const cenn_batch inputs = cenn_batch_of(cenn_plane_f32(u, SIDE, SIDE, SIDE), IMAGES),
                     outputs = cenn_batch_of(cenn_plane_f32(y, SIDE, SIDE, SIDE), IMAGES);
    cenn_network network = CENN_NETWORK_INIT;
    cenn_network_gradients gradients = CENN_NETWORK_GRADIENTS_INIT;
    network.layers = LAYERS;
    network.k = 3;
    network.a = weights, gradients.a = gradient;
    network.b = weights + TAPS, gradients.b = gradient + TAPS;
    network.bias = weights + TAPS + TAPS, gradients.bias = gradient + TAPS + TAPS;
    check(cenn_pool_open(0, &network.pool));

    size_t bytes;
    check(cenn_network_workspace(&network, &inputs, &bytes));
    void *workspace = malloc(bytes);
    for (int step = 0; step <= 100; step++) {
        check(cenn_network_forward(&network, &inputs, &outputs, workspace, bytes));
        double error = 0;
        for (int c = 0; c < CELLS; c++) {
            y[c] -= c % SIDE ? u[c - 1] : 0; /* y becomes the gradient of half the squared error */
            error += y[c] * y[c] / CELLS;
        }
        check(cenn_network_backward(&network, &outputs, &gradients, workspace, bytes));
        for (int w = 0; w < WEIGHTS; w++)
            weights[w] -= gradient[w] / CELLS;
        if (step % 20 == 0)
            printf("%.6f\n", error);
    }
    free(workspace);
    cenn_pool_close(network.pool);
    return 0;
}
