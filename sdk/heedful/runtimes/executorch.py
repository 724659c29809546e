"""ExecuTorch on a desktop, to run the very file that phones run."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch

from heedful.heads import Floats


@contextmanager
def _silenced() -> Iterator[None]:
    """ExecuTorch's C++ notes the CPU's details on stderr as it starts, and has no switch."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


_first_to_import = "executorch.extension.pybindings.portable_lib" not in sys.modules
with _silenced():
    from executorch.extension.pybindings.portable_lib import _unsafe_reset_threadpool
    from executorch.runtime import Runtime

    # A message is too little work to share out. A reset would crash programs that the app loaded.
    if _first_to_import:
        _unsafe_reset_threadpool(1)


class ExecuTorchRuntime:
    def __init__(self, path: Path) -> None:
        self._program = Runtime.get().load_program(path)
        self._forward = self._program.load_method("forward")
        self._lock = threading.Lock()  # a method has one set of buffers

    def encode(self, tokens: list[int]) -> Floats:
        inputs = [torch.from_numpy(np.array(tokens, np.int64))]
        with self._lock:
            return self._forward.execute(inputs)[0].numpy()
