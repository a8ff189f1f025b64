"""Makes a pair of functions on tensors, a layer and its gradients, into one that PyTorch can use.

Each becomes a registered operator, which is what torch.compile and torch.export trace. torch.func
cannot use an operator's own backward formula, so the modules call an autograd.Function around it.
Before PyTorch 2.9 nothing is registered, and that Function calls the pair directly.

    cenn::NAME(*tensors, *options, keep)                                  -> output, receipt
    cenn::NAME_backward(grad, receipt, *tensors, *options, input_gradient) -> a gradient for each

The tensors are a batch of images, three weight tensors, and perhaps more batches. The receipt is a
one-byte tensor that keeps alive whatever the forward pass has stored for the backward pass. That
pass must also work with a blank receipt, which holds 0 and keeps nothing.
"""

from typing import Any, Callable, Iterator, Sequence

import torch
from torch.autograd import forward_ad

Tensors = tuple[torch.Tensor, ...]
Call = Callable[..., Tensors]

HAS_OPERATORS = hasattr(torch.library, "get_kernel")  # the newest function that they need
_WEIGHTS = slice(1, 4)


def blank_receipt(like: torch.Tensor) -> torch.Tensor:
    return like.new_zeros(1, dtype=torch.uint8)


def is_compiling() -> bool:
    return HAS_OPERATORS and torch.compiler.is_compiling()


def _function(name: str, call: Call, save: Callable[..., None], differentiate: Any) -> Call:
    """Wraps `call` in an autograd.Function."""

    def forward(*arguments: Any) -> Tensors:
        return call(*arguments)

    def forward_and_save(context: Any, *arguments: Any) -> Tensors:
        results = call(*arguments)
        save(context, arguments, results)
        return results

    methods: dict[str, Any] = {"forward": forward_and_save, "backward": differentiate}
    if HAS_OPERATORS:
        methods |= {"forward": forward, "setup_context": save}
    members = {key: staticmethod(method) for key, method in methods.items()}
    function: Any = type(name, (torch.autograd.Function,), members | {"generate_vmap_rule": True})

    def apply(*arguments: Any) -> Any:
        return function.apply(*arguments)

    if HAS_OPERATORS:  # torch.compile cannot read such a class, but can trace what it does
        torch.compiler.allow_in_graph(apply)
    return apply


def _no_second_derivative(grads: list[torch.Tensor], like: torch.Tensor) -> torch.Tensor:
    raise RuntimeError("the layers of cenn.torch have no second derivative")


def _save_tensors(ctx: Any, inputs: Sequence[Any], output: Tensors) -> None:
    ctx.save_for_backward(*filter(torch.is_tensor, inputs))


def _refuse(context: Any, *grads: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
    """Raises inside an operator, since torch.compile also traces derivatives that never run."""
    refuse = _refusal if HAS_OPERATORS else _no_second_derivative
    return tuple(
        refuse(list(grads), context.saved_tensors[n]) if wanted else None
        for n, wanted in enumerate(context.needs_input_grad)
    )


def _refuse_forward_mode(operator: Any) -> None:
    """Makes forward mode raise. In an exported program, PyTorch would silently drop tangents."""
    usual = torch.library.get_kernel(operator, "AutogradCPU")

    def checked(keys: Any, *arguments: Any) -> Any:
        tensors = (value for value in arguments if torch.is_tensor(value))
        if any(forward_ad.unpack_dual(tensor).tangent is not None for tensor in tensors):
            raise RuntimeError("the layers of cenn.torch have no derivative in forward mode")
        return usual.call_boxed(keys, *arguments)

    _library.impl(operator, checked, "AutogradCPU", with_keyset=True)


def _slices(count: int, axes: Sequence[int | None], arguments: Sequence[Any]) -> Iterator[Any]:
    """The arguments of each of the calls that vmap stands for."""
    for n in range(count):
        yield [v if axis is None else v.select(axis, n) for v, axis in zip(arguments, axes)]


def _map_forward(call: Call, tensor_count: int) -> Any:
    """The forward vmap rule. It stores nothing, since the backward rule runs each slice again."""

    def rule(info: Any, axes: Sequence[int | None], *arguments: Any) -> Any:
        count, values = info.batch_size, [*arguments[:-1], False]
        if any(axis is not None for axis in axes[_WEIGHTS]):
            output = torch.stack([call(*each)[0] for each in _slices(count, axes, values)])
        else:  # the slices share their weights, so they make one large batch
            for n in 0, *range(_WEIGHTS.stop, tensor_count):
                images, axis = values[n], axes[n]
                every = images.expand(count, *images.shape) if axis is None else images
                values[n] = every.movedim(axis or 0, 0).flatten(0, 1)
            output = call(*values)[0].unflatten(0, (count, -1))
        return (output, blank_receipt(output)), (0, None)

    return rule


def _map_backward(call: Call) -> Any:
    def rule(info: Any, axes: Sequence[int | None], *arguments: Any) -> Any:
        results = zip(*(call(*each) for each in _slices(info.batch_size, axes, arguments)))
        stacks = tuple(map(torch.stack, results))
        return stacks, (0,) * len(stacks)

    return rule


def _register(name: str, schema: str, call: Callable[..., Any], fake: Callable[..., Any]) -> Any:
    torch.library.define(f"cenn::{name}", schema, tags=torch.Tag.pt2_compliant_tag)
    torch.library.impl(f"cenn::{name}", "cpu", call)
    torch.library.register_fake(f"cenn::{name}", fake)
    return getattr(torch.ops.cenn, name).default


if HAS_OPERATORS:
    _library = torch.library.Library("cenn", "FRAGMENT")
    _refusal = _register(
        "no_second_derivative",
        "(Tensor[] grads, Tensor like) -> Tensor",
        _no_second_derivative,
        lambda grads, like: torch.empty_like(like),
    )
    torch.library.register_vmap(_refusal, lambda _, axes, *given: (_refusal(*given), axes[1]))


def differentiable(
    name: str,
    tensors: Sequence[str],
    options: str,
    forward: Call,
    backward: Call,
    output_shape: Callable[..., Sequence[int]],
) -> Call:
    """Returns `forward` with its gradients attached. `options` is their part of the schema."""
    count = len(tensors)

    def fake_forward(*arguments: Any) -> Tensors:
        images = arguments[0]
        return images.new_empty(output_shape(*arguments[:count])), blank_receipt(images)

    def fake_backward(grad: torch.Tensor, receipt: torch.Tensor, *arguments: Any) -> Tensors:
        of_u, *others = (grad.new_empty(tensor.shape) for tensor in arguments[:count])
        return of_u if arguments[-1] else grad.new_empty(0), *others

    def save(ctx: Any, inputs: Sequence[Any], output: Tensors) -> None:
        # PyTorch drops saved tensors after the backward pass, unless it is to retain the graph.
        ctx.save_for_backward(output[1], *inputs[:count])
        ctx.options = inputs[count:-1]

    def differentiate(context: Any, grad: torch.Tensor, _: Any) -> tuple[Any, ...]:
        wants_u = context.needs_input_grad[0]
        of_u, *others = gradients(grad, *context.saved_tensors, *context.options, wants_u)
        return of_u if wants_u else None, *others, *[None] * (len(context.options) + 1)

    if HAS_OPERATORS:
        shared = ", ".join([*(f"Tensor {tensor}" for tensor in tensors), options])
        schema = f"({shared}, bool keep) -> (Tensor, Tensor)"
        forward = _register(name, schema, forward, fake_forward)
        schema = f"(Tensor grad, Tensor receipt, {shared}, bool input_gradient)"
        schema += f" -> ({', '.join(['Tensor'] * count)})"
        backward = _register(f"{name}_backward", schema, backward, fake_backward)
        torch.library.register_autograd(forward, differentiate, setup_context=save)
        torch.library.register_autograd(backward, _refuse, setup_context=_save_tensors)
        _refuse_forward_mode(forward)
        _refuse_forward_mode(backward)
        torch.library.register_vmap(forward, _map_forward(forward, count))
        torch.library.register_vmap(backward, _map_backward(backward))
        torch.library.register_autocast(forward, "cpu", torch.float32)

    # It takes all of the layer's tensors, so a derivative by any of them comes here and is refused.
    gradients = _function(f"cenn_{name}_gradients", backward, _save_tensors, _refuse)
    return _function(f"cenn_{name}", forward, save, differentiate)
