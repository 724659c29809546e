"""The public model that a run starts from. The coordinator and each silo hold their own copy."""

from functools import cached_property
from pathlib import Path

import numpy as np

from heedful.bundle import HEADS, Bundle, sha256
from heedful.errors import InputError
from heedful.heads import Floats
from heedful.learning.task import bundle_id
from heedful.text.tokeniser import SPELLING, VOCABULARY
from heedful_export.data.rows import digest

WEIGHTS = "model.safetensors"


class PublicModel:
    """A bundle, whose heads are trained, or a training draft, whose float32 encoder is too."""

    def __init__(self, source: str | Path | None = None) -> None:
        self.bundle = Bundle(source or None)
        self.folder, self.manifest = self.bundle.folder, self.bundle.manifest
        self.is_draft = (self.folder / WEIGHTS).is_file()
        self.learning_rate = 2e-4 if self.is_draft else 0.05

    @cached_property
    def id(self) -> str:
        if not self.is_draft:
            return bundle_id(self.bundle)
        files = (WEIGHTS, HEADS, VOCABULARY, SPELLING)
        return digest(" ".join(sha256(self.folder / name) for name in files))

    @cached_property
    def heads(self) -> dict[str, Floats]:
        if not self.is_draft:
            return self.bundle.heads()
        with np.load(self.folder / HEADS) as file:
            return {name: file[name] for name in self.manifest.signals}

    def reads_windows(self, names: tuple[str, ...]) -> bool:
        """Whether these are window heads. Raises unless they can be trained together."""
        if not names or set(names) - set(self.heads):
            raise InputError(f"heads must be among {', '.join(self.heads)}")
        windows = {name not in self.manifest.signals for name in names}
        if len(windows) > 1:
            raise InputError("window heads read the signals: train the two in separate runs")
        return windows.pop()
