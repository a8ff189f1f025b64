"""Times cenn.settle from Python beside image libraries and the integration, and prints JSON.

Each rival takes turns with cenn on one core, once its result has matched cenn's. It gets the
picture ready in its own form, so Leptonica's time leaves out the packing into bits that cenn's has.
A library that is missing is left out. RELEASE is a folder with another cenn package, whose `run`
is then the integration.

usage: settling.py SECONDS SIDE[,SIDE]... [RELEASE]
"""

import ctypes
import ctypes.util
import importlib.util
import json
import os
import sys
from typing import Any, Callable, Iterator

import numpy as np
from race import race
from scipy import ndimage

import cenn

Call = Callable[[], Any]
Rival = tuple[str, Call, Callable[[Any], Any]]  # its name, its call, and from its result to a mask

cv2: Any = importlib.import_module("cv2") if importlib.util.find_spec("cv2") else None
SQUARE = np.ones((3, 3), np.uint8)
CHAIN = ["threshold", "erode", "dilate", "edge"]
BINARY = "erode dilate edge hole-fill recall shadow-left shadow-vertical concavity-fill".split()
GREY = "erode edge-grey threshold median grey-erode grey-dilate".split()


def levels_of(kind: str, rows: int, cols: int) -> Any:
    """Grey levels, of which about a third are darker than the middle."""
    field = np.random.default_rng(0).standard_normal((rows, cols))
    field = ndimage.gaussian_filter(field, 6) if kind == "shapes" else field
    return np.clip(128 + 40 * (field / field.std() + 0.4), 0, 255).astype(np.uint8)


def spiral(side: int) -> Any:
    """Black walls around one white path from the border to the middle."""
    black = np.ones((side, side), bool)
    i, j, down, east = 1, -1, 0, 1
    for length in [side - 1, *np.repeat(range(side - 3, 0, -2), 2)]:
        i1, j1 = i + down * length, j + east * length
        black[min(i, i1) : max(i, i1) + 1, max(min(j, j1), 0) : max(j, j1) + 1] = False
        i, j, down, east = i1, j1, east, -down
    return black


def leptonica_fill(black: Any) -> Iterator[Rival]:
    path = ctypes.util.find_library("lept") or ctypes.util.find_library("leptonica")
    if not path:
        return
    lept, pointer = ctypes.CDLL(path), ctypes.c_void_p
    lept.pixCreate.restype = lept.pixHolesByFilling.restype = pointer
    lept.pixGetData.restype = ctypes.POINTER(ctypes.c_uint32)
    rows, cols = black.shape

    def words(pix: Any) -> Any:
        return np.ctypeslib.as_array(lept.pixGetData(pix), (rows, cols // 32))

    source, holes = pointer(lept.pixCreate(cols, rows, 1)), pointer()
    words(source)[...] = np.packbits(black, axis=1).view(">u4")

    def fill() -> Any:
        lept.pixDestroy(ctypes.byref(holes))
        holes.value = lept.pixHolesByFilling(source, 4)
        return holes

    def mask(pix: Any) -> Any:
        return black | np.unpackbits(words(pix).astype(">u4").view(np.uint8), axis=1).astype(bool)

    yield "Leptonica", fill, mask


def flood_fill(black: Any) -> Iterator[Rival]:
    framed = np.pad(black, 1).astype(np.uint8)
    work = framed.copy()

    def fill() -> Any:
        np.copyto(work, framed)
        return cv2.floodFill(work, None, (0, 0), 2)[1]

    yield "OpenCV", fill, lambda filled: filled[1:-1, 1:-1] != 2


def binary_rivals(name: str, u: Any, black: Any, markers: Any) -> Iterator[Rival]:
    out, is_bytes = np.empty_like(u), u.dtype == np.uint8
    if name in ("erode", "dilate"):
        if cv2:  # black is the least level, and the greatest float
            move = cv2.erode if (name == "erode") != is_bytes else cv2.dilate
            white = dict(borderType=cv2.BORDER_CONSTANT, borderValue=255 if is_bytes else -1)
            yield "OpenCV", lambda: move(u, SQUARE, dst=out, **white), is_black
        shape = ndimage.binary_erosion if name == "erode" else ndimage.binary_dilation
        yield "SciPy", lambda: shape(black, SQUARE), np.asarray
    elif name == "hole-fill":
        yield from flood_fill(black) if cv2 else ()
        yield "SciPy", lambda: ndimage.binary_fill_holes(black), np.asarray
        yield from leptonica_fill(black)
    elif name == "recall":
        yield "SciPy", lambda: ndimage.binary_propagation(markers, SQUARE, black), np.asarray


def grey_rivals(name: str, u: Any) -> Iterator[Rival]:
    rank = {"median": 4, "grey-erode": 0, "grey-dilate": 8}.get(name)
    if rank is None:
        return
    rank, out = 8 - rank if u.dtype == np.uint8 else rank, np.empty_like(u)
    if cv2:
        call = {0: cv2.erode, 4: cv2.medianBlur, 8: cv2.dilate}[rank]
        yield "OpenCV", lambda: call(u, 3 if rank == 4 else SQUARE, dst=out), is_black
    yield "SciPy", lambda: ndimage.rank_filter(u, rank, 3, mode="nearest"), is_black


def chain_rivals(u: Any) -> Iterator[Rival]:
    a, b, white = np.empty_like(u), np.empty_like(u), dict(borderValue=0)

    def chain() -> Any:
        cv2.threshold(u, 127, 255, cv2.THRESH_BINARY_INV, dst=a)
        cv2.dilate(cv2.erode(a, SQUARE, dst=b, **white), SQUARE, dst=a)
        return cv2.subtract(a, cv2.erode(a, SQUARE, dst=b, **white), dst=b)

    if cv2:
        yield "OpenCV", chain, lambda edges: edges > 0


def is_black(picture: Any) -> Any:
    return picture < 128 if picture.dtype == np.uint8 else picture > 0


def as_floats(levels: Any) -> Any:
    return (1 - levels * (2 / 255)).astype(np.float32)


def as_levels(black: Any) -> Any:
    return np.where(black, 0, 255).astype(np.uint8)


def load_release(folder: str) -> Any:
    spec = importlib.util.spec_from_file_location("released", f"{folder}/cenn/__init__.py")
    if not spec or not spec.loader:
        sys.exit(f"{folder} has no cenn package")
    module = sys.modules["released"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Contest:
    def __init__(self, seconds: float, integrator: Any) -> None:
        self.seconds, self.integrator = seconds, integrator
        self.rows: list[dict[str, Any]] = []

    def hold(self, job: str, picture: str, own: Call, rivals: list[Rival]) -> None:
        wanted = is_black(own())
        for peer, call, mask in rivals:
            wrong = np.mean(mask(call()) != wanted)
            if wrong > (0.02 if peer == "run" else 0):  # a run overshoots a rank, or ends early
                print(f"{job}, {picture}: {peer} has {wrong:.1%} wrong", file=sys.stderr)
                continue
            theirs, ours = race(self.seconds, call, own)
            times = dict(seconds=theirs, cenn_seconds=ours)
            self.rows.append(dict(job=job, picture=picture, peer=peer, **times))

    def template(self, name: str, picture: str, u: Any, state: Any, rivals: list[Rival]) -> None:
        out, is_bytes = np.empty_like(u), u.dtype == np.uint8
        if not is_bytes:
            rivals += [("run", lambda: self.integrator.run(name, u, state=state).output, is_black)]
        picture += ", uint8" if is_bytes else ", f32"
        self.hold(name, picture, lambda: cenn.settle(name, u, state=state, out=out), rivals)

    def pictures(self, kind: str, side: int) -> None:
        levels = levels_of(kind, side, side)
        black, markers = levels < 128, levels < 70
        forms: list[Callable[[Any], Any]] = [as_floats, np.asarray]
        for form in forms:
            u, grey = form(as_levels(black)), form(levels)
            for name in BINARY:
                state = form(as_levels(markers)) if name == "recall" else None
                rivals = list(binary_rivals(name, u, black, markers))
                self.template(name, f"{side}² {kind}", u, state, rivals)
            for name in GREY:
                self.template(name, f"{side}² grey {kind}", grey, None, [*grey_rivals(name, grey)])

    def classic(self, side: int, boundary: Any) -> None:
        """Nine unequal weights, under which the pattern never comes to rest."""
        u = as_floats(as_levels(levels_of("noise", side, side) < 144))
        a = [[0.31, 0.9, -0.4], [1.1, 0.2, -1.13], [0.47, -0.9, -0.3]]
        options: dict[str, Any] = dict(state="input", boundary=boundary, time=256)
        own, theirs = (
            package.Template([package.Term(a)], 0.005, method="discrete-sign", **options)
            for package in (cenn, self.integrator)
        )
        out = np.empty_like(u)
        rival = "run", lambda: self.integrator.run(theirs, u).output, is_black
        picture = f"{side}² noise, f32, boundary {boundary}"
        self.hold("discrete-sign", picture, lambda: cenn.settle(own, u, out=out), [rival])


def main(seconds: str, sides: str, release: str = "") -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    if cv2:
        cv2.setNumThreads(1)
    contest = Contest(float(seconds), load_release(release) if release else cenn)
    for side in map(int, sides.split(",")):
        contest.pictures("shapes", side)
        contest.pictures("noise", side)
        contest.classic(side, "periodic")
        contest.classic(side, 0)
    walls = spiral(side)
    rivals = list(binary_rivals("hole-fill", as_levels(walls), walls, None))
    contest.template("hole-fill", f"{side}² spiral", as_levels(walls), None, rivals)
    for kind in "shapes", "noise":
        frame, out = levels_of(kind, 480, 640), np.empty((480, 640), np.uint8)
        job, picture = " ".join(CHAIN), f"640×480 grey {kind}, uint8"
        contest.hold(
            job, picture, lambda: cenn.settle(CHAIN, frame, out=out), [*chain_rivals(frame)]
        )
    print(json.dumps(contest.rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
