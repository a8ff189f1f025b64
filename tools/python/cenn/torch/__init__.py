"""Cellular networks as PyTorch modules, for float32 and float64 tensors on the CPU.

From PyTorch 2.9 they run on registered operators, and so work under torch.compile, torch.export
and torch.func. A second derivative, or one in forward mode, raises an error.
"""

import math
from typing import Literal

import torch

from .._arguments import choice, whole
from .._batches import Threads
from .._learning import DIFFERENTIABLE_OUTPUTS
from .._network import MAX_CHANNELS
from .._planes import BoundaryLike
from ._layers import boundary_options, network, ode, thread_options

__all__ = ["CellularNetwork", "CellularODE"]


def _template_size(k: int) -> int:
    if whole("k", k, low=1, high=15) % 2 == 0:
        raise ValueError(f"k must be odd, not {k}")
    return k


def _parameter(dtype: torch.dtype | None, *shape: int) -> torch.nn.Parameter:
    return torch.nn.Parameter(torch.empty(shape, dtype=dtype))


def _typed(name: str, images: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Checks the type. 16-bit floats, which an earlier layer gives under autocast, are widened."""
    if images.dtype in (torch.float16, torch.bfloat16):
        images = images.to(weights.dtype)
    if images.dtype != weights.dtype or images.dtype not in (torch.float32, torch.float64):
        raise TypeError(
            f"{name} and parameters must be both float32 or both float64, "
            f"not {images.dtype} and {weights.dtype}"
        )
    return images


def _batch(u: torch.Tensor, weights: torch.Tensor, channels: int | None = None) -> torch.Tensor:
    """Checks the images, and flattens their leading axes into one batch axis."""
    u, axes = _typed("images", u, weights), 2 if channels is None else 3
    if u.ndim < axes or u.numel() == 0 or (channels is not None and u.shape[-3] != channels):
        wanted = "H, W" if channels is None else f"{channels}, H, W"
        raise ValueError(f"images must be (..., {wanted}) and not empty, not {tuple(u.shape)}")
    # Joining only the leading axes leaves torch.export a condition on strides that it cannot prove.
    return u.flatten().reshape(-1, *u.shape[-axes:])


class CellularNetwork(torch.nn.Module):
    """y ← σ(A[t] ⋆ y + B[t] ⋆ u + b[t]) for each of `layers` layers, from y = 0.

    It maps images (..., H, W) to the last outputs, of the same shape. The parameters are A and B,
    (layers, k, k), and b, (layers,), which start uniform in ±1/k.

    With `channels`, C, it maps (..., in_channels, H, W) to (..., C, H, W). A is then
    (layers, C, C, k, k), B is (layers, C, in_channels, k, k) and b is (layers, C). As in Conv2d,
    each starts uniform in ±1/√n, where n counts the taps that feed a cell through A or through B.
    """

    # A module that was pickled before there were channels lacks these.
    channels: int | None = None
    in_channels = 1

    def __init__(
        self,
        layers: int,
        k: int,
        *,
        channels: int | None = None,
        in_channels: int = 1,
        slope: float = 0.01,
        boundary: BoundaryLike = 0.0,
        threads: Threads = 1,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.layers, self.k = whole("layers", layers, low=1), _template_size(k)
        self.slope, self.boundary, self.threads = slope, boundary, threads
        self.in_channels = whole("in_channels", in_channels, 1, MAX_CHANNELS)
        if channels is not None:
            self.channels = whole("channels", channels, 1, MAX_CHANNELS)
        elif in_channels != 1:
            raise ValueError("in_channels needs channels too")
        of_y, of_u = ([], []) if channels is None else ([channels], [in_channels])
        self.A = _parameter(dtype, layers, *of_y, *of_y, k, k)
        self.B = _parameter(dtype, layers, *of_y, *of_u, k, k)
        self.b = _parameter(dtype, layers, *of_y)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        inputs = self.channels or 1, self.in_channels, self.in_channels
        for weights, channels in zip((self.A, self.B, self.b), inputs):
            bound = 1 / (self.k * math.sqrt(channels))
            torch.nn.init.uniform_(weights, -bound, bound)

    def extra_repr(self) -> str:
        sizes = f"layers={self.layers}, k={self.k}"
        if self.channels:
            sizes += f", channels={self.channels}, in_channels={self.in_channels}"
        return f"{sizes}, slope={self.slope}, boundary={self.boundary!r}"

    def forward(self, u: torch.Tensor) -> torch.Tensor:
        images = _batch(u, self.A, self.in_channels if self.channels else None)
        tensors = [images, self.A, self.B, self.b]
        keep = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)
        if keep:  # the caller may then change any of them in place before the backward pass
            tensors = [tensor.clone() for tensor in tensors]
        options = float(self.slope), *boundary_options(self.boundary), *thread_options(self.threads)
        y, _ = network(*tensors, *options, keep)
        return y.reshape(*u.shape[: u.ndim - y.ndim + 1], *y.shape[1:])


class CellularODE(torch.nn.Module):
    """dx/dt = −x + A ⋆ σ(x) + B ⋆ u + z up to `time`, by Euler's steps, as `cenn.simulate` runs it.

    It maps images (..., H, W) to the outputs σ(x) = clamp(x, −1, 1), of the same shape. x starts
    from `state`, a number or "input", unless a call gives a tensor. `output` is "clamp" or
    "full-range". The parameters are A and B, (k, k), and the number z. B and z start uniform in
    ±1/k. A starts in ±1/k², small enough for the network to converge to a single equilibrium.
    """

    def __init__(
        self,
        k: int,
        time: float,
        *,
        step: float = 0.25,
        state: float | Literal["input"] = 0.0,
        boundary: BoundaryLike = 0.0,
        output: str = "clamp",
        threads: Threads = 1,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        if not (0 < step < math.inf and 0 <= time < math.inf):
            raise ValueError(f"step must be positive, and time 0 or more, not {step} and {time}")
        if isinstance(state, str):
            choice("a named state", state, ("input",))
        choice("output", output, DIFFERENTIABLE_OUTPUTS)
        self.k, self.time, self.step, self.state = _template_size(k), time, step, state
        self.boundary, self.output, self.threads = boundary, output, threads
        self.A, self.B, self.z = _parameter(dtype, k, k), _parameter(dtype, k, k), _parameter(dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for weights, bound in (self.A, self.k**-2), (self.B, 1 / self.k), (self.z, 1 / self.k):
            torch.nn.init.uniform_(weights, -bound, bound)

    def extra_repr(self) -> str:
        names = "k", "time", "step", "state", "boundary", "output"
        return ", ".join(f"{name}={getattr(self, name)!r}" for name in names)

    def _first_state(self, u: torch.Tensor, state: torch.Tensor | None) -> torch.Tensor:
        if state is not None:
            return _typed("state", state, self.A).expand(u.shape)
        if isinstance(self.state, str):  # a copy, as torch.compile refuses one tensor passed twice
            return _typed("images", u, self.A).clone()
        return self.A.new_full(u.shape, self.state)

    def final_state(self, u: torch.Tensor, state: torch.Tensor | None = None) -> torch.Tensor:
        """The state x at `time`. A loss on it has a gradient even where the outputs saturate."""
        images = _batch(u, self.A)
        first = _batch(self._first_state(u, state), self.A)
        edges = self.boundary
        ends, sides = edges if isinstance(edges, (tuple, list)) else (edges, edges)
        run = float(self.time), float(self.step), self.output
        options = *run, *boundary_options(ends), *boundary_options(sides)
        x, _ = ode(
            images, self.A, self.B, self.z, first, *options, *thread_options(self.threads), False
        )
        return x.reshape(u.shape)

    def forward(self, u: torch.Tensor, state: torch.Tensor | None = None) -> torch.Tensor:
        return torch.nn.functional.hardtanh(self.final_state(u, state))
