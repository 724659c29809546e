"""ONNX Runtime, for desktops and servers."""

import os
from pathlib import Path

import numpy as np

from heedful.heads import Floats

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime


class OnnxRuntime:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

    def encode(self, tokens: list[int]) -> Floats:
        return self._session.run(["features"], {"tokens": np.array(tokens, np.int64)})[0]
