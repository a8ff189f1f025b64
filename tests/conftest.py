"""Fixtures for the tests of the programs. CENN_BUILD names the build under test.

CENN_WRAPPER is a command to run `cenn` under, such as valgrind.
"""

import ctypes
import gc
import importlib
import json
import os
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
QUICK = ["--layers", "2", "--ensemble", "1", "--epochs", "2"]
QUICK_TEAMS = ["--recipe", "fast", "--team", "3", "--ensemble", "3", "--epochs", "2"]


class Command:
    """Runs a program, and insists on its exit status."""

    def __init__(self, *words):
        self.words = [str(word) for word in words]

    def __call__(self, *arguments, status=0, env=None, **options):
        result = subprocess.run(
            self.words + [str(argument) for argument in arguments],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, **(env or {})},
            timeout=600,
            **options,
        )
        assert result.returncode == status, result.stdout[-2000:] + result.stderr[-2000:]
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def refuses(self, *arguments, status=1, **options):
        """Returns the one line of the error."""
        result = self(*arguments, status=status, **options)
        assert result.stdout == ""
        assert result.stderr.startswith("cenn: ") and result.stderr.count("\n") == 1
        return result.stderr


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "package" in item.fixturenames and not item.get_closest_marker("slow"):
            item.add_marker(pytest.mark.extension)
            item.add_marker(pytest.mark.slow)  # the usual Python cannot import a sanitized build
    # Workers take tests in runs, and one of them would otherwise get all of the slow ones.
    items.sort(key=lambda item: zlib.crc32(item.nodeid.encode()))


def folder_from(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def build():
    return Path(os.environ.get("CENN_BUILD", ROOT / "build")).resolve()


@pytest.fixture(scope="session")
def arm_build():
    return folder_from("CENN_ARM_BUILD")


@pytest.fixture(scope="session")
def public_data():
    """Finds a data set's folder by its name."""
    root = folder_from("CENN_TEST_DATA")

    def find(name):
        if not (root / name).is_dir():
            pytest.skip(f"CENN_TEST_DATA has no {name}")
        return root / name

    return find


@pytest.fixture(scope="session")
def cenn(build):
    return Command(*os.environ.get("CENN_WRAPPER", "").split(), build / "tools/cenn")


@pytest.fixture(scope="session")
def digits(cenn, tmp_path_factory):
    path = tmp_path_factory.mktemp("digits") / "digits.txt"
    cenn("digits", "--count", 60, "-o", path)
    return path


@pytest.fixture(scope="session")
def model(cenn, digits):
    path = digits.with_name("model.json")
    cenn("train", "--data", digits, "-o", path, *QUICK)
    return path


@pytest.fixture(scope="session")
def installed(build, tmp_path_factory):
    """The root of a staged `meson install`."""
    root = tmp_path_factory.mktemp("installed")
    Command("meson")("install", "-C", build, "--no-rebuild", "--destdir", root)
    return root


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The files of the checkout as they are now, committed or not."""
    git = Command("git", "-c", "user.name=test", "-c", "user.email=test@invalid")
    folder = tmp_path_factory.mktemp("repository")
    for name in git("ls-files", "-co", "--exclude-standard", cwd=ROOT).stdout.splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    for step in ["init", "-b", "main"], ["add", "."], ["commit", "-m", "Snapshot"]:
        git(*step, cwd=folder)
    return folder


@pytest.fixture(scope="session")
def plot(installed):
    return Command(next(installed.rglob("cenn-plot")))


@pytest.fixture(scope="session")
def package(installed):
    """The installed Python package. Under tests/sanitized-python, it must leak nothing."""
    sys.path.insert(0, str(next(installed.rglob("py.typed")).parent.parent))
    yield importlib.import_module("cenn")
    if count_leaks := getattr(ctypes.CDLL(None), "__lsan_do_recoverable_leak_check", None):
        gc.collect()
        assert count_leaks() == 0, "the extension leaked; the report is on standard error"


@pytest.fixture
def torch():
    """PyTorch, freshly seeded. Only tools/audit installs it."""
    module = importlib.import_module("torch")
    module.manual_seed(1)
    return module


@pytest.fixture(params=["one channel", "channels", "ode"])
def layer(request, package, torch):
    """Each kind of cenn.torch's modules, and a batch for it, in float64."""
    module = {
        "one channel": lambda: package.torch.CellularNetwork(2, 3),
        "channels": lambda: package.torch.CellularNetwork(2, 3, channels=3, in_channels=2),
        "ode": lambda: package.torch.CellularODE(3, 1.1, state="input", boundary="zero-flux"),
    }[request.param]()
    return module.double(), 2 * torch.randn(3, 2, 5, 6, dtype=torch.float64)
