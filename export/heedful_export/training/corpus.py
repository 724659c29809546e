"""A recipe's sources and the user's rows, gathered, labelled by the teacher and split."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from heedful.errors import InputError
from heedful.signals import EMOTIONS, SEEN, SIGNALS
from heedful_export.data import chitchat, lines
from heedful_export.data.public import PUBLIC
from heedful_export.data.rows import Row, draw, in_validation
from heedful_export.training.recipe import Recipe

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
    signals: list[str]  # those with examples for and against


def gather(recipe: Recipe, own: Sequence[Row], cache: Path) -> Corpus:
    parts: dict[bool, list[Example]] = {False: [], True: []}

    def add(row: Row, source: str, draws: float) -> None:
        held_out = in_validation(row.family or row.text, recipe.validation)
        parts[held_out].append(Example(row.text, row.labels, source, draws))

    for row in own:
        add(row, USER, 1.0)
    for name, rows in _public(recipe, {row.text for row in own}).items():
        if recipe.teacher:
            from heedful_export.training.teachers import teach  # only this needs PyTorch

            rows = teach(rows, recipe.teacher, cache)
        use = recipe.sources[name]
        for row in rows:
            add(row, name, use.positive if shows_a_signal(row.labels) else use.other)
    # A new encoder's heads are calibrated on the held-out part. A kept one's need none of it.
    needed = list(parts.values()) if recipe.encoder else [parts[False]]
    signals = [s for s in SIGNALS if all(_has_both(part, s) for part in needed)]
    if unlearned := [s for s in SIGNALS if s not in signals and any(s in r.labels for r in own)]:
        cause = f"too few rows say yes, or too few say no, to learn {', '.join(unlearned)}"
        if not signals:
            raise InputError(f"{cause}: add rows of both")
        logging.getLogger(__name__).warning("Left out: %s.", cause)
    if not signals:
        raise InputError("the sources have too few rows to learn any signal: add rows")
    return Corpus(parts[False], parts[True], signals)


def _public(recipe: Recipe, seen: set[str]) -> dict[str, list[Row]]:
    """Every source is read before the teacher starts, so that a missing one costs no wait."""
    if unknown := [name for name in recipe.sources if name not in SOURCES]:
        raise InputError(f"cannot train on {unknown[0]!r}: the sources are {', '.join(SOURCES)}")
    rows: dict[str, list[Row]] = {name: [] for name in recipe.sources}
    for name, use in recipe.sources.items():
        for row in SOURCES[name]():
            fits = 0 < len(row.text) <= recipe.longest and draw(row.text) < use.share
            if fits and row.text not in seen:
                seen.add(row.text)
                rows[name].append(row)
    return rows


def shows_a_signal(labels: dict[str, float]) -> bool:
    return any(label >= SEEN for name, label in labels.items() if name not in EMOTIONS)


def _has_both(examples: list[Example], signal: str) -> bool:
    return len({e.labels[signal] >= SEEN for e in examples if signal in e.labels}) == 2
