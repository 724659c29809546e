"""The silos' posts: the stand-ins' or a user's, each text once, split by its hash."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from heedful.chats.labels import labelled_messages
from heedful.chats.source import naming, read_text
from heedful.chats.table import find_header, table_records
from heedful.errors import InputError
from heedful.signals import SEEN
from heedful_export.data import public, suites
from heedful_export.data.files import read_labelled
from heedful_export.data.rows import Row, draw
from heedful_research.cyberbullying.settings import SILOS

TRAIN, VALIDATION, TEST = range(3)
_ENDS = (0.7, 0.8)  # of the training and the validation share

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Posts:
    names: list[str]  # of the silos
    texts: list[str]
    labels: NDArray[np.bool_]
    silos: Indices
    parts: Indices
    unlabelled: list[str]  # what word2vec may read: the training text of ten times as many posts

    def among(self, part: int, silo: int | None = None) -> Indices:
        return np.flatnonzero((self.parts == part) & (silo is None or self.silos == silo))


def stand_ins() -> dict[str, list[Row]]:
    return {
        "Kaggle": suites.cyberbullying("kaggle"),
        "Twitter": suites.cyberbullying("twitter"),
        "Wikipedia": list(public.jigsaw()),
        "YouTube": suites.cyberbullying("youtube"),
    }


def read_silos(paths: Sequence[Path]) -> dict[str, list[Row]]:
    """A silo for each file. A lone file is dealt evenly, as for the paper's Table 8."""
    if len(paths) > 1:
        return {f"{n}: {path.name}": _read(path) for n, path in enumerate(paths, 1)}
    rows = sorted(_read(paths[0]), key=lambda row: draw(f"deal {row.text}"))
    return {f"Client {n + 1}": rows[n::SILOS] for n in range(SILOS)}


def _read(path: Path) -> list[Row]:
    """The files of the paper's data set name their label `oh_label`."""
    with naming(path):
        if find_header(text := read_text(path), ("oh_label",)):
            found = labelled_messages(table_records(text), ("label", "ohlabel"))
            return [Row(record.text, labels) for record, labels in found]
    return read_labelled(path).rows


def split(silos: dict[str, list[Row]], most: int | None) -> Posts:
    """Up to `most` posts of each silo. A copy is dropped, or it could be both taught and tested."""
    seen, kept, unlabelled = {""}, [], []
    for silo, rows in enumerate(silos.values()):
        own = []
        for row in rows:
            same = " ".join(row.text.lower().split())
            if "abuse" in row.labels and same not in seen:
                seen.add(same)
                part = sum(draw(f"split {same}") >= end for end in _ENDS)
                own.append((draw(f"order {same}"), row.text, row.labels["abuse"], silo, part))
        own.sort()
        kept += own[:most]
        unlabelled += [text for _, text, _, _, part in own[: most and 10 * most] if part == TRAIN]
    _check(list(silos), {(silo, part, label >= SEEN) for _, _, label, silo, part in kept})
    _, texts, labels, owners, parts = zip(*kept, strict=True)
    arrays = np.array(labels) >= SEEN, np.array(owners), np.array(parts)
    return Posts(list(silos), list(texts), *arrays, unlabelled)


def _check(names: list[str], found: set[tuple[int, int, bool]]) -> None:
    for silo, name in enumerate(names):
        if sum(owner == silo for owner, _, _ in found) < 6:
            raise InputError(
                f"the silo {name!r} has too few distinct posts to train, validate and test on: "
                "give each silo about 50 labelled 1, and as many labelled 0"
            )
