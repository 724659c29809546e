"""ExecuTorch on Android, through the Java class `org.heedful.Encoder`."""

from pathlib import Path
from typing import Any

import numpy as np

from heedful.errors import BundleError
from heedful.heads import Floats

BRIDGE = "org.heedful.Encoder"


class AndroidRuntime:
    """Under pyjnius, make it on the main thread: other threads cannot find an app's classes."""

    def __init__(self, path: Path) -> None:
        try:
            bridge = _java_class(BRIDGE)
        except Exception as error:  # pyjnius and Chaquopy share no narrower type
            raise BundleError(
                f"cannot find the Java class {BRIDGE}: add android_demo/bridge and the ExecuTorch "
                "AAR to the app, and load the detector on the main thread"
            ) from error
        try:
            self._encoder = bridge(str(path.absolute()))
        except Exception as error:
            raise BundleError(
                f"ExecuTorch cannot load {path.name}: use the AAR of the version in manifest.json"
            ) from error

    def encode(self, tokens: list[int]) -> Floats:
        features = self._encoder.encode(np.array(tokens, "<i8").tobytes())
        return np.frombuffer(bytes(features), "<f4")


def _java_class(name: str) -> Any:
    try:
        from jnius import autoclass
    except ImportError:
        from java import jclass  # Chaquopy

        return jclass(name)
    return autoclass(name)
