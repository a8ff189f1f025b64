// filter2D. In f32 it takes two calls, whose sum and σ are left out of the timing.
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "bench/peers/peer.h"

namespace
{

class Filters
{
  public:
    static const char *version()
    {
        return CV_VERSION;
    }

    explicit Filters(const PeerProblem &p)
        : y(view(p.y, p.rows, p.cols)), u(view(p.u, p.rows, p.cols)),
          out(view(p.out, p.rows, p.cols)), a(view(p.a, p.k, p.k)), b(view(p.b, p.k, p.k)),
          bias(p.bias)
    {
        cv::setNumThreads(1);
    }

    void run()
    {
        cv::filter2D(y, out, CV_32F, a, {-1, -1}, bias, cv::BORDER_CONSTANT);
        cv::filter2D(u, control, CV_32F, b, {-1, -1}, 0, cv::BORDER_CONSTANT);
    }

    const char *store()
    {
        out += control;
        return "";
    }

  private:
    static cv::Mat view(const float *cells, int rows, int cols)
    {
        return {rows, cols, CV_32F, const_cast<float *>(cells)};
    }

    cv::Mat y, u, out, a, b, control;
    float bias;
};

class ByteFilter
{
  public:
    static constexpr auto version = Filters::version;

    explicit ByteFilter(const PeerProblem &p)
        : cells(p.rows, p.cols, CV_8U, const_cast<uint8_t *>(p.bytes.cells)),
          out(p.rows, p.cols, CV_8U, p.bytes.out), delta(std::ldexp(p.bytes.bias, -p.bytes.shift))
    {
        cv::setNumThreads(1);
        const cv::Mat whole(p.k, p.k, CV_8S, const_cast<int8_t *>(p.bytes.weights));
        whole.convertTo(weights, CV_32F, std::ldexp(1, -p.bytes.shift));
    }

    void run()
    {
        cv::filter2D(cells, out, CV_8U, weights, {-1, -1}, delta, cv::BORDER_CONSTANT);
    }

    const char *store()
    {
        return "";
    }

  private:
    cv::Mat cells, out, weights;
    double delta;
};

} // namespace

const Peer peer_opencv = peer_of<Filters>("opencv", false, 1);
const Peer peer_opencv_bytes = peer_of<ByteFilter>("opencv", false, 1, PEER_UINT8);
