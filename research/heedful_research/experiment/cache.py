"""Work that is done once. A stopped experiment resumes, and a changed one redoes what changed."""

import hashlib
import json
import os
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, is_dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np

T = TypeVar("T")


def fingerprint(*parts: object) -> str:
    """A name for plain values, dataclasses and arrays. A `Path` stands for what it holds."""
    text = json.dumps(parts, default=_plain, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def encoder_source(encoder: str) -> Path | str:
    """For a fingerprint: a hub model goes by its name, and a folder by what it holds."""
    return Path(encoder) if Path(encoder).is_dir() else encoder


def _plain(value: object) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, Path):
        if value.is_dir():
            return {child.name: child for child in value.iterdir()}
        with value.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    raise TypeError(f"a {type(value).__name__} has no fingerprint")


@dataclass(frozen=True)
class Cache:
    """`inputs` is everything that a result depends on. Only its fingerprint is stored."""

    folder: Path

    def run(self, name: str, inputs: object, compute: Callable[[], T]) -> T:
        """The result of `compute`, which must be made of JSON's own types."""
        path = self._path(name, inputs, "json")
        with suppress(FileNotFoundError, ValueError):
            return json.loads(path.read_bytes())
        stored = json.dumps(compute(), default=float)
        with replacing(path) as file:
            file.write(stored.encode())
        return json.loads(stored)  # so that a first run gives exactly what a resumed one does

    def arrays(
        self, name: str, inputs: object, compute: Callable[[], Mapping[str, Any]]
    ) -> dict[str, Any]:
        """The named arrays that `compute` gives."""
        path = self._path(name, inputs, "npz")
        damaged = ValueError, EOFError, zipfile.BadZipFile
        with suppress(FileNotFoundError, *damaged), np.load(path) as stored:
            return dict(stored)
        arrays = dict(compute())
        with replacing(path) as file:
            np.savez(file, allow_pickle=False, **arrays)
        return arrays

    def _path(self, name: str, inputs: object, suffix: str) -> Path:
        return self.folder / f"{name}-{fingerprint(version('heedful'), inputs)}.{suffix}"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
