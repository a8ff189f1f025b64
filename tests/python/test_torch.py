"""cenn.torch. PyTorch is too large for tools/check, so tools/audit installs it and runs these."""

import copy
import os
import sys

import pytest
from conftest import ROOT, Command

pytestmark = pytest.mark.audit


@pytest.fixture(scope="module")
def torch():
    import torch

    torch.manual_seed(1)
    return torch


@pytest.mark.parametrize("boundary", [0.0, -1.0, "zero-flux", "periodic"])
@pytest.mark.parametrize("shape", [(4, 5), (8, 1, 3, 4)])
def test_gradcheck(package, torch, shape, boundary):
    network = package.torch.CellularNetwork(3, 3, boundary=boundary).double()
    u = (3 * torch.randn(shape, dtype=torch.float64)).requires_grad_()
    # gradcheck moves the parameters in place, so the module sees it.
    assert torch.autograd.gradcheck(lambda u, *_: network(u), (u, *network.parameters()))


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


def test_the_example_learns_usps(package, public_data):
    printed = Command(sys.executable)(
        ROOT / "docs/examples/torch_usps.py",
        *(public_data("usps") / f"zip.{part}.gz" for part in ("train", "test")),
        env={"PYTHONPATH": os.path.dirname(package.__path__[0])},
    )
    assert float(printed.stdout) >= 0.94
