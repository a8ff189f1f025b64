// Compiles the forward layer for this CPU ahead of time. usage: halide_generator K PASSES OUT.o
#include <Halide.h>
#include <string>

int main(int argc, char **argv)
try {
    using namespace Halide;
    if (argc != 4)
        return 2;
    const int k = std::stoi(argv[1]);
    const bool two_passes = std::stoi(argv[2]) == 2;
    ImageParam y(Float(32), 2), u(Float(32), 2), a(Float(32), 1), b(Float(32), 1);
    const Param<float> bias, slope;
    const Var col, row;
    const auto add_taps = [&](Expr sum, const ImageParam &taps, const ImageParam &input) {
        for (int t = 0; t < k * k; t++)
            sum += taps(t % k * k + t / k) * input(col + t / k - k / 2, row + t % k - k / 2);
        return sum;
    };
    const auto output = [&](const Expr &x) {
        return clamp(x, -1, 1) + slope * (x - clamp(x, -1, 1));
    };

    // Single rows beat the tiles of up to 8 rows or 8 vectors. Fifty taps do not fit in registers,
    // so on long rows K = 5 takes one template at a time.
    const Target target =
        get_host_target().with_feature(Target::NoAsserts).with_feature(Target::NoBoundsQuery);
    const int lanes = target.natural_vector_size<float>();
    const Var col_in, row_in;
    Func control, layer;
    control(col, row) = add_taps(bias, b, u);
    layer(col, row) = output(add_taps(control(col, row), a, y));
    const Expr width = layer.output_buffer().width();
    if (!two_passes) // a constant width leaves no tail to allow for
        layer.specialize(width == 16)
            .tile(col, row, col_in, row_in, 16, 1)
            .vectorize(col_in)
            .unroll(row_in);
    layer.tile(col, row, col_in, row_in, lanes, 1).vectorize(col_in).unroll(row_in);
    if (two_passes)
        control.compute_at(layer, row).store_in(MemoryType::Stack).vectorize(col, lanes);
    for (OutputImageParam grid : {OutputImageParam(y), OutputImageParam(u), layer.output_buffer()})
        grid.dim(0).set_min(0).dim(1).set_min(0);
    a.dim(0).set_min(0);
    b.dim(0).set_min(0);
    u.dim(1).set_stride(y.dim(1).stride());
    layer.compile_to_object(argv[3], {y, u, a, b, bias, slope},
                            std::string("halide_layer_k") + argv[1] + "_" + argv[2], target);
} catch (const std::exception &) {
    return 1;
}
