"""A template layer for PyTorch's autograd: TemplateLayer.apply(y, u, A, B, b), on CPU tensors."""

from typing import Any

import torch

import cenn


class TemplateLayer(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *tensors: torch.Tensor) -> torch.Tensor:
        y, u, A, B, b = (tensor.detach().numpy() for tensor in tensors)
        y_next = torch.from_numpy(cenn.layer_forward(y, u, A, B, float(b), slope=0.01))
        context.save_for_backward(y_next, *tensors[:4])
        return y_next

    @staticmethod
    def backward(context: Any, grad: torch.Tensor) -> tuple[torch.Tensor, ...]:
        y_next, y, u, A, B = (tensor.detach().numpy() for tensor in context.saved_tensors)
        gradients = cenn.layer_backward(grad.numpy(), y_next, y, u, A, B, slope=0.01)
        return tuple(torch.as_tensor(gradient, dtype=grad.dtype) for gradient in gradients)
