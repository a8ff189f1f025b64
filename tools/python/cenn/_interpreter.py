"""Refuses an extension that would crash this interpreter. It is imported before all else."""

import importlib.util
import sys

if "free-threading" in sys.version:
    _found = importlib.util.find_spec("cenn._native")
    if _found and ".abi3." in str(_found.origin):
        raise ImportError(
            "this cenn was built for a Python with the GIL; for free-threaded Python, build it "
            f"with that interpreter: {sys.executable} -m pip install ."
        )
