"""Work that is kept, so that none is done twice."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from heedful.heads import Floats
from heedful.model import Model
from heedful.runtimes import Runtime


class Remembering:
    """A runtime that encodes each sequence once, however often the heads on it change."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.known: dict[int, Floats] = {}  # by the tokens' hash, which no process salts

    def encode(self, tokens: list[int]) -> Floats:
        key = hash(tuple(tokens))
        if key not in self.known:
            self.known[key] = self._runtime.encode(tokens)
        return self.known[key]


def running_on(runtime: Runtime, model: Model) -> Model:
    twin = copy.copy(model)
    twin.runtime = runtime
    return twin


@contextmanager
def stored(runtime: Runtime, path: Path | None) -> Iterator[Remembering]:
    """What it encodes is kept at `path` for later runs, even if this one is interrupted."""
    memory = Remembering(runtime)
    if path and path.exists():
        with np.load(path) as file:
            memory.known.update(zip(file["keys"].tolist(), file["features"], strict=True))
    before = len(memory.known)
    try:
        yield memory
    finally:
        if path and len(known := memory.known.copy()) > before:
            with replacing(path) as partial:
                np.savez(partial, keys=list(known), features=list(known.values()))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Where to write a file that takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        yield Path(folder, path.name)
        Path(folder, path.name).replace(path)
