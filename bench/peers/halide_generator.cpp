// Compiles the forward layer for this CPU ahead of time. usage: halide_generator K OUT.o
#include <Halide.h>
#include <string>

int main(int argc, char **argv)
try {
    using namespace Halide;
    if (argc != 3)
        return 2;
    const int k = std::stoi(argv[1]);
    ImageParam y(Float(32), 2), u(Float(32), 2), a(Float(32), 1), b(Float(32), 1);
    const Param<float> bias, slope;
    const Var col, row;
    const auto add_taps = [&](Expr sum, const ImageParam &taps, const ImageParam &input) {
        for (int t = 0; t < k * k; t++)
            sum += taps(t % k * k + t / k) * input(col + t / k - k / 2, row + t % k - k / 2);
        return sum;
    };
    Func control, layer;
    control(col, row) = add_taps(bias, b, u);
    const Expr x = add_taps(control(col, row), a, y);
    layer(col, row) = clamp(x, -1, 1) + slope * (x - clamp(x, -1, 1));

    // Single rows beat every tile up to 8 rows or 8 vectors. Fifty taps do not fit in registers, so
    // K = 5 takes one template at a time.
    const Target target =
        get_host_target().with_feature(Target::NoAsserts).with_feature(Target::NoBoundsQuery);
    const int lanes = target.natural_vector_size<float>();
    layer.vectorize(col, lanes);
    if (k > 3)
        control.compute_at(layer, row).store_in(MemoryType::Stack).vectorize(col, lanes);
    a.dim(0).set_min(0);
    b.dim(0).set_min(0);
    u.dim(1).set_stride(y.dim(1).stride());
    layer.compile_to_object(argv[2], {y, u, a, b, bias, slope},
                            "halide_layer_k" + std::to_string(k), target);
} catch (const std::exception &) {
    return 1;
}
