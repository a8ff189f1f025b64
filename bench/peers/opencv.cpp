// Two calls of filter2D. Their sum and σ are left out of the timing.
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

} // namespace

const Peer peer_opencv = peer_of<Filters>("opencv", false, 1);
