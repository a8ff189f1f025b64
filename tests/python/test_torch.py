"""cenn.torch in eager use, on any PyTorch.

PyTorch is too large for tools/check, so tools/audit installs it and runs these.
"""

import copy
import os
import pickle
import re
import sys
import tracemalloc

import numpy as np
import pytest
from conftest import ROOT, Command
from PIL import Image

pytestmark = pytest.mark.audit


BOUNDARIES = [0.0, -1.0, "zero-flux", "periodic"]


def passes_gradcheck(torch, module, *shapes):
    inputs = [(2 * torch.randn(shape, dtype=torch.float64)).requires_grad_() for shape in shapes]
    # gradcheck moves the parameters in place, so the module sees it.
    return torch.autograd.gradcheck(
        lambda *tensors: module(*tensors[: len(shapes)]), (*inputs, *module.double().parameters())
    )


def assert_same_function(torch, module, u, wanted):
    """The values agree, and so do the gradients by u and by the parameters."""
    got, grad, leaves = module(u), torch.randn_like(wanted), [u, *module.parameters()]
    torch.testing.assert_close(got, wanted)
    torch.testing.assert_close(*(torch.autograd.grad(y, leaves, grad) for y in (got, wanted)))


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("shape", [(4, 5), (8, 1, 3, 4)])
def test_gradcheck(package, torch, shape, boundary):
    assert passes_gradcheck(torch, package.torch.CellularNetwork(3, 3, boundary=boundary), shape)


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_gradcheck_with_channels(package, torch, boundary):
    network = package.torch.CellularNetwork(2, 3, channels=3, in_channels=2, boundary=boundary)
    assert passes_gradcheck(torch, network, (2, 2, 3, 4))


@pytest.mark.parametrize("output", ["clamp", "full-range"])
@pytest.mark.parametrize("boundary", [*BOUNDARIES, ("periodic", 0.5)], ids=str)
def test_gradcheck_of_the_ode(package, torch, boundary, output):
    ode = package.torch.CellularODE(3, 1.1, boundary=boundary, output=output)
    assert passes_gradcheck(torch, ode, (2, 3, 4), (3, 4))


def test_it_is_the_network_that_conv2d_gives(package, torch):
    network, u = package.torch.CellularNetwork(4, 5), torch.randn(17, 1, 9, 8)
    y = torch.zeros_like(u)
    for A, B, b in zip(*network.parameters()):
        x = torch.conv2d(torch.cat([y, u], 1), torch.stack([A, B])[None], b[None], padding=2)
        y = torch.lerp(x.clamp(-1, 1), x, 0.01)
    torch.testing.assert_close(network(u), y)
    got, wanted = (
        torch.autograd.grad(of.mean(), [*network.parameters()]) for of in (network(u), y)
    )
    torch.testing.assert_close(got, wanted)


@pytest.mark.parametrize("shape", [(17, 3, 9, 8), (1, 3, 40, 50), (3, 6, 5)])
@pytest.mark.parametrize("channels, k", [(1, 3), (4, 5), (9, 3)])
def test_channels_are_those_of_conv2d(package, torch, shape, channels, k):
    network = package.torch.CellularNetwork(3, k, channels=channels, in_channels=3).double()
    u = (2 * torch.randn(shape, dtype=torch.float64)).requires_grad_()
    y = u.new_zeros(*shape[:-3], channels, *shape[-2:])
    for A, B, b in zip(*network.parameters()):
        x = torch.conv2d(torch.cat([y, u], -3), torch.cat([A, B], 1), b, padding=k // 2)
        y = torch.lerp(x.clamp(-1, 1), x, 0.01)
    assert_same_function(torch, network, u, y)


def test_outputs_start_at_one_scale_whatever_the_channels(package, torch):
    for channels, inputs in (8, 1), (8, 64), (64, 3):
        network = package.torch.CellularNetwork(6, 3, channels=channels, in_channels=inputs)
        assert 0.4 < network(torch.randn(2, inputs, 16, 16)).std() < 0.8


@pytest.mark.parametrize("state", [0.5, "input"])
@pytest.mark.parametrize("output", ["clamp", "full-range"])
def test_the_ode_takes_eulers_steps(package, torch, state, output):
    ode = package.torch.CellularODE(5, 1.25, step=0.5, state=state, output=output).double()
    u = (2 * torch.randn(3, 1, 7, 9, dtype=torch.float64)).requires_grad_()
    x, taps = u if state == "input" else torch.full_like(u, state), torch.stack([ode.A, ode.B])
    for step in 0.5, 0.5, 0.25:
        total = torch.conv2d(torch.cat([x.clamp(-1, 1), u], 1), taps[None], ode.z[None], padding=2)
        x = torch.lerp(x, total, step)
        x = x.clamp(-1, 1) if output == "full-range" else x
    torch.testing.assert_close(ode.final_state(u), x)
    assert_same_function(torch, ode, u, x.clamp(-1, 1))


def test_a_second_derivative_raises(torch, layer):
    """It must not be dropped from a gradient penalty, nor make a product of 0."""
    module, u = layer
    y = module(u.requires_grad_())
    (slope,) = torch.autograd.grad(y.sum(), u, create_graph=True)
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.grad(y.mean() + slope.square().mean(), module.B)
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.functional.jvp(module, u, torch.ones_like(u))
    with torch.autograd.forward_ad.dual_level(), pytest.raises(RuntimeError, match="forward.mode"):
        module(torch.autograd.forward_ad.make_dual(u.detach(), torch.ones_like(u)))


def test_backward_frees_the_workspace_unless_the_graph_is_retained(package, torch):
    network, u = package.torch.CellularNetwork(20, 3), torch.rand(32, 40, 40)
    network(u).sum().backward()  # the first call imports much
    tracemalloc.start()
    try:
        loss = network(u).sum()
        first = torch.autograd.grad(loss, network.B, retain_graph=True)
        retained = tracemalloc.get_traced_memory()[0]
        second = torch.autograd.grad(loss, network.B)
        left = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert torch.equal(*first, *second)
    assert retained > 20 * u.numpy().nbytes and left < 2 * u.numpy().nbytes


def test_saved_tensors_may_be_copied(torch, layer):
    module, u = layer
    wanted = module(u.requires_grad_())
    with torch.autograd.graph.saved_tensors_hooks(torch.clone, torch.clone):
        assert_same_function(torch, module, u, wanted)


def test_the_images_and_weights_may_change_before_the_backward_pass(package, torch):
    network, u = package.torch.CellularNetwork(2, 3), torch.rand(3, 4, 4)
    wanted = torch.autograd.grad(network(u).sum(), network.B)
    loss = network(u).sum()
    u.zero_()
    network.reset_parameters()
    assert torch.equal(*torch.autograd.grad(loss, network.B), *wanted)


def test_it_follows_a_layer_under_autocast(torch, layer):
    module, u = layer
    before = torch.nn.Linear(u.shape[-1], 5)
    with torch.autocast("cpu"):
        narrow = before(u.float())
        y = module.float()(narrow)
    y.sum().backward()
    assert narrow.dtype == torch.bfloat16 and torch.equal(y, module(narrow.float()))
    assert before.weight.grad.abs().sum() > 0


def test_a_released_module_loads(package, torch):
    with open(ROOT / "tests/compatibility/v2/torch_module.pickle", "rb") as file:
        module, state_dict, u, wanted = pickle.load(file)
    fresh = package.torch.CellularNetwork(2, 3, slope=0.1, boundary=-1.0)
    fresh.load_state_dict(state_dict)
    assert torch.equal(module(u), wanted) and torch.equal(fresh(u), wanted)
    assert repr(module) == repr(fresh)


def test_bad_settings_are_refused(package, torch):
    Network, ODE = package.torch.CellularNetwork, package.torch.CellularODE
    for message, call in {
        "channels must be from 1 to 64": lambda: Network(2, 3, channels=65),
        "in_channels needs channels": lambda: Network(2, 3, in_channels=3),
        r"must be \(..., 1, H, W\)": lambda: Network(2, 3, channels=2)(torch.ones(3, 4, 4)),
        "named boundary": lambda: Network(2, 3, boundary="mirror")(torch.ones(4, 4)),
        "step must be positive": lambda: ODE(3, 1, step=0),
        "clamp, full-range": lambda: ODE(3, 1, output="tanh"),
        "named state": lambda: ODE(3, 1, state="zero"),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


def test_it_behaves_as_a_module(package, torch):
    network, u = package.torch.CellularNetwork(2, 3, threads=package.Pool(2)), torch.randn(3, 4, 4)
    other = package.torch.CellularNetwork(2, 3)
    other.load_state_dict(network.state_dict())
    with torch.no_grad():
        assert torch.equal(other(u), copy.deepcopy(network)(u))
    torch.relu_(network(u)).sum().backward()
    assert network.b.grad.shape == (2,)
    with pytest.raises(TypeError, match="float64"):
        network(u.double())
    with pytest.raises(ValueError, match="empty"):
        network(u[:0])
    with pytest.raises(ValueError, match="odd"):
        package.torch.CellularNetwork(2, 4)


def run_example(package, name, *arguments):
    path = [os.path.dirname(package.__path__[0]), *os.environ.get("PYTHONPATH", "").split(":")]
    environment = {"PYTHONPATH": ":".join(filter(None, path))}
    return Command(sys.executable)(
        ROOT / "docs/examples" / name, *arguments, env=environment
    ).stdout


def test_the_example_learns_usps(package, public_data):
    files = (public_data("usps") / f"zip.{part}.gz" for part in ("train", "test"))
    assert float(run_example(package, "torch_usps.py", *files)) >= 0.94


def test_the_example_denoises_a_photograph(package, tmp_path):
    printed = run_example(package, "torch_denoise.py", tmp_path / "result.png")
    before, after = map(float, re.findall(r"([\d.]+) dB", printed))
    assert after > before + 8
    noisy, denoised, clean = np.hsplit(np.array(Image.open(tmp_path / "result.png")) / 255, 3)
    shown = [-10 * np.log10(np.mean((picture - clean) ** 2)) for picture in (noisy, denoised)]
    assert shown == pytest.approx([before, after], abs=0.1)
