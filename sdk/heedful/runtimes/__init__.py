"""The engines that run a bundle's encoder."""

import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from heedful.bundle import ONNX, PTE, Bundle
from heedful.errors import BundleError, HeedfulError, InputError
from heedful.heads import Floats

ENCODERS = {"onnx": ONNX, "executorch": PTE}  # each runtime's file
_PROBE_ERROR = 0.2  # of the features' length. Honest int8 rounding stays far below it


class Runtime(Protocol):
    def encode(self, tokens: list[int]) -> Floats:
        """The features of one sequence of tokens. Safe to call from many threads."""


def open_runtime(bundle: Bundle, name: str | None = None) -> Runtime:
    """The runtime of this name, tested. The default is ONNX, if platform and bundle have it."""
    android = name == "android" or hasattr(sys, "getandroidapilevel")
    if name in (None, "android"):
        name = "onnx" if ONNX in bundle.manifest.files and not android else "executorch"
    usable = ["executorch"] if android else list(ENCODERS)
    if name not in usable:
        raise InputError(f"runtime must be {' or '.join(usable)} here, got {name!r}")
    if ENCODERS[name] not in bundle.manifest.files:
        raise BundleError(f"the bundle has no {ENCODERS[name]}: build it with --runtime {name}")
    path = bundle.path(ENCODERS[name])
    try:
        runtime = _engine(name, android)(path)
        expected = bundle.manifest.probe_features
        distance = math.dist(runtime.encode(bundle.manifest.probe_tokens).tolist(), expected)
    except HeedfulError:
        raise
    except ImportError as error:
        extra = "[export]" if name == "executorch" else ""
        fix = "add it to the app" if android else f"in the clone, run pip install '.{extra}'"
        raise BundleError(f"the {name} runtime needs {error.name}: {fix}") from error
    except Exception as error:  # the engines' errors share no narrower class
        raise BundleError(
            f"the {name} runtime cannot run {path}: upgrade the runtime, or build the bundle again"
        ) from error
    if not distance < _PROBE_ERROR * math.hypot(*expected):
        raise BundleError(
            f"the encoder fails its known-answer test on this machine's {name} runtime: "
            "upgrade the runtime, or choose the other one"
        )
    return runtime


def _engine(name: str, android: bool) -> Callable[[Path], Runtime]:
    """Imported only when it is chosen: no platform has them all, and each is slow to import."""
    if android:
        from heedful.runtimes.android import AndroidRuntime

        return AndroidRuntime
    if name == "onnx":
        from heedful.runtimes.onnx import OnnxRuntime

        return OnnxRuntime
    from heedful.runtimes.executorch import ExecuTorchRuntime

    return ExecuTorchRuntime
