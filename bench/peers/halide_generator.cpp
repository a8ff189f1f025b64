// Compiles the forward layer for this CPU ahead of time. usage: halide_generator K VECTORS ROWS
// OUT.o
#include <Halide.h>
#include <string>

int main(int argc, char **argv)
try {
    using namespace Halide;
    if (argc != 5)
        return 2;
    const int k = std::stoi(argv[1]), vectors = std::stoi(argv[2]), rows = std::stoi(argv[3]);
    ImageParam y(Float(32), 2), u(Float(32), 2), a(Float(32), 1), b(Float(32), 1);
    const Param<float> bias, slope;
    const Var col, row, col_in, row_in;

    // Column by column, the loads of one output row serve the next as well.
    Expr x = bias;
    for (int t = 0; t < 2 * k * k; t++) {
        const int m = t / k % k, l = t % k;
        x += (t < k * k ? b : a)(l * k + m) * (t < k * k ? u : y)(col + m - k / 2, row + l - k / 2);
    }
    Func layer;
    layer(col, row) = clamp(x, -1, 1) + slope * (x - clamp(x, -1, 1));

    const Target target = get_host_target()
                              .with_feature(Target::NoAsserts)
                              .with_feature(Target::NoBoundsQuery)
                              .with_feature(Target::NoRuntime);
    const int lanes = target.natural_vector_size<float>();
    const auto schedule = [&](Stage stage, int width) {
        stage.tile(col, row, col_in, row_in, width, rows)
            .vectorize(col_in, lanes)
            .unroll(col_in)
            .unroll(row_in);
    };
    schedule(layer.specialize(layer.output_buffer().width() >= lanes * vectors), lanes * vectors);
    schedule(layer, lanes);
    a.dim(0).set_min(0);
    b.dim(0).set_min(0);
    u.dim(1).set_stride(y.dim(1).stride());
    layer.compile_to_object(argv[4], {y, u, a, b, bias, slope},
                            "halide_layer_k" + std::to_string(k), target);
} catch (const std::exception &) {
    return 1;
}
