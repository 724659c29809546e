"""A bundle on disk: a folder, or a zip of one. Each file is checked before it is used."""

import hashlib
import os
import shutil
import tempfile
import weakref
import zipfile
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PureWindowsPath

import numpy as np

from heedful.errors import BundleError
from heedful.heads import Floats
from heedful.manifest import MANIFEST, Manifest
from heedful.text.tokeniser import SPELLING, VOCABULARY, Tokeniser
from heedful.zipped import unzipped_size

DEFAULT = Path(__file__).with_name("default_bundle")
HEADS, WARMUP, ONNX, PTE = "heads.npz", "warmup.npz", "encoder.onnx", "encoder.pte"
FILES = (VOCABULARY, SPELLING, HEADS, WARMUP, ONNX, PTE)
MAX_UNZIPPED = 1 << 30
_MAX_ARRAYS = 1 << 26
_MAX_VALUE = 1e9  # far above any weight or feature, and no sum of products overflows
_MAX_WORDS = 1 << 24  # bytes. As Python objects, words take many times more


class Bundle:
    def __init__(self, source: str | os.PathLike[str] | None = None) -> None:
        self.folder = DEFAULT if source is None else Path(source).expanduser()
        if self.folder.is_file():
            archive, self.folder = self.folder, Path(tempfile.mkdtemp(prefix="heedful-"))
            weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
            _unzip(archive, self.folder)
        self.manifest = Manifest.read(self.folder)

    def path(self, name: str) -> Path:
        """Where the file is, once its hash has been checked."""
        path = self.folder / name
        if not path.is_file() or name not in self.manifest.files:
            raise BundleError(f"the bundle has no {name}: copy or build the bundle again")
        if sha256(path) != self.manifest.files[name]:
            raise BundleError(f"{path} is damaged (wrong SHA-256): copy or build the bundle again")
        return path

    def tokeniser(self) -> Tokeniser:
        for name in (VOCABULARY, SPELLING):
            if self.path(name).stat().st_size > _MAX_WORDS:
                raise BundleError(f"the bundle's {name} is over 16 MiB: build it with fewer words")
        try:
            return Tokeniser.load(self.folder)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise BundleError(
                f"the bundle's {VOCABULARY} or {SPELLING} is damaged: build the bundle again"
            ) from error

    def heads(self) -> dict[str, Floats]:
        """Each signal's and each kind of warning's weights, with the bias last."""
        return _arrays(self.path(HEADS))

    def warmup(self, head: str) -> tuple[Floats, Floats]:
        """Public features and labels for a head, balanced. There may be none."""
        features, labels = f"{head}.features", f"{head}.labels"
        arrays = _arrays(self._warmup, only=(features, labels)) if self._warmup else {}
        if len(arrays) == 2:
            return arrays[features], arrays[labels]
        none = np.zeros((0, len(self.heads()[head]) - 1), np.float32)
        return none, none[:, 0]

    @cached_property
    def _warmup(self) -> Path | None:
        return self.path(WARMUP) if WARMUP in self.manifest.files else None


def seal(folder: Path, manifest: Manifest) -> None:
    """Write `manifest`, with the hashes of the bundle's files as they are now."""
    files = {name: sha256(folder / name) for name in FILES if (folder / name).is_file()}
    replace(manifest, files=files).write(folder)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _arrays(path: Path, only: tuple[str, ...] | None = None) -> dict[str, Floats]:
    try:
        with np.load(path, allow_pickle=False) as file:
            if unzipped_size(file.zip.infolist()) > _MAX_ARRAYS:
                raise BundleError(
                    f"the bundle's {path.name} unpacks to over 64 MiB: build it again"
                )
            arrays = {key: file[key] for key in file if only is None or key in only}
        if not all(float(np.abs(array).max(initial=0)) <= _MAX_VALUE for array in arrays.values()):
            raise ValueError("a number is out of range")
        return {key: array.astype(np.float32, casting="same_kind") for key, array in arrays.items()}
    except BundleError:
        raise
    except Exception as error:  # numpy, zipfile and each decompressor have their own
        raise BundleError(f"the bundle's {path.name} is damaged: build the bundle again") from error


def _unzip(archive: Path, folder: Path) -> None:
    """Only a bundle's own file names are written, so no entry can escape `folder`."""
    try:
        with zipfile.ZipFile(archive) as zipped:
            # Windows paths, because they take either slash.
            entries = {PureWindowsPath(entry.filename): entry for entry in zipped.infolist()}
            roots = [path.parent for path in entries if path.name == MANIFEST]
            if len(roots) != 1:
                raise BundleError(f"{archive} holds {len(roots)} bundles: zip one bundle's folder")
            paths = [roots[0] / name for name in (MANIFEST, *FILES)]
            wanted = {path.name: entries[path] for path in paths if path in entries}
            if unzipped_size(wanted.values()) > MAX_UNZIPPED:
                raise BundleError(f"{archive} unpacks to over 1 GiB: unzip it, and pass the folder")
            for name, entry in wanted.items():
                with zipped.open(entry) as source, (folder / name).open("wb") as target:
                    shutil.copyfileobj(source, target)
    except BundleError:
        raise
    except Exception as error:  # each decompressor has its own, and the disk may be full
        raise BundleError(f"cannot unzip {archive} ({error}): pass a bundle's folder") from error
