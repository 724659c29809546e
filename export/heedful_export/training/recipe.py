"""Every choice that goes into a bundle, as one TOML file."""

import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

from heedful.chats.source import naming, read_text
from heedful.errors import InputError
from heedful.manifest import Pooling, WindowFeatures
from heedful.runtimes import ENCODERS

RECIPES = Path(__file__).parents[1] / "recipes"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_SHAPE = ("layers", "feed_forward", "pooling", "vocabulary")
_FINE_TUNING = ("epochs", "learning_rate", "keep_meaning")


@dataclass(frozen=True)
class Source:
    """How much of a set is used. `positive` and `other` are a row's mean draws in an epoch."""

    share: float = 1.0
    positive: float = 1.0  # rows that show a bullying or contact-risk signal
    other: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.share <= 1:
            raise InputError(f"share must be above 0 and at most 1, got {self.share}")
        _check_least(self, 0, "positive", "other")


@dataclass(frozen=True)
class Recipe:
    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}

    encoder: str = ""  # with none, the base bundle's encoder is kept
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
    false_warnings: float | None = None  # the share of harmless chats that may get a warning
    runtimes: tuple[str, ...] = tuple(ENCODERS)
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("validation", "false_warnings", "learning_rate"):
            if (share := getattr(self, name)) is not None and not 0 < share < 1:
                raise InputError(f"{name} must be between 0 and 1, such as 0.01, got {share}")
        _check_least(self, 1, "layers", "feed_forward", "vocabulary", "epochs", "longest")
        _check_least(self, 1, "ordinary_chats", "composed_chats")
        _check_least(self, 0, "keep_meaning", "seed")
        if not self.runtimes or set(self.runtimes) - set(ENCODERS):
            raise InputError(f"a runtime is {' or '.join(ENCODERS)}, got {list(self.runtimes)}")

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "Recipe":
        """Fields as a user gave them. One that only a new encoder can meet brings MiniLM in."""
        from pydantic import TypeAdapter, ValidationError

        try:
            recipe = TypeAdapter(cls).validate_python(fields)
        except ValidationError as error:
            raise InputError(_explain(error.errors()[0])) from None
        tuned = "freeze" in fields and not recipe.freeze
        new = fields.keys() & {*_SHAPE, *_FINE_TUNING} or recipe.window_features == "joined"
        return replace(recipe, encoder=recipe.encoder or MINILM) if new or tuned else recipe

    @classmethod
    def read(cls, name: str) -> "Recipe":
        return cls.of(read_fields(name))


def read_fields(name: str) -> dict[str, Any]:
    """Those of a TOML file, or of a recipe that comes with heedful."""
    known = {path.stem: path for path in sorted(RECIPES.glob("*.toml"))}
    path = known.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"no recipe {name}: pass a TOML file or one of {', '.join(known)}")
    with naming(path):
        try:
            fields = tomllib.loads(read_text(path))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"it is not TOML ({error}): write lines like epochs = 3") from None
        Recipe.of(fields)  # here a fault is still the file's, and not an option's
    return fields


def _check_least(values: object, least: int, *names: str) -> None:
    for name in names:
        if (value := getattr(values, name)) is not None and value < least:
            raise InputError(f"{name} must be at least {least}, got {value}")


def _explain(fault: Any) -> str:
    name = ".".join(map(str, fault["loc"]))
    if fault["type"] == "unexpected_keyword_argument":
        return f"there is no field {name}: see docs/training.md#recipe-fields"
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    return f"{name} is {fault['input']!r}: {fault['msg'].replace('Input should', 'it must')}"
