// XNNPACK's depthwise convolution, in a layout made outside the timing. It has no backward pass,
// and computes neither σ nor the sum of the two templates.
//
// Planar     y and u are two channels, each a plane.
// Depthwise  The channels of a cell lie together: y of each layer, and then u of each.
// Bytes      Likewise, with one template and signed cells, for which its kernels are fastest.
#include <cmath>
#include <memory>
#include <stdexcept>
#include <vector>
#include <xnnpack.h>

#include "bench/peers/peer.h"

namespace
{

void must(xnn_status status)
{
    if (status != xnn_status_success)
        throw std::runtime_error("XNNPACK refused");
}

using Operator = std::unique_ptr<xnn_operator, decltype(&xnn_delete_operator)>;

template <class Cell> Cell *aligned(Cell *start)
{
    return start + (64 - reinterpret_cast<uintptr_t>(start) % 64) % 64 / sizeof(Cell);
}

template <bool planar> class Convolution
{
  public:
    static constexpr size_t layers = planar ? 1 : PEER_CHANNELS, channels = 2 * layers;

    static const char *version()
    {
        return "unversioned";
    }

    explicit Convolution(const PeerProblem &problem)
        : p(problem), cells(static_cast<size_t>(p.rows) * static_cast<size_t>(p.cols)),
          memory(2 * channels * cells + 4 * line), in(aligned(memory.data())),
          out(aligned(in + channels * cells + line)) // it reads a little past its input
    {
        const auto k = static_cast<uint32_t>(p.k), r = k / 2;
        std::vector<float> taps;
        for (size_t c = 0; c < channels; c++) {
            const float *weights = c < layers ? p.a : p.b;
            taps.insert(taps.end(), weights, weights + size_t{k} * k);
            for (size_t n = 0; n < cells; n++)
                in[place(c, n)] = (c < layers ? p.y : p.u)[c % layers * cells + n];
        }
        xnn_operator_t made = nullptr;
        must(xnn_initialize(nullptr));
        must((planar ? xnn_create_convolution2d_nchw_f32 : xnn_create_convolution2d_nhwc_f32)(
            r, r, r, r, k, k, 1, 1, 1, 1, channels, 1, 1, channels, channels, taps.data(), nullptr,
            -INFINITY, INFINITY, 0, &made));
        convolution.reset(made);
        must((planar ? xnn_setup_convolution2d_nchw_f32 : xnn_setup_convolution2d_nhwc_f32)(
            made, 1, static_cast<size_t>(p.rows), static_cast<size_t>(p.cols), in, out, nullptr));
    }

    void run()
    {
        xnn_run_operator(convolution.get(), nullptr);
    }

    const char *store()
    {
        for (size_t c = 0; c < layers; c++)
            for (size_t n = 0; n < cells; n++)
                p.out[c * cells + n] = out[place(c, n)] + out[place(layers + c, n)] + p.bias;
        return "";
    }

  private:
    static constexpr size_t line = 16;

    size_t place(size_t channel, size_t cell) const
    {
        return planar ? channel * cells + cell : cell * channels + channel;
    }

    PeerProblem p;
    size_t cells;
    std::vector<float> memory;
    float *in, *out;
    Operator convolution{nullptr, xnn_delete_operator};
};

class ByteConvolution
{
  public:
    static constexpr size_t channels = PEER_BYTE_CHANNELS, line = 64;
    static constexpr auto version = Convolution<false>::version;

    explicit ByteConvolution(const PeerProblem &problem)
        : p(problem), cells(static_cast<size_t>(p.rows) * static_cast<size_t>(p.cols)),
          memory(2 * channels * cells + 4 * line), in(aligned(memory.data())),
          out(aligned(in + channels * cells + line))
    {
        const auto k = static_cast<uint32_t>(p.k), r = k / 2;
        const std::vector<int32_t> biases(channels, p.bytes.bias);
        std::vector<int8_t> taps;
        for (size_t c = 0; c < channels; c++) {
            taps.insert(taps.end(), p.bytes.weights, p.bytes.weights + size_t{k} * k);
            for (size_t n = 0; n < cells; n++)
                in[n * channels + c] = static_cast<int8_t>(p.bytes.cells[c * cells + n]);
        }
        xnn_operator_t made = nullptr;
        must(xnn_initialize(nullptr));
        must(xnn_create_convolution2d_nhwc_qs8(r, r, r, r, k, k, 1, 1, 1, 1, channels, 1, 1,
                                               channels, channels, 0, 1,
                                               std::ldexp(1.0F, -p.bytes.shift), taps.data(),
                                               biases.data(), 0, 1, INT8_MIN, INT8_MAX, 0, &made));
        convolution.reset(made);
        must(xnn_setup_convolution2d_nhwc_qs8(made, 1, static_cast<size_t>(p.rows),
                                              static_cast<size_t>(p.cols), in, out, nullptr));
    }

    void run()
    {
        xnn_run_operator(convolution.get(), nullptr);
    }

    const char *store()
    {
        for (size_t c = 0; c < channels; c++)
            for (size_t n = 0; n < cells; n++)
                p.bytes.out[c * cells + n] = static_cast<uint8_t>(out[n * channels + c]);
        return "";
    }

  private:
    PeerProblem p;
    size_t cells;
    std::vector<int8_t> memory;
    int8_t *in, *out;
    Operator convolution{nullptr, xnn_delete_operator};
};

} // namespace

const Peer peer_xnnpack = peer_of<Convolution<true>>("xnnpack", false, 1);
const Peer peer_xnnpack_depthwise =
    peer_of<Convolution<false>>("xnnpack-depthwise", false, PEER_CHANNELS);
const Peer peer_xnnpack_bytes =
    peer_of<ByteConvolution>("xnnpack-depthwise", false, PEER_BYTE_CHANNELS, PEER_INT8);
