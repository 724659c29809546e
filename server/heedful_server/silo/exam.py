"""Scoring a model at the coordinator. Silos are never asked: a score would leak their rows."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from heedful.errors import InputError
from heedful.heads import Floats
from heedful.sharing.quality import Quality
from heedful.signals import SEEN
from heedful_export.data.files import Labelled, read_labelled
from heedful_server.silo.public_model import PublicModel
from heedful_server.silo.rows import Group, chat_rows, message_rows


def read_validation(
    path: Path, base: PublicModel, names: tuple[str, ...]
) -> tuple[Labelled, list[Group]]:
    """The file, and its rows for these heads. A conversation's `label` is for the first."""
    windows = base.reads_windows(names)
    data = read_labelled(path, names[0] if windows else None)
    groups = chat_rows(base, data.chats) if windows else message_rows(base, data.rows)
    for name in names:
        if not has_both(groups, name):
            raise InputError(f"{path} needs rows with {name} and rows without it")
    return data, groups


def has_both(groups: Sequence[Group], name: str) -> bool:
    return len({row[name] >= SEEN for group in groups for row in group.labels if name in row}) == 2


def f1(logits: Floats, labels: Floats) -> float:
    return float(f1_score(labels >= SEEN, logits >= 0))


def merit(logits: Floats, labels: Floats) -> float:
    """F1 alone ranks backwards labels above a cautious silo. AUC alone misses a silenced head."""
    return (f1(logits, labels) + quality(logits, labels).auc) / 2


def quality(logits: Floats, labels: Floats) -> Quality:
    return Quality.of(np.nan_to_num(logits), labels >= SEEN, SEEN)
