"""cenn.torch under torch.compile, torch.export and torch.func. These need a current PyTorch."""

import pytest

pytestmark = pytest.mark.audit


def value_and_gradients(torch, function, u, parameters):
    u = u.detach().requires_grad_()
    y = function(u)
    return y, *torch.autograd.grad(y.square().sum(), [u, *parameters])


def operator_calls(torch, run):
    """Each of cenn's operators that `run` calls, with its arguments."""
    from torch.utils._python_dispatch import TorchDispatchMode

    calls = []

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments, options):
            if operator.namespace == "cenn":
                calls.append((operator, arguments))
            return operator(*arguments, **options)

    with Recorder():
        run()
    return calls


@pytest.mark.parametrize("input_gradient", [False, True])
def test_opcheck(torch, layer, input_gradient):
    module, u = layer
    u.requires_grad_(input_gradient)
    forward, backward = operator_calls(torch, lambda: module(u).sum().backward())
    for (operator, arguments), has_gradient in (forward, True), (backward, False):
        leaves = [
            v.detach().requires_grad_(has_gradient) if torch.is_tensor(v) else v for v in arguments
        ]
        torch.library.opcheck(operator, leaves)


@pytest.mark.parametrize("backend, dynamic", [("aot_eager", True), ("inductor", False)])
def test_it_compiles_as_one_graph(torch, layer, backend, dynamic):
    module, u = layer
    torch.compiler.reset()
    compiled = torch.compile(module, fullgraph=True, backend=backend, dynamic=dynamic)
    for images in [u, torch.cat([u, -u], -1)][: 1 + dynamic]:
        got, wanted = (
            value_and_gradients(torch, f, images, module.parameters()) for f in (compiled, module)
        )
        torch.testing.assert_close(got, wanted)


@pytest.mark.parametrize("compiles", [False, True])
def test_a_training_step_runs_forward_once(package, torch, monkeypatch, compiles):
    runs, layers = [], package.torch._layers
    monkeypatch.setattr(
        layers,
        "network_forward",
        lambda *arrays, **options: runs.append(options)
        or package.network_forward(*arrays, **options),
    )
    with package.Pool(2) as pool:
        network = package.torch.CellularNetwork(2, 3, threads=pool)
        torch.compile(network, fullgraph=True, disable=not compiles)(
            torch.ones(4, 4)
        ).sum().backward()
    assert [run["threads"] for run in runs] == [2 if compiles else pool]


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_is_saved_and_trains(torch, layer, strict, tmp_path):
    module, u = layer
    sizes = ({0: torch.export.Dim("images", min=2), 3: torch.export.Dim("width", min=2)},)
    program = torch.export.export(module, (u,), dynamic_shapes=sizes, strict=strict)
    torch.export.save(program, tmp_path / "model.pt2")
    loaded, other = torch.export.load(tmp_path / "model.pt2").module(), 1 - u[1:, ..., 1:]
    got, wanted = (value_and_gradients(torch, m, other, [m.A, m.B]) for m in (loaded, module))
    torch.testing.assert_close(got, wanted)


def test_forward_mode_raises(torch, layer):
    module, u = layer
    for function in module, torch.export.export(module, (u,)).module():
        with pytest.raises(RuntimeError, match="forward.mode"):
            torch.func.jvp(function, (u,), (torch.ones_like(u),))


def test_a_second_derivative_raises_under_torch_func(torch, layer):
    module, u = layer
    slope = torch.func.grad(lambda u: module(u).sum())
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.func.grad(lambda u: slope(u).square().sum())(u)


def test_vmap_over_images(torch, layer):
    module, u = layer
    got, wanted = (
        value_and_gradients(torch, f, u, module.parameters())
        for f in (lambda u: torch.vmap(module, in_dims=3)(u.movedim(0, 3)), module)
    )
    torch.testing.assert_close(got, wanted)


def test_vmap_over_an_ensemble(torch, layer):
    module, u = layer
    weights = {name: torch.stack([w, -w / 2]) for name, w in module.named_parameters()}

    def run(own):
        return torch.func.functional_call(module, own, (u,))

    wanted = [run({name: w[n] for name, w in weights.items()}) for n in range(2)]
    torch.testing.assert_close(torch.vmap(run)(weights), torch.stack(wanted))


def test_gradients_for_each_image(torch, layer):
    module, u = layer

    def loss(weights, image):
        return torch.func.functional_call(module, weights, (image,)).square().sum()

    each = torch.vmap(torch.func.grad(loss, argnums=(0, 1)), in_dims=(None, 0))
    of_weights, of_u = each(dict(module.named_parameters()), u)
    for n, image in enumerate(u):
        _, *wanted = value_and_gradients(torch, module, image, module.parameters())
        torch.testing.assert_close([of_u[n], *(of[n] for of in of_weights.values())], wanted)


def test_the_jacobian(torch, layer):
    module, u = layer
    wanted = torch.autograd.functional.jacobian(module, u[0])
    torch.testing.assert_close(torch.func.jacrev(module)(u[0]), wanted)


def test_a_gradient_under_vmap_compiles(torch, layer):
    module, u = layer
    torch.compiler.reset()
    each = torch.vmap(torch.func.grad(lambda image: module(image).square().sum()))
    compiled = torch.compile(each, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(compiled(u), each(u))
    with pytest.raises(RuntimeError, match="no second derivative"):
        compiled(u).sum().backward()
