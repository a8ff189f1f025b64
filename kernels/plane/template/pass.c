#include "kernels/plane/template/pass_loop.h"

#define DEFINE_PASS(name, ...)                      \
    NOINLINE void name(const TapPass *pass)         \
    {                                               \
        run_pass((PassForm){__VA_ARGS__, 0}, pass); \
    }

#define DEFINE_PASSES(name, inputs, correlates)          \
    DEFINE_PASS(name##_square, 3, 3, inputs, correlates) \
    DEFINE_PASS(name##_1, 1, 1, inputs, correlates)      \
    DEFINE_PASS(name##_3, 3, 1, inputs, correlates)      \
    DEFINE_PASS(name##_5, 5, 1, inputs, correlates)      \
    DEFINE_PASS(name##_deep, deep_pass(inputs, correlates), 1, inputs, correlates)

DEFINE_PASSES(correlate, 0, true)
DEFINE_PASSES(sum_one, 1, false)
DEFINE_PASSES(sum_two, 2, false)
DEFINE_PASSES(fused_one, 1, true)
DEFINE_PASSES(fused_two, 2, true)

#define PASSES(name)                                                                            \
    {                                                                                           \
        name##_square, name##_1, [3] = name##_3, [5] = name##_5, [MAX_PASS_DEPTH] = name##_deep \
    }

PassFunction *const KERNEL(passes)[3][2][MAX_PASS_DEPTH + 1] = {
    {{NULL}, PASSES(correlate)},
    {PASSES(sum_one), PASSES(fused_one)},
    {PASSES(sum_two), PASSES(fused_two)}};
