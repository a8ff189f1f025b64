/* Calls what halide_generator.cpp made, on padded rows. */
#include <HalideRuntime.h>
#include <stdlib.h>

#include "bench/peers/peer.h"

enum {
    Y,
    U,
    A,
    B,
    OUT,
    BUFFERS
};

typedef struct halide_buffer_t Buffer;
typedef int Layer(Buffer *y, Buffer *u, Buffer *a, Buffer *b, float bias, float slope, Buffer *out);
Layer halide_layer_k3_1, halide_layer_k5_1, halide_layer_k5_2; /* by K and passes */

typedef struct {
    const PeerProblem *problem;
    Buffer buffers[BUFFERS];
    struct halide_dimension_t padded[2], taps, plain[2];
} Self;

static const char *version(void)
{
    return HALIDE_VERSION;
}

/* A row must hold a whole vector. */
static void *create(const PeerProblem *p)
{
    Self *self = p->cols >= 16 ? malloc(sizeof *self) : NULL;
    if (!self)
        return NULL;
    *self = (Self){p, .padded = {{0, p->cols, 1, 0}, {0, p->rows, p->padded_stride, 0}},
                   .taps = {0, p->k * p->k, 1, 0},
                   .plain = {{0, p->cols, 1, 0}, {0, p->rows, p->cols, 0}}};
    const float *cells[BUFFERS] = {p->padded_y, p->padded_u, p->a, p->b, p->out};
    for (int b = 0; b < BUFFERS; b++)
        self->buffers[b] = (Buffer){.host = (uint8_t *)cells[b],
                                    .type = {halide_type_float, 32, 1},
                                    .dimensions = b == A || b == B ? 1 : 2,
                                    .dim = b <= U   ? self->padded
                                           : b <= B ? &self->taps
                                                    : self->plain};
    return self;
}

static void run(void *context, size_t calls)
{
    Self *self = context;
    const PeerProblem *p = self->problem;
    Buffer *b = self->buffers;
    Layer *layer = p->k == 3      ? halide_layer_k3_1
                   : p->cols < 32 ? halide_layer_k5_1
                                  : halide_layer_k5_2;
    while (calls--)
        layer(&b[Y], &b[U], &b[A], &b[B], p->bias, p->slope, &b[OUT]);
}

const Peer peer_halide = {"halide", false, false, 1, version, create, run, NULL, free, PEER_FLOATS};
