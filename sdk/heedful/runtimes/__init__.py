"""The engines that run a bundle's encoder."""

from typing import Protocol

from heedful.bundle import ONNX, Bundle
from heedful.heads import Floats


class Runtime(Protocol):
    def encode(self, tokens: list[int]) -> Floats:
        """The features of one sequence of tokens. Safe to call from many threads."""


def open_runtime(bundle: Bundle, name: str | None = None) -> Runtime:
    from heedful.runtimes.onnx import OnnxRuntime

    return OnnxRuntime(bundle.path(ONNX))
