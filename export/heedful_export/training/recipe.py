"""Every choice that goes into a bundle, as one TOML file."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from heedful.errors import InputError
from heedful.manifest import Pooling, WindowFeatures

RECIPES = Path(__file__).parents[1] / "recipes"


@dataclass(frozen=True)
class Source:
    """How much of a set is used. `positive` and `other` are a row's mean draws in an epoch."""

    share: float = 1.0
    positive: float = 1.0  # rows that show a bullying or contact-risk signal
    other: float = 1.0


@dataclass(frozen=True)
class Recipe:
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    layers: int | None = None  # keep only the first layers
    feed_forward: int | None = None  # keep only this many of each layer's feed-forward neurons
    pooling: Pooling | None = None  # by default the mean where frozen, otherwise "query"
    vocabulary: int | None = None  # prune to this many tokens, adding common chat words
    freeze: bool = False
    epochs: int = 3
    learning_rate: float = 1e-4
    keep_meaning: float = 0.0  # the weight of matching the untouched encoder's embeddings
    teacher: str | None = None  # fills in the bullying labels that a public set lacks
    sources: dict[str, Source] = field(default_factory=dict)
    longest: int = 280  # characters: longer public rows are not like chat, and are left out
    validation: float = 0.1
    window_features: WindowFeatures = "signals"
    ordinary_chats: int = 500  # ChitChat conversations that thresholds are set on
    composed_chats: int = 1500  # for each kind of warning that has no labelled chats
    false_warnings: float = 0.01  # the share of harmless chats that may get a warning
    runtimes: tuple[str, ...] = ("onnx", "executorch")
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("validation", "false_warnings"):
            if not 0 < getattr(self, name) < 1:
                raise InputError(f"{name} must be between 0 and 1, got {getattr(self, name)}")
        if self.window_features not in ("signals", "joined"):
            raise InputError(f"window_features is signals or joined, got {self.window_features!r}")
        if self.pooling not in (None, "cls", "mean", "query"):
            raise InputError(f"pooling is cls, mean or query, got {self.pooling!r}")
        for name in ("epochs", "layers", "feed_forward", "ordinary_chats", "composed_chats"):
            if (count := getattr(self, name)) is not None and count < 1:
                raise InputError(f"{name} must be at least 1, got {count}")

    @classmethod
    def read(cls, name: str) -> "Recipe":
        """A TOML file, or the name of a recipe that comes with heedful."""
        known = {path.stem: path for path in sorted(RECIPES.glob("*.toml"))}
        path = known.get(name, Path(name))
        if not path.is_file():
            raise InputError(f"no recipe {name}: pass a TOML file or one of {', '.join(known)}")
        try:
            fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            sources = {name: Source(**use) for name, use in fields.pop("sources", {}).items()}
            return cls(**fields, sources=sources)
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(f"cannot read the recipe {path}: {error}") from error
