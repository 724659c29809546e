"""Our own short lines, model-written and model-labelled, for what the public sets lack."""

import csv
import random
import re
from collections.abc import Iterator
from pathlib import Path

from heedful.signals import BULLYING, CONTACT_RISK
from heedful_export.data.rows import Row

FOLDER = Path(__file__).parents[1] / "lines"
_FILLS = 10  # groups that each line with a slot is filled with


def labels_of(signals: str) -> dict[str, float]:
    """Full labels from a list such as "insult,threat", or "none"."""
    shown = set(signals.split(","))
    if shown & set(BULLYING):
        shown.add("abuse")
    return {name: float(name in shown) for name in BULLYING + CONTACT_RISK}


def english() -> Iterator[Row]:
    for path in sorted(FOLDER.glob("*.tsv")):
        if path.stem not in ("foreign", "identity"):
            yield from _read(path.stem)


def foreign() -> Iterator[Row]:
    return _read("foreign")


def identity() -> Iterator[Row]:
    """Every group appears in hateful and harmless lines alike, so its name tells nothing."""
    with (FOLDER / "groups.csv").open(encoding="utf-8", newline="") as file:
        groups = list(csv.DictReader(file))
    for row in _read("identity"):
        for group in random.Random(row.text).sample(groups, _FILLS if "{" in row.text else 1):
            text = re.sub(r"\b([Aa]) (?=[aeiouAEIOU])", r"\1n ", row.text.format_map(group))
            yield Row(text, row.labels, family=row.text)


def _read(name: str) -> Iterator[Row]:
    for line in (FOLDER / f"{name}.tsv").read_text(encoding="utf-8").splitlines()[1:]:
        signals, text = line.split("\t")
        yield Row(text, labels_of(signals))
