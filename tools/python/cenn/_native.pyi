"""The compiled extension, whose sources are in native/. Arguments go by position."""

from typing import Any, Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._planes import Array, BoundaryLike, Bytes

_Ints = NDArray[np.intc]
_Network = tuple[Array, Array, Array, float, BoundaryLike]  # A, B, b, slope and boundary
_Out = Array | None
_Stored = tuple[object, str, int]  # the capsule, its summary, and the rows held out or the errors

class DivergedError(ArithmeticError): ...

def isa() -> str: ...
def isas() -> list[str]: ...
def select_isa(name: str | None) -> None: ...
def version() -> str: ...
def drive(
    u_name: str,
    u: ArrayLike,
    B_name: str,
    B: ArrayLike,
    z: float,
    boundary: BoundaryLike,
    out: _Out,
    pool: object,
    /,
) -> Array: ...
def derivative(
    x: ArrayLike, drive: ArrayLike, A: ArrayLike, boundary: BoundaryLike, out: _Out, pool: object, /
) -> Array: ...
def activate(x: ArrayLike, activation: str, slope: float, out: _Out, /) -> Array: ...
def layer_forward(
    y: ArrayLike,
    u: ArrayLike,
    A: ArrayLike,
    B: ArrayLike,
    b: float,
    slope: float,
    boundary: BoundaryLike,
    activation: str,
    out: _Out,
    pool: object,
    /,
) -> Array: ...
def layer_backward(
    grad: ArrayLike,
    y_next: ArrayLike,
    y: ArrayLike,
    u: ArrayLike,
    A: ArrayLike,
    B: ArrayLike,
    slope: float,
    boundary: BoundaryLike,
    activation: str,
    out: tuple[_Out, ...],
    pool: object,
    /,
) -> tuple[Array, Array, Array, Array, float]: ...
def network_forward(
    network: _Network, sizes: tuple[int, ...], u: Array, keep: bool, out: Array, pool: object, /
) -> Array: ...
def network_backward(
    network: _Network,
    sizes: tuple[int, ...],
    grad: Array,
    workspace: Array,
    out: tuple[_Out, ...],
    pool: object,
    /,
) -> None: ...
def open_pool(threads: int, /) -> object: ...
def default_threads() -> int: ...
def simulate(
    description: tuple[object, ...],
    u: Array,
    state: Array,
    time: float,
    on_frame: Callable[[Array, float], object] | None,
    frame_steps: int,
    pool: object,
    /,
) -> tuple[list[tuple[float, bool, int]], float]: ...
def reach(description: tuple[object, ...], time: float, /) -> tuple[int, int]: ...
def open_simulator(
    description: tuple[object, ...], u: Array, state: Array, /
) -> tuple[object, float]: ...
def advance(simulator: object, time: float, /) -> list[tuple[float, bool, int]]: ...
def read_state(simulator: object, state: Array, /) -> None: ...
def read_output(simulator: object, output: Array, /) -> None: ...
def set_state(simulator: object, state: Array, /) -> None: ...
def set_input(simulator: object, u: Array, /) -> None: ...
def set_simulation(simulator: object, description: tuple[object, ...], /) -> float: ...
def fixed_layer(
    y: ArrayLike | None,
    u: ArrayLike | None,
    A: ArrayLike | None,
    B: ArrayLike | None,
    b: int,
    shift: int,
    boundary: BoundaryLike,
    out: Bytes | None,
    pool: object,
    /,
) -> Bytes: ...
def quantise(
    templates: tuple[Array | None, Array | None],
    b: float,
    boundary: float | str,
    bits: int,
    is_unsigned: bool,
    rounded: tuple[Bytes | None, Bytes | None],
    /,
) -> tuple[int, int, int, float]: ...
def fixed_isa() -> str: ...
def open_stage(text: str, is_f64: bool, /) -> object: ...
def settle(
    stages_and_starts: list[tuple[object, object]],
    image: object,
    out: object,
    ends_sides_bias_map_frozen_threads: tuple[object, ...],
    /,
) -> list[tuple[str, bool]]: ...
def evaluate(
    x: Array,
    u: Array | None,
    drive: ArrayLike | None,
    boundary: BoundaryLike,
    system: tuple[object, ...],
    as_sum: bool,
    /,
) -> Array: ...
def simulate_backward(
    grad: Array,
    u: Array,
    state: Array,
    bias_map: Array | None,
    bias: float,
    A: Array,
    B: Array,
    boundary: BoundaryLike,
    output: int,
    step: float,
    time: float,
    /,
) -> tuple[Array, Array, float | Array, Array, Array]: ...
def learn(
    pictures: tuple[object, ...],
    radius: int,
    symmetry: int,
    start: int,
    state: float,
    boundary: BoundaryLike | None,
    rounds: int,
    seconds: float,
    seed: int,
    threads: int,
    /,
) -> tuple[
    Array,
    Array,
    float,
    tuple[int, float],
    tuple[int, float],
    int,
    tuple[bool, float, float, float, float, bool],
]: ...
def madatron_step(
    patterns: Array, labels: _Ints, weights: Array, table: _Ints | None, q: float, /
) -> tuple[Array, int]: ...
def committee_train(
    patterns: Array,
    labels: _Ints,
    weights: Array,
    table: _Ints | None,
    q: float,
    width: int,
    max_nodes: int,
    rule: int,
    batch: int,
    max_steps: int,
    patience: int,
    cooling: float,
    seed: int,
    warm_start: bool,
    /,
) -> tuple[int, int, int, int]: ...
def committee_predict(
    patterns: Array, outputs: _Ints, weights: Array, table: _Ints | None, /
) -> None: ...
def adatron(
    patterns: Array, labels: _Ints, weights: Array, tolerance: float, max_sweeps: int, /
) -> tuple[float, int, bool]: ...
def gaussian_patterns(patterns: Array, labels: _Ints, seed: int, /) -> None: ...
def prime_vectors(
    table: _Ints | None, hidden: int, output: int, masks: NDArray[np.int64] | None, capacity: int, /
) -> int: ...
def read_template(name_or_path: bytes, /) -> str: ...
def template_names() -> list[str]: ...
def format_template(
    result: str,
    k: int,
    A: Array,
    B: Array,
    boundary: BoundaryLike,
    system: tuple[object, ...],
    starts: tuple[tuple[int, float], ...],
    time_step_method_bias_map_mask: tuple[float, float, int, bool, bool],
    /,
) -> str: ...
def write_file(path: bytes, text: str, /) -> None: ...
def parse_label(text: str, /) -> int | str: ...
def read_image(path: bytes, is_double: bool, /) -> Array: ...
def write_image(path: bytes, image: Array, /) -> None: ...
def read_model(format: str, path: bytes, text: str | None, /) -> _Stored: ...
def train_classifier(
    options: dict[str, Any],
    shape: tuple[int, ...],
    images: Array,
    classes: _Ints,
    lines: NDArray[Any],
    labels: list[int | str],
    columns: list[str] | None,
    lowest: float,
    highest: float,
    report: Callable[[float], object] | None,
    /,
) -> _Stored: ...

train_committee = train_classifier  # of the same signature

def format_model(model: object, /) -> str: ...
def score_model(model: object, count: int, rows: Array, scores: Array, threads: int, /) -> None: ...
