// oneDNN in the layouts that it chooses, converted beforehand. It computes neither σ nor δ.
//
// Plain      y and u are two channels of one convolution.
// Depthwise  Each channel is a layer. One convolution takes y, and a second one u.
// Bytes      Depthwise with one template, on unsigned cells, which VNNI takes as they are.
#include <cmath>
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

    void run()
    {
        for (const auto &[primitive, arguments] : passes)
            primitive.execute(stream, arguments);
    }

  protected:
    explicit Convolutions(const PeerProblem &problem) : p(problem), margin{p.k / 2, p.k / 2}
    {
        if (omp_set_num_threads)
            omp_set_num_threads(1);
    }

    memory::dims grids(int channels) const
    {
        return {1, depthwise ? PEER_CHANNELS : channels, p.rows, p.cols};
    }

    memory::dims templates(int channels) const
    {
        return depthwise ? memory::dims{PEER_CHANNELS, 1, 1, p.k, p.k}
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

    dnnl::convolution_forward::primitive_desc describe_forward(dnnl::prop_kind kind, int channels,
                                                               bool adds = false)
    {
        dnnl::post_ops after;
        if (adds)
            after.append_sum();
        dnnl::primitive_attr attributes;
        attributes.set_post_ops(after);
        return describe<dnnl::convolution_forward>(
            attributes, kind, direct, any_layout(grids(channels)), any_layout(templates(channels)),
            any_layout(grids(1)));
    }

    static size_t cells_in(const memory::dims &dims)
    {
        return static_cast<size_t>(dims.back() * dims[dims.size() - 2]);
    }

    // The channels of a grid's layers, or of two grids.
    template <class Cell> std::vector<Cell *> channels_of(Cell *first, Cell *second = nullptr) const
    {
        std::vector<Cell *> planes{first};
        while (depthwise && planes.size() < PEER_CHANNELS)
            planes.push_back(planes.back() + cells_in(grids(1)));
        if (!depthwise && second)
            planes.push_back(second);
        return planes;
    }

    template <class Plan> void add_pass(const Plan &plan, const Arguments &arguments)
    {
        passes.emplace_back(dnnl::primitive(plan), arguments);
        if (implementations.find(plan.impl_info_str()) == std::string::npos)
            implementations +=
                (implementations.empty() ? "" : " ") + std::string(plan.impl_info_str());
    }

    // Arrays that two passes read are one array, where the layouts agree.
    memory shared(const memory &packed, const memory::desc &layout, const float *cells)
    {
        return packed && packed.get_desc() == layout ? packed
                                                     : pack(layout, grids(1), channels_of(cells));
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
    std::vector<std::pair<dnnl::primitive, Arguments>> passes;
    std::string implementations;
};

template <bool depthwise> class Forward : public Convolutions<depthwise>
{
  public:
    explicit Forward(const PeerProblem &problem) : Convolutions<depthwise>(problem)
    {
        for (int pass = 0; pass < (depthwise ? 2 : 1); pass++) {
            const auto plan = this->describe_forward(dnnl::prop_kind::forward_inference, 2, pass);
            const Planes taps =
                depthwise ? Planes{pass ? problem.b : problem.a} : Planes{problem.a, problem.b};
            if (pass == 0)
                out = memory(plan.dst_desc(), this->engine);
            this->add_pass(
                plan,
                {{DNNL_ARG_SRC,
                  this->pack(plan.src_desc(), this->grids(2),
                             this->channels_of(pass ? problem.u : problem.y, problem.u))},
                 {DNNL_ARG_WEIGHTS, this->pack(plan.weights_desc(), this->templates(2), taps)},
                 {DNNL_ARG_DST, out}});
        }
    }

    const char *store()
    {
        const auto planes = this->channels_of(this->p.out);
        this->unpack(out, this->grids(1), planes);
        for (size_t c = 0; c < planes.size() * this->cells_in(this->grids(1)); c++)
            this->p.out[c] += this->p.bias;
        return this->implementations.c_str();
    }

  private:
    memory out;
};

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
        memory delta = this->shared({}, data.diff_dst_desc(), problem.delta);
        out = memory(data.diff_src_desc(), this->engine);
        this->add_pass(data, {{DNNL_ARG_DIFF_DST, delta},
                              {DNNL_ARG_WEIGHTS,
                               this->pack(data.weights_desc(), this->templates(1), {problem.a})},
                              {DNNL_ARG_DIFF_SRC, out}});
        delta = this->shared(delta, taps.diff_dst_desc(), problem.delta);
        for (int pass = 0; pass < (depthwise ? 2 : 1); pass++) {
            gradients[pass] = memory(taps.diff_weights_desc(), this->engine);
            this->add_pass(
                taps, {{DNNL_ARG_DIFF_DST, delta},
                       {DNNL_ARG_SRC,
                        this->pack(taps.src_desc(), two,
                                   this->channels_of(pass ? problem.u : problem.y, problem.u))},
                       {DNNL_ARG_DIFF_WEIGHTS, gradients[pass]}});
        }
    }

    const char *store()
    {
        this->unpack(out, this->grids(1), this->channels_of(this->p.out));
        if (depthwise) {
            this->unpack(gradients[0], this->templates(2), {this->p.grad_a});
            this->unpack(gradients[1], this->templates(2), {this->p.grad_b});
        } else {
            this->unpack(gradients[0], this->templates(2), {this->p.grad_a, this->p.grad_b});
        }
        return this->implementations.c_str();
    }

  private:
    memory out, gradients[2];
};

class Bytes : public Convolutions<true>
{
  public:
    explicit Bytes(const PeerProblem &problem) : Convolutions(problem)
    {
        using Type = memory::data_type;
        using Tag = memory::format_tag;
        const memory::dims grid{1, channels, p.rows, p.cols}, taps{channels, 1, 1, p.k, p.k};
        const memory::desc cells(grid, Type::u8, Tag::any), biases({channels}, Type::f32, Tag::a);
        const float scale = std::ldexp(1.0F, -p.bytes.shift);
        auto bias = static_cast<float>(p.bytes.bias);
        dnnl::primitive_attr attributes;
        Arguments arguments;
#if DNNL_VERSION_MAJOR >= 3 // which adds the bias after scaling, not before
        bias *= scale;
        attributes.set_scales_mask(DNNL_ARG_WEIGHTS, 0);
        arguments[DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS] =
            repeated({{1}, Type::f32, Tag::a}, &scale, 1);
#else
        attributes.set_output_scales(0, {scale});
#endif
        const auto plan = describe<dnnl::convolution_forward>(
            attributes, dnnl::prop_kind::forward_inference, direct, cells,
            memory::desc(taps, Type::s8, Tag::any), biases, cells);
        planar = memory({grid, Type::u8, Tag::abcd}, engine, p.bytes.out);
        out = memory(plan.dst_desc(), engine);
        arguments[DNNL_ARG_SRC] = reordered(
            repeated(planar.get_desc(), p.bytes.cells, channels * cells_in(grid)), plan.src_desc());
        arguments[DNNL_ARG_WEIGHTS] =
            reordered(repeated({taps, Type::s8, Tag::abcde}, p.bytes.weights, cells_in(taps)),
                      plan.weights_desc());
        arguments[DNNL_ARG_BIAS] = repeated(biases, &bias, 1);
        arguments[DNNL_ARG_DST] = out;
        add_pass(plan, arguments);
    }

    const char *store()
    {
        dnnl::reorder(out, planar).execute(stream, out, planar);
        stream.wait();
        return implementations.c_str();
    }

  private:
    static constexpr memory::dim channels = PEER_BYTE_CHANNELS;

    // Filled with as many copies of the values as it holds.
    template <class Value>
    memory repeated(const memory::desc &layout, const Value *values, size_t count)
    {
        memory filled(layout, engine);
        for (size_t n = 0; n < layout.get_size() / sizeof(Value); n += count)
            std::copy_n(values, count, static_cast<Value *>(filled.get_data_handle()) + n);
        return filled;
    }

    memory reordered(memory plain, const memory::desc &layout)
    {
        memory packed(layout, engine);
        dnnl::reorder(plain, packed).execute(stream, plain, packed);
        stream.wait();
        return packed;
    }

    memory out, planar;
};

} // namespace

const Peer peer_onednn = peer_of<Forward<false>>("onednn", false, 1);
const Peer peer_depthwise = peer_of<Forward<true>>("onednn-depthwise", false, PEER_CHANNELS);
const Peer peer_onednn_backward = peer_of<Backward<false>>("onednn", true, 1);
const Peer peer_depthwise_backward =
    peer_of<Backward<true>>("onednn-depthwise", true, PEER_CHANNELS);
const Peer peer_depthwise_bytes =
    peer_of<Bytes>("onednn-depthwise", false, PEER_BYTE_CHANNELS, PEER_UINT8);
