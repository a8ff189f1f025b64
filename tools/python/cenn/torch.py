"""A cellular network as a PyTorch module, for float32 and float64 tensors on the CPU."""

from typing import Any

import torch

from ._arguments import whole
from ._batches import Threads
from ._network import network_backward, network_forward
from ._planes import BoundaryLike


class _Layers(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, options: dict[str, Any], *tensors: torch.Tensor) -> torch.Tensor:
        context.run = network_forward(*(tensor.detach().numpy() for tensor in tensors), **options)
        context.threads = options["threads"]
        return torch.from_numpy(context.run.output)

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[misc]
    def backward(context: Any, grad: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        A, B, b, u = network_backward(
            context.run,
            grad.numpy(),
            input_gradient=context.needs_input_grad[1],
            threads=context.threads,
        )
        return None, *(None if of is None else torch.from_numpy(of) for of in (u, A, B, b))


class CellularNetwork(torch.nn.Module):
    """y ← σ(A[t] ⋆ y + B[t] ⋆ u + b[t]) for each of `layers` layers, from y = 0.

    It maps images (..., H, W) to the last outputs, of the same shape. The parameters are A and B,
    (layers, k, k), and b, (layers,), which start uniform in ±1/k. There is no second derivative.
    """

    def __init__(
        self,
        layers: int,
        k: int,
        *,
        slope: float = 0.01,
        boundary: BoundaryLike = 0.0,
        threads: Threads = 1,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        if whole("k", k, low=1, high=15) % 2 == 0:
            raise ValueError(f"k must be odd, not {k}")
        self.layers, self.k = whole("layers", layers, low=1), k
        self.slope, self.boundary, self.threads = slope, boundary, threads
        self.A = torch.nn.Parameter(torch.empty(layers, k, k, dtype=dtype))
        self.B = torch.nn.Parameter(torch.empty(layers, k, k, dtype=dtype))
        self.b = torch.nn.Parameter(torch.empty(layers, dtype=dtype))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for weights in self.A, self.B, self.b:
            torch.nn.init.uniform_(weights, -1 / self.k, 1 / self.k)

    def extra_repr(self) -> str:
        return f"layers={self.layers}, k={self.k}, slope={self.slope}, boundary={self.boundary!r}"

    def forward(self, u: torch.Tensor) -> torch.Tensor:
        if u.dtype != self.A.dtype or u.dtype not in (torch.float32, torch.float64):
            raise TypeError(
                "images and parameters must be both float32 or both float64, "
                f"not {u.dtype} and {self.A.dtype}"
            )
        if u.ndim < 2 or u.numel() == 0:
            raise ValueError(f"images must be (..., H, W) and not empty, not {tuple(u.shape)}")
        tensors = u.reshape(-1, *u.shape[-2:]), self.A, self.B, self.b
        keep = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)
        options = dict(slope=self.slope, boundary=self.boundary, keep=keep, threads=self.threads)
        return _Layers.apply(options, *tensors).reshape(u.shape)
