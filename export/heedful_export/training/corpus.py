"""A recipe's sources and the user's rows, gathered, labelled by the teacher and split."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from heedful.errors import InputError
from heedful.signals import EMOTIONS, SEEN, SIGNALS
from heedful_export.data import chitchat, lines
from heedful_export.data.public import PUBLIC
from heedful_export.data.rows import Row, draw, in_validation
from heedful_export.training.recipe import Recipe
from heedful_export.training.teachers import teach

SOURCES = {
    "lines": lines.english,
    "identity": lines.identity,
    "foreign": lines.foreign,
    **PUBLIC,
    "near_misses": chitchat.near_misses,
    "chitchat": chitchat.rows,
}
USER = "your data"


@dataclass(frozen=True)
class Example:
    text: str
    labels: dict[str, float]
    source: str
    draws: float  # how often an epoch draws it, on average


@dataclass(frozen=True)
class Corpus:
    train: list[Example]
    validation: list[Example]
    signals: list[str]  # those with examples for and against in both parts


def gather(recipe: Recipe, own: Sequence[Row], cache: Path) -> Corpus:
    parts: dict[bool, list[Example]] = {False: [], True: []}

    def add(row: Row, source: str, draws: float) -> None:
        held_out = in_validation(row.family or row.text, recipe.validation)
        parts[held_out].append(Example(row.text, row.labels, source, draws))

    for row in own:
        add(row, USER, 1.0)
    seen = {row.text for row in own}
    for name, use in recipe.sources.items():
        if name not in SOURCES:
            raise InputError(f"cannot train on {name!r}: the sources are {', '.join(SOURCES)}")
        rows = []
        for row in SOURCES[name]():
            fits = 0 < len(row.text) <= recipe.longest and draw(row.text) < use.share
            if fits and row.text not in seen:
                seen.add(row.text)
                rows.append(row)
        for row in teach(rows, recipe.teacher, cache) if recipe.teacher else rows:
            add(row, name, use.positive if shows_a_signal(row.labels) else use.other)
    signals = [s for s in SIGNALS if all(_has_both(part, s) for part in parts.values())]
    if not signals:
        raise InputError(
            "no signal has rows for and against it in both the training and the validation part: "
            "add rows, or raise the validation share"
        )
    return Corpus(parts[False], parts[True], signals)


def shows_a_signal(labels: dict[str, float]) -> bool:
    return any(label >= SEEN for name, label in labels.items() if name not in EMOTIONS)


def _has_both(examples: list[Example], signal: str) -> bool:
    return len({e.labels[signal] >= SEEN for e in examples if signal in e.labels}) == 2
