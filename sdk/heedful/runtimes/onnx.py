"""ONNX Runtime, for desktops and servers."""

import os
from pathlib import Path

import numpy as np

from heedful.heads import Floats

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime


class OnnxRuntime:
    def __init__(self, path: Path) -> None:
        onnxruntime.disable_telemetry_events()  # the app may have imported it before we did
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a message is too little work to share out
        options.log_severity_level = 4  # failures are raised, and need not be printed too
        # Without VNNI, x86 kernels overflow on signed weights. This makes them unsigned there.
        options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = onnxruntime.InferenceSession(
            path, options, ["CPUExecutionProvider"], enable_fallback=False
        )

    def encode(self, tokens: list[int]) -> Floats:
        return self._session.run(["features"], {"tokens": np.array(tokens, np.int64)})[0]
