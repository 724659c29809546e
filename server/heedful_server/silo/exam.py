"""Scoring a model at the coordinator. Silos are never asked: a score would leak their rows."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from heedful.errors import InputError
from heedful.heads import Floats
from heedful.sharing.quality import Quality
from heedful_export.data.files import Labelled, read_labelled
from heedful_server.silo.base import Base
from heedful_server.silo.rows import Group, chat_rows, message_rows


def read_validation(path: Path, base: Base, names: tuple[str, ...]) -> tuple[Labelled, list[Group]]:
    """The file, and its rows for these heads. A conversation's `label` is for the first."""
    windows = base.reads_windows(names)
    data = read_labelled(path, names[0] if windows else None)
    groups = chat_rows(base, data.chats) if windows else message_rows(base, data.rows)
    for name in names:
        if not has_both(groups, name):
            raise InputError(f"{path} needs rows with {name} and rows without it")
    return data, groups


def has_both(groups: Sequence[Group], name: str) -> bool:
    return len({row[name] >= 0.5 for group in groups for row in group.labels if name in row}) == 2


def f1(logits: Floats, labels: Floats) -> float:
    return float(f1_score(labels >= 0.5, logits >= 0))


def quality(logits: Floats, labels: Floats) -> Quality:
    positive, flagged = labels >= 0.5, logits >= 0
    auc = roc_auc_score(positive, np.nan_to_num(logits))
    return Quality(float(auc), float(flagged[positive].mean()), float(flagged[~positive].mean()))


def shortfall(old: Quality, new: Quality, slack: Quality) -> str | None:
    if new.auc < old.auc - slack.auc:
        return f"AUC falls from {old.auc:.3f} to {new.auc:.3f}"
    if new.recall < old.recall - slack.recall:
        return f"recall falls from {old.recall:.3f} to {new.recall:.3f}"
    if new.false_alarms > old.false_alarms + slack.false_alarms:
        return f"false alarms rise from {old.false_alarms:.3f} to {new.false_alarms:.3f}"
    return None
