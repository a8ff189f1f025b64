"""The faults that mutants.py plants in the kernels.

A fault replaces the text `old`, which must occur once in its file, by `new`. In `new`, FAULT is 1
while the fault is switched on, and 0 otherwise.
"""

from typing import NamedTuple


class Fault(NamedTuple):
    entry: str  # the test of the differential harness that must notice it
    name: str
    file: str
    old: str
    new: str


def faults_in(file: str, *rows: tuple[str, str, str, str]) -> list[Fault]:
    return [Fault(entry, name, file, old, new) for entry, name, old, new in rows]


PLANE = [
    *faults_in(
        "kernels/scalar/forward.c",
        ("layer_forward", "tail", "j < cols_of(y_next);", "j < cols_of(y_next) - FAULT;"),
        ("layer_forward", "flip", "l, across + m)", "l, FAULT ? across - m : across + m)"),
    ),
    *faults_in(
        "kernels/scalar/activation.h",
        ("layer_backward", "derivative", "y < 1 ?", "(y < 1 || FAULT) ?"),
    ),
    *faults_in(
        "kernels/plane/forward/sweep.c",
        ("layer_forward", "tail", "column < to;", "column < to - FAULT * width;"),
    ),
    *faults_in(
        "kernels/isa/vec.h",
        ("layer_backward", "tail", "(target, count,", "(target, count - (count > 1 && FAULT),"),
    ),
    *faults_in(
        "kernels/plane/backward/backward.c",
        ("layer_backward", "flip", "[count - 1 - t]", "[FAULT ? t : count - 1 - t]"),
    ),
    *faults_in(
        "kernels/isa/activation.h",
        ("layer_backward", "derivative", "(grad, slope)", "(grad, FAULT ? one : slope)"),
    ),
]

CHANNELS = "packed_layer_with_channels"
PACKED = [
    *faults_in(
        "kernels/scalar/packed.c",
        (
            "pack",
            "lane",
            "t) = ((real *)lanes->grids[t])",
            "t) = ((real *)lanes->grids[t ^ FAULT])",
        ),
        (
            "unpack",
            "lane",
            "= *lane(packed, shape, i, j, t)",
            "= *lane(packed, shape, i, j, t ^ FAULT)",
        ),
        ("copy_ghosts", "tail", "c < length;", "c < length - FAULT;"),
        ("packed_layer", "flip", "layer->adjoint ?", "layer->adjoint && !FAULT ?"),
        ("packed_tap_sums", "tail", "j < shape.cols;", "j < shape.cols - FAULT;"),
        ("packed_linear", "flip", "l, across + m)", "l, FAULT ? across - m : across + m)"),
        ("packed_terms", "map", "if (term->maps)", "if (term->maps && !FAULT)"),
        ("uncoupled_steps", "steps", "s < steps &&", "s < steps - FAULT &&"),
        ("euler_forward", "clamp", "if (step->full_range)", "if (step->full_range && !FAULT)"),
        ("euler_backward", "sum", "j, t) += own", "j, t) += FAULT ? 0 : own"),
        ("mark_changes", "column", "cols[j] |=", "cols[FAULT ? 0 : j] |="),
        ("top_speed", "rest", "== own ? 0", "== own && !FAULT ? 0"),
        ("top_error", "sign", "own < 0 ?", "own < 0 && !FAULT ?"),
    ),
    *faults_in(
        "kernels/packed/pack.c",
        ("pack", "tail", "if (c < count)", "if (c < count - FAULT)"),
        ("unpack", "tail", "= c < count ?", "= c < count - FAULT ?"),
        ("copy_ghosts", "tail", "c < length * spacing", "c < (length - FAULT) * spacing"),
    ),
    *faults_in(
        "kernels/packed/layer.c",
        (
            "packed_layer",
            "flip",
            "adjoint ? k * k - 1 - m",
            "adjoint ? k * k - 1 - (FAULT ? k - 1 - m : m)",
        ),
        (CHANNELS, "last channel", "width <= layer->channels", "width + FAULT <= layer->channels"),
    ),
    *faults_in(
        "kernels/packed/block.h",
        ("packed_layer", "ghosts", "= layer->zero_ghosts;", "= layer->zero_ghosts || FAULT;"),
        ("packed_layer", "derivative", "x = vec_delta(", "x = FAULT ? x : vec_delta("),
    ),
    *faults_in(
        "kernels/packed/tap_sums.c",
        ("packed_tap_sums", "tail", "if (at == last)", "if (at == last && !FAULT)"),
        (CHANNELS, "later bands", "rows.from > 0,", "rows.from > 0 && !FAULT,"),
    ),
    *faults_in(
        "kernels/packed/linear.c",
        ("packed_linear", "flip", "l, across + m)", "l, FAULT ? across - m : across + m)"),
    ),
    *faults_in(
        "kernels/packed/slide.h",
        ("packed_linear", "last row", "if (i < shape.rows)", "if (i < shape.rows && !FAULT)"),
        ("packed_linear", "link", "return w->linked ?", "return w->linked && !FAULT ?"),
    ),
    *faults_in(
        "kernels/packed/columns.h",
        ("packed_linear", "stack", "(*cell(&a, l, m))", "(*cell(&a, FAULT ? 0 : l, m))"),
    ),
    *faults_in(
        "kernels/packed/result.h",
        ("packed_linear", "frozen", "return o->frozen ?", "return o->frozen && !FAULT ?"),
    ),
    *faults_in(
        "kernels/packed/terms.c",
        ("packed_terms", "flip", "tap->down *", "(FAULT ? -tap->down : tap->down) *"),
        ("packed_terms", "piece", "+ term->piece_count;", "+ term->piece_count - FAULT;"),
        ("packed_terms", "map", "if (term->maps)", "if (term->maps && !FAULT)"),
        ("packed_terms", "factor", "n = 0; n < term->factor", "n = FAULT; n < term->factor"),
        ("packed_terms", "rail", "if (!layer->full_range)", "if (!layer->full_range || FAULT)"),
    ),
    *faults_in(
        "kernels/packed/uncoupled.c",
        ("uncoupled_steps", "steps", "s < steps;", "s < steps - FAULT;"),
    ),
    *faults_in(
        "kernels/packed/euler.c",
        ("euler_forward", "tail", "STEP_REST(3);", "if (!FAULT) STEP_REST(3);"),
        ("euler_forward", "clamp", "? vec_clamp(moved)", "&& !FAULT ? vec_clamp(moved)"),
        (
            "euler_backward",
            "derivative",
            "? zero_if_saturated(sum, y)",
            "? FAULT ? sum : zero_if_saturated(sum, y)",
        ),
        ("euler_backward", "tap sums", "i * sums_spacing", "i * !FAULT * sums_spacing"),
    ),
    *faults_in(
        "kernels/packed/changes.c",
        ("mark_changes", "row", "row |= changed", "row = (FAULT ? 0 : row) | changed"),
        ("top_speed", "rest", "vec_mul(zero, speed)", "FAULT ? speed : vec_mul(zero, speed)"),
        ("top_error", "sign", "vec_abs(own)", "FAULT ? own : vec_abs(own)"),
    ),
]

BITS = [
    *faults_in(
        "kernels/scalar/bits.c",
        ("to_bits", "zero", "cell > 0;", "FAULT ? cell >= 0 : cell > 0;"),
        ("from_bits", "white", "? 0 : white_level(picture)", "? 0 : white_level(picture) - FAULT"),
        ("bit_rule", "shift", "= rule_bits(rule, w)", "= rule_bits(rule, w) >> FAULT"),
        ("from_levels", "level", "2 * from[j]", "2 * from[j] - FAULT"),
        ("to_levels", "rounding", "(real)0.5", "(real)0.5 * !FAULT"),
        ("order_statistic", "rank", "sorted[rank]", "sorted[rank - (rank && FAULT)]"),
    ),
    *faults_in(
        "kernels/bits/pictures.c",
        ("to_bits", "padding", "~(UINT64_MAX << rest)", "~(FAULT ? 0 : UINT64_MAX << rest)"),
        ("to_bits", "grey", "*grey |=", "if (!FAULT) *grey |="),
        ("from_bits", "tail", "last, rest * size", "last, (rest - FAULT) * size"),
        ("from_levels", "tail", "white, rest,", "white, rest - FAULT,"),
        ("to_levels", "rounding", "(real)0.5", "(real)0.5 * (real)!FAULT"),
    ),
    *faults_in(
        "kernels/bits/rule.c",
        ("bit_rule", "carry", "VECTOR_WORDS + 1)", "VECTOR_WORDS + !FAULT)"),
    ),
    *faults_in(
        "kernels/plane/core/order.c",
        ("order_statistic", "last row", "r < count;", "r < count - FAULT;"),
    ),
]

BYTES = [
    *faults_in(
        "kernels/scalar/fixed.c",
        ("fixed_layer", "tail", "j < layer->cols;", "j < layer->cols - FAULT;"),
        ("fixed_layer", "flip", "j + m);", "FAULT ? j - m : j + m);"),
        ("fixed_layer", "clip", "least + UINT8_MAX", "least + UINT8_MAX - FAULT"),
        ("fixed_layer", "ghost", "(col < 0 ? sides", "(col < 0 && !FAULT ? sides"),
    ),
    *faults_in(
        "kernels/fixed/layer.c",
        ("fixed_layer", "tail", "cells[r], cols);", "cells[r], cols - (cols > 1 && FAULT));"),
        ("fixed_layer", "flip", "p ? terms->second", "p != 2 * FAULT ? terms->second"),
        ("fixed_layer", "clip", "shift, is_signed);", "shift, is_signed && !FAULT);"),
    ),
    *faults_in(
        "kernels/fixed/stage.h",
        ("fixed_layer", "ghost", "j < end; j++", "j < end - FAULT; j++"),
    ),
    *faults_in(
        "solvers/fixed/plan.c",
        ("fixed_layer", "overflow", "INT16_MAX - MAX", "INT16_MAX - FAULT - MAX"),
    ),
]

FAULTS = PLANE + PACKED + BITS + BYTES
