/* The network call, and the pool. */
#include "tools/python/native/arrays.h"

typedef struct {
    PyObject *weights[3], *slope, *boundary, *pool;
    cenn_network network;
} NetworkArguments;

/* Takes the three arrays A, B and b, or their gradients. */
static void take_weights(Call *call, const cenn_network *network, const Operand *like,
                         PyObject *const arrays[3], void *weights[3])
{
    const size_t channels = (size_t)network->channels,
                 taps = (size_t)network->k * (size_t)network->k,
                 biases = (size_t)network->layers * channels * bytes_per_cell(like->plane.type);
    const size_t per_bias[] = {channels * taps, (size_t)network->in_channels * taps, 1};
    for (int w = 0; w < 3; w++)
        weights[w] = take_bytes(call, arrays[w], biases * per_bias[w]);
}

static void take_network(Call *call, NetworkArguments *given, const Operand *like)
{
    cenn_network *network = &given->network;
    void *weights[3];
    take_weights(call, network, like, given->weights, weights);
    network->a = weights[0];
    network->b = weights[1];
    network->bias = weights[2];
    network->slope = take_slope(call, given->slope);
    network->boundary = take_boundary(call, given->boundary);
    network->pool = take_pool(call, given->pool);
}

PyObject *py_network_forward(Call *call, PyObject *arguments)
{
    NetworkArguments given = {.network = CENN_NETWORK_INIT};
    cenn_network *network = &given.network;
    PyObject *inputs, *out, *workspace = NULL;
    if (!PyArg_ParseTuple(arguments, "(OOOOO)(iiii)OpOO", &given.weights[0], &given.weights[1],
                          &given.weights[2], &given.slope, &given.boundary, &network->layers,
                          &network->k, &network->channels, &network->in_channels, &inputs,
                          &network->keep, &out, &given.pool))
        return NULL;
    const Operand *u = take_batch(call, "u", inputs);
    const Operand *output = take_batch(call, "out", out);
    take_network(call, &given, u);
    size_t bytes = 0;
    cenn_status status =
        call->failed ? CENN_OK : cenn_network_workspace(network, &u->batch, &bytes);
    if (!call->failed && !status) {
        workspace = empty_bytes(bytes);
        call->failed = !workspace;
    }
    void *memory = take_bytes(call, workspace ? workspace : Py_None, bytes);
    if (memory) {
        release_gil(call);
        status = cenn_network_forward(network, &u->batch, &output->batch, memory, bytes);
    }
    if (!deliver(call, status))
        Py_CLEAR(workspace);
    return workspace;
}

PyObject *py_network_backward(Call *call, PyObject *arguments)
{
    NetworkArguments given = {.network = CENN_NETWORK_INIT};
    cenn_network *network = &given.network;
    PyObject *outputs, *workspace, *out[4];
    if (!PyArg_ParseTuple(arguments, "(OOOOO)(iiii)OO(OOOO)O", &given.weights[0], &given.weights[1],
                          &given.weights[2], &given.slope, &given.boundary, &network->layers,
                          &network->k, &network->channels, &network->in_channels, &outputs,
                          &workspace, &out[0], &out[1], &out[2], &out[3], &given.pool))
        return NULL;
    const Operand *grad = take_batch(call, "grad", outputs);
    const cenn_batch of_u =
        out[3] == Py_None ? (cenn_batch){0} : take_batch(call, "u", out[3])->batch;
    const size_t bytes = call->failed ? 0 : (size_t)PyObject_Length(workspace);
    void *weights[3], *memory = take_bytes(call, workspace, bytes);
    take_network(call, &given, grad);
    take_weights(call, network, grad, out, weights);
    const cenn_network_gradients gradients = {sizeof gradients, weights[0], weights[1], weights[2],
                                              of_u};
    return none_if(RUN_WITHOUT_GIL(
        call, cenn_network_backward(network, &grad->batch, &gradients, memory, bytes)));
}

static void close_pool(PyObject *capsule)
{
    cenn_pool_close(PyCapsule_GetPointer(capsule, POOL_CAPSULE));
}

PyObject *py_open_pool(Call *call, PyObject *arguments)
{
    int threads;
    cenn_pool *pool;
    if (!PyArg_ParseTuple(arguments, "i", &threads) ||
        !deliver(call, cenn_pool_open(threads, &pool)))
        return NULL;
    PyObject *capsule = PyCapsule_New(pool, POOL_CAPSULE, close_pool);
    if (!capsule)
        cenn_pool_close(pool);
    return capsule;
}
