"""The picture that a template settles to, without integration where that is provably right."""

import weakref
from typing import Any, NamedTuple, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import PathLike, warn
from ._batches import Threads, map_images, thread_count
from ._images import cells_of, holds_levels, warn_of_zeros_and_ones
from ._planes import BoundaryLike, batch, check_out, deliver, grid, plain_array, warn_of_colour
from ._run import run
from ._templates import Template, _as_template, templates
from ._terms import split

Picture = NDArray[Any]
Outcomes = list[tuple[str, bool]]  # how each template was solved, and whether it failed to settle


class _Stage(NamedTuple):
    """A template as the extension holds it, and what Python needs to know of it."""

    handle: object
    name: str
    start: Any
    layers: int
    needs: list[str]


_UNSETTLED = "the run ended without settling"
_PIXELS = frozenset(map(np.dtype, "fdB?"))
_BUILTINS = frozenset(templates())
# Opening a template takes longer than settling a small picture, so they are cached. The key is a
# built-in's name or a Template's id, and whether the type is float64. Files may change, so they are
# not cached.
_opened: dict[tuple[object, bool], _Stage] = {}


def _open(given: Template | PathLike, is_f64: bool) -> _Stage:
    is_builtin = isinstance(given, str) and given in _BUILTINS
    network = given if is_builtin else _as_template(given)
    key = given if is_builtin else id(network), is_f64
    if key not in _opened:
        network = _as_template(network)
        handle, name = _native.open_stage(str(network), is_f64), network.name or "the template"
        _opened[key] = _Stage(handle, name, network.state, network.layers, network._needs())
        if not is_builtin:
            weakref.finalize(network, lambda: _opened.pop(key, None))
    return _opened[key]


def _floats(image: Picture) -> type:
    return np.float64 if image.itemsize == 8 else np.float32


def _open_chain(chain: Sequence[Any], image: Picture, maps: dict[str, Any]) -> list[_Stage]:
    stages = [_open(link, image.itemsize == 8) for link in chain]
    if not stages or (len(stages) > 1 and any(stage.layers > 1 for stage in stages)):
        raise ValueError("a chain needs one template or more, of one layer each")
    for stage in stages:
        for option in stage.needs:
            if maps[option] is None:
                raise ValueError(f"{stage.name} needs another image; give {option}=")
    return stages


def _entry(stage: _Stage) -> tuple[object, Any]:
    """Pairs a stage with its template's initial state: a number, or None for the input."""
    return stage.handle, None if stage.start == "input" else float(stage.start)


def _picture(name: str, values: ArrayLike, floats: type | None = None) -> Picture:
    """Converts a grid or a batch for the extension. Bool and uint8 pictures keep their type."""
    array = plain_array(values)
    warn_of_colour(array)
    if holds_levels(array) and array.itemsize == 1 and array.ndim <= 3 and array.size:
        warn_of_zeros_and_ones(array)
        return array if array.strides[-1] == 1 else array.copy()
    cells = batch(name, cells_of(array))
    return cells if floats is None else cells.astype(floats, copy=False)


def _start(stage: _Stage, state: Any, image: Picture) -> Any:
    """The first stage's initial state: a number, a picture or a batch, or None for the input."""
    start = stage.start if state is None else state
    if start is None:
        raise ValueError(f"{stage.name} starts from a second image; give state=")
    if isinstance(start, str) and start == "input":
        return None
    if isinstance(start, float) or np.ndim(start) == 0:
        return float(start)
    picture = _picture("state", start, _floats(image))
    if picture.shape not in (image.shape, image.shape[-2:]):
        raise ValueError(f"state has shape {picture.shape}, not {image.shape}")
    return picture


def _target(out: Picture | None, image: Picture, *others: Any) -> Picture:
    """Returns `out` if C can write to it directly, and otherwise a new array."""
    if isinstance(out, np.ndarray) and out.shape == image.shape and out.dtype == image.dtype:
        sources = [a for a in others if isinstance(a, np.ndarray)] + [image] * (out is not image)
        if out.flags.carray and not any(np.may_share_memory(out, a) for a in sources):
            return out
    return np.empty(image.shape, image.dtype)


def _run_chain(
    stages: list[_Stage], start: Any, image: Picture, out: Picture, options: tuple[Any, ...]
) -> Outcomes:
    """Runs a chain on one image. A stage that takes an output as its state starts a new call."""
    entries, outcomes = [(stages[0].handle, start)], []
    for stage in stages[1:]:
        if stage.start is None:
            fed: Picture = np.empty(image.shape, _floats(image))
            outcomes += _native.settle(entries, image, fed, options)
            entries = [(stage.handle, fed)]
        else:
            entries.append(_entry(stage))
    return outcomes + _native.settle(entries, image, out, options)


def _run_batch(
    stages: list[_Stage], start: Any, images: Picture, out: Picture, options: tuple[Any, ...]
) -> list[Outcomes]:
    """Runs each image on one thread, since the direct solvers cannot use more."""

    def one(n: int) -> Outcomes:
        own = [v[n] if getattr(v, "ndim", 0) == 3 else v for v in (start, *options[:-1])]
        return _run_chain(stages, own[0], images[n], out[n], (*own[1:], 1))

    return map_images(one, len(images), options[-1])


def _map(name: str, values: ArrayLike | None, image: Picture) -> Picture | None:
    if values is None:
        return None
    shape = image.shape if np.ndim(values) == 3 else image.shape[-2:]
    return grid(name, values, np.broadcast_to(_floats(image)(0), shape))


def _as_type_of(given: Picture, cells: Picture) -> Picture:
    if not holds_levels(given) or holds_levels(cells):
        return cells
    white = 1 if given.dtype == bool else np.iinfo(given.dtype).max
    return np.asarray(np.floor((1 - cells) * (white / 2) + 0.5), given.dtype)


def _run_layers(
    template: Template | PathLike, u: Picture, options: dict[str, Any]
) -> tuple[Picture, list[Outcomes]]:
    """Integrates a template of several layers, which has no direct solver. Returns all layers."""
    outputs = [run(template, each, **options).output for each in u.reshape(-1, *u.shape[-2:])]
    result = np.stack(outputs) if u.ndim == 3 else outputs[0]
    return result, [[("integration", False)]] * len(outputs)


def _settle_plainly(template: Any, u: Any, out: Picture | None) -> Picture | None:
    """The fast path for a plain call, whose full checks would outlast a small picture; or None."""
    if type(u) is not np.ndarray or u.ndim != 2 or u.dtype not in _PIXELS:
        return None
    stage = _opened.get((template if type(template) is str else id(template), u.itemsize == 8))
    if not stage or stage.layers > 1 or stage.needs or stage.start is None:
        return None
    result = _target(out, u)
    if not (u.size and u.flags.c_contiguous and u.flags.aligned and (out is None or result is out)):
        return None
    warn_of_zeros_and_ones(u)
    if _native.settle([_entry(stage)], u, result, (None, None, None, None, 1))[0][1]:
        warn(_UNSETTLED, RuntimeWarning)
    return result


def settle(
    template: Template | PathLike | Sequence[Template | PathLike],
    u: ArrayLike,
    *,
    state: ArrayLike | Sequence[ArrayLike] | None = None,
    boundary: BoundaryLike | None = None,
    threads: Threads = 1,
    out: Picture | None = None,
    bias_map: ArrayLike | None = None,
    frozen: ArrayLike | None = None,
    return_ways: bool = False,
) -> Any:
    """The output that `run` gives, to within an 8-bit grey level, and usually much faster.

    Uncoupled templates, one-way waves, rank filters and the classic discrete-time network are
    solved directly, and the rest are integrated. A float picture gives floats. A bool, uint8 or
    uint16 picture is read as `run` reads it, and gives a picture of the same type. `u` may be a
    batch (N, H, W), and `out` may be `u`.

    A list of one-layer templates is a chain, in which each output is the next template's input. If
    that template starts from a second image, it takes the output as its initial state, and `u` as
    its input. `state` applies to the first template, and the other options to all.

    With `return_ways` the result is a pair: the output, and a list that says how each template was
    solved: "closed-form", "wave", "rank", "bit-steps" or "integration". A batch has such a list for
    each image.
    """
    if state is None and boundary is None and bias_map is None and frozen is None:
        quick = None if return_ways or threads != 1 else _settle_plainly(template, u, out)
        if quick is not None:
            return quick
    chain: Sequence[Any] = template if isinstance(template, (list, tuple)) else [template]
    maps = {"bias_map": bias_map, "frozen": frozen}
    given, image = np.asarray(u), _picture("u", u)
    stages = _open_chain(chain, image, maps)
    if stages[0].layers > 1:
        same: dict[str, Any] = dict(maps, state=state, boundary=boundary, threads=threads)
        result, outcomes = _run_layers(chain[0], given, same)
    else:
        start, planes = _start(stages[0], state, image), [_map(*m, image) for m in maps.items()]
        ends, sides = (None, None) if boundary is None else split(boundary)
        options = ends, sides, *planes, thread_count(threads)
        result = _target(out, image, start, *planes)
        if image.ndim == 3:
            outcomes = _run_batch(stages, start, image, result, options)
        else:
            outcomes = [_run_chain(stages, start, image, result, options)]
    if any(cut_short for each_image in outcomes for _, cut_short in each_image):
        warn(_UNSETTLED, RuntimeWarning)
    result = _as_type_of(given, result)
    if out is not None and result is not out:
        check_out(out, result)
        result = deliver(result, out)
    ways = [[way for way, _ in each_image] for each_image in outcomes]
    return (result, ways if image.ndim == 3 else ways[0]) if return_ways else result
