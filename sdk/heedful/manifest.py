"""`manifest.json`: what a bundle holds, and the settings that it was tuned with."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, get_args

from heedful.errors import BundleError

FORMAT = 1
MANIFEST = "manifest.json"
_LARGEST = 1 << 20

WindowFeatures = Literal["signals", "joined"]
Pooling = Literal["cls", "mean", "query"]


@dataclass(frozen=True, kw_only=True)
class Manifest:
    format: int = FORMAT
    encoder: str = ""  # a digest: features and heads are only valid with the encoder they name
    pooling: Pooling
    dimension: int
    max_tokens: int
    signals: list[str]
    window_features: WindowFeatures = "signals"
    window: int = 50
    skepticism: int = 5
    span: int = 10
    # For each sensitivity, the threshold of each kind of warning and of each urgent signal.
    thresholds: dict[str, dict[str, float]] = field(default_factory=dict)
    runtimes: dict[str, str] = field(default_factory=dict)  # the versions that exported it
    files: dict[str, str] = field(default_factory=dict)  # SHA-256 by name
    probe_tokens: list[int] = field(default_factory=list)
    probe_features: list[float] = field(default_factory=list)  # from the float32 encoder

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        if not path.is_file():
            raise BundleError(f"{folder} has no {MANIFEST}: pass a bundle's folder or its zip")
        try:
            with path.open("rb") as file:
                fields = json.loads(file.read(_LARGEST))
            if fields["format"] > FORMAT:
                raise BundleError(
                    f"the bundle has format {fields['format']}, and this heedful reads up to "
                    f"{FORMAT}: upgrade heedful"
                )
            return cls(**fields)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise BundleError(f"{path} is damaged: copy or build the bundle again") from error

    def __post_init__(self) -> None:
        levels = [level for preset in self.thresholds.values() for level in preset.values()]
        counts = self.format, self.dimension, self.max_tokens, self.window, self.skepticism
        names = [self.encoder, *self.signals, *self.files.values(), *self.runtimes.values()]
        if (
            self.window_features not in get_args(WindowFeatures)
            or self.pooling not in get_args(Pooling)
            or not all(isinstance(n, int) and n > 0 for n in (*counts, self.span))
            or not all(isinstance(name, str) for name in names)
            or not all(isinstance(token, int) and token >= 0 for token in self.probe_tokens)
            or not all(0 < level <= 1 for level in levels)
            or not 0 < len(self.signals) == len(set(self.signals))
            or any(Path(name).name != name for name in self.files)
        ):
            raise ValueError("a field of the manifest has the wrong type, or is out of range")

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")
