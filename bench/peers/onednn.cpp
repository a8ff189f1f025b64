// oneDNN in the layouts that it chooses, made outside the timing. It is spared σ and δ.
//
// Plain      y and u are two channels of one convolution.
// Depthwise  Sixteen channels hold y and u by turns, so one call does eight layers, less their
// sums.
#include <dnnl.hpp>
#include <string>
#include <vector>

#include "bench/peers/peer.h"

extern "C" __attribute__((weak)) void omp_set_num_threads(int);

namespace
{

using dnnl::memory;
using Arguments = std::unordered_map<int, memory>;
using Planes = std::vector<const float *>;

constexpr int depth = 16;
constexpr auto direct = dnnl::algorithm::convolution_direct;

memory::desc any_layout(const memory::dims &dims)
{
    return {dims, memory::data_type::f32, memory::format_tag::any};
}

memory::desc plain_layout(const memory::dims &dims)
{
    return {dims, memory::data_type::f32,
            dims.size() == 4 ? memory::format_tag::abcd : memory::format_tag::abcde};
}

template <bool depthwise> class Convolutions
{
  public:
    static const char *version()
    {
        const dnnl_version_t *v = dnnl_version();
        static const std::string text = std::to_string(v->major) + "." + std::to_string(v->minor) +
                                        "." + std::to_string(v->patch);
        return text.c_str();
    }

  protected:
    explicit Convolutions(const PeerProblem &problem) : p(problem), margin{p.k / 2, p.k / 2}
    {
        if (omp_set_num_threads)
            omp_set_num_threads(1);
    }

    memory::dims grids(int channels) const
    {
        return {1, depthwise ? depth : channels, p.rows, p.cols};
    }

    memory::dims templates(int channels) const
    {
        return depthwise ? memory::dims{depth, 1, 1, p.k, p.k}
                         : memory::dims{1, channels, p.k, p.k};
    }

    // Version 3 merged the descriptor of an operation into that of its primitive.
    template <class Primitive, class Hint, class... Settings>
    typename Primitive::primitive_desc describe(const Hint &hint, const Settings &...settings)
    {
#if DNNL_VERSION_MAJOR >= 3
        return {engine, settings..., unit, margin, margin, hint};
#else
        const typename Primitive::desc operation(settings..., unit, margin, margin);
        if constexpr (std::is_same_v<Hint, dnnl::primitive_attr>)
            return {operation, hint, engine};
        else
            return {operation, engine, hint};
#endif
    }

    dnnl::convolution_forward::primitive_desc describe_forward(dnnl::prop_kind kind, int channels)
    {
        return describe<dnnl::convolution_forward>(
            dnnl::primitive_attr(), kind, direct, any_layout(grids(channels)),
            any_layout(templates(channels)), any_layout(grids(1)));
    }

    static size_t cells_in(const memory::dims &dims)
    {
        return static_cast<size_t>(dims.back() * dims[dims.size() - 2]);
    }

    // The channels take the planes by turns.
    memory pack(const memory::desc &layout, const memory::dims &dims, const Planes &planes)
    {
        memory plain(plain_layout(dims), engine), packed(layout, engine);
        const size_t cells = cells_in(dims),
                     channels = plain.get_desc().get_size() / sizeof(float) / cells;
        for (size_t c = 0; c < channels; c++)
            std::copy_n(planes[c % planes.size()], cells,
                        static_cast<float *>(plain.get_data_handle()) + c * cells);
        dnnl::reorder(plain, packed).execute(stream, plain, packed);
        stream.wait();
        return packed;
    }

    void unpack(memory packed, const memory::dims &dims, const std::vector<float *> &planes)
    {
        memory plain(plain_layout(dims), engine);
        dnnl::reorder(packed, plain).execute(stream, packed, plain);
        stream.wait();
        const size_t cells = cells_in(dims);
        for (size_t c = 0; c < planes.size(); c++)
            std::copy_n(static_cast<float *>(plain.get_data_handle()) + c * cells, cells,
                        planes[c]);
    }

    PeerProblem p;
    dnnl::engine engine{dnnl::engine::kind::cpu, 0};
    dnnl::stream stream{engine};
    memory::dims unit{1, 1}, margin;
};

template <bool depthwise> class Forward : public Convolutions<depthwise>
{
  public:
    explicit Forward(const PeerProblem &problem) : Convolutions<depthwise>(problem)
    {
        const auto plan = this->describe_forward(dnnl::prop_kind::forward_inference, 2);
        convolution = dnnl::convolution_forward(plan);
        arguments = {
            {DNNL_ARG_SRC, this->pack(plan.src_desc(), this->grids(2), {problem.y, problem.u})},
            {DNNL_ARG_WEIGHTS,
             this->pack(plan.weights_desc(), this->templates(2), {problem.a, problem.b})},
            {DNNL_ARG_DST, memory(plan.dst_desc(), this->engine)}};
    }

    void run()
    {
        convolution.execute(this->stream, arguments);
    }

    void finish()
    {
        std::vector<float> control(this->cells_in(this->grids(1)));
        std::vector<float *> planes{this->p.out, control.data()};
        planes.resize(depthwise ? 2 : 1);
        this->unpack(arguments[DNNL_ARG_DST], this->grids(1), planes);
        for (size_t c = 0; c < control.size(); c++)
            this->p.out[c] += control[c] + this->p.bias;
    }

  private:
    dnnl::primitive convolution;
    Arguments arguments;
};

// Depthwise, the adjoint does sixteen layers a call, and the templates' gradients eight.
template <bool depthwise> class Backward : public Convolutions<depthwise>
{
  public:
    explicit Backward(const PeerProblem &problem) : Convolutions<depthwise>(problem)
    {
        const auto training = dnnl::prop_kind::forward_training;
        const memory::dims one = this->grids(1), two = this->grids(2);
        const auto data = this->template describe<dnnl::convolution_backward_data>(
            this->describe_forward(training, 1), direct, any_layout(one),
            any_layout(this->templates(1)), any_layout(one));
        const auto taps = this->template describe<dnnl::convolution_backward_weights>(
            this->describe_forward(training, 2), direct, any_layout(two),
            any_layout(this->templates(2)), any_layout(one));
        adjoint = dnnl::convolution_backward_data(data);
        gradients = dnnl::convolution_backward_weights(taps);
        of_adjoint = {
            {DNNL_ARG_DIFF_DST, this->pack(data.diff_dst_desc(), one, {problem.delta})},
            {DNNL_ARG_WEIGHTS, this->pack(data.weights_desc(), this->templates(1), {problem.a})},
            {DNNL_ARG_DIFF_SRC, memory(data.diff_src_desc(), this->engine)}};
        of_gradients = {{DNNL_ARG_DIFF_DST, this->pack(taps.diff_dst_desc(), one, {problem.delta})},
                        {DNNL_ARG_SRC, this->pack(taps.src_desc(), two, {problem.y, problem.u})},
                        {DNNL_ARG_DIFF_WEIGHTS, memory(taps.diff_weights_desc(), this->engine)}};
    }

    void run()
    {
        adjoint.execute(this->stream, of_adjoint);
        for (int half = 0; half < (depthwise ? 2 : 1); half++)
            gradients.execute(this->stream, of_gradients);
    }

    void finish()
    {
        this->unpack(of_adjoint[DNNL_ARG_DIFF_SRC], this->grids(1), {this->p.out});
        this->unpack(of_gradients[DNNL_ARG_DIFF_WEIGHTS], this->templates(2),
                     {this->p.grad_a, this->p.grad_b});
    }

  private:
    dnnl::primitive adjoint, gradients;
    Arguments of_adjoint, of_gradients;
};

} // namespace

const Peer peer_onednn = peer_of<Forward<false>>("onednn", false, 1);
const Peer peer_depthwise = peer_of<Forward<true>>("onednn-depthwise", false, depth / 2);
const Peer peer_onednn_backward = peer_of<Backward<false>>("onednn", true, 1);
const Peer peer_depthwise_backward = peer_of<Backward<true>>("onednn-depthwise", true, depth);
