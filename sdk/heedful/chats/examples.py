"""Labelled messages and conversations, from a table or JSON, for training and for validation."""

import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from heedful.chats.labels import labelled_messages, read_label
from heedful.chats.objects import is_json, json_objects, json_records
from heedful.chats.record import Record, key
from heedful.chats.said import as_typed, by_chat, counted, gather, said_in
from heedful.chats.source import naming, read_text
from heedful.chats.table import table_records
from heedful.errors import InputError
from heedful.message import Message
from heedful.signals import KINDS


class LabelledText(NamedTuple):
    text: str
    labels: dict[str, float]  # by signal
    user: str | None


class LabelledChat(NamedTuple):
    name: str
    messages: list[Message]
    labels: dict[str, bool]  # by kind of warning


class Examples(NamedTuple):
    texts: list[LabelledText]
    chats: list[LabelledChat]


def read_examples(path: str | os.PathLike[str], kind: str | None = None) -> Examples:
    """`kind` says what a conversation's `label` means. A message's `label` means abuse."""
    path = Path(path)
    with naming(path):
        return _examples(records_of(path), kind)


def records_of(path: Path) -> Iterable[Record]:
    text = read_text(path)
    return json_records(json_objects(text)) if is_json(path, text) else table_records(text)


def _examples(records: Iterable[Record], kind: str | None) -> Examples:
    groups: dict[str | None, list[Record]] = {}
    for name, record in by_chat(counted(records)):
        groups.setdefault(name, []).append(record)
    rows = _rows(groups.pop(None, []), ("label", "bullying"))
    chats = []
    of_messages: list[list[Record]] = []  # the groups in which `label` is each message's
    of_chats: list[list[Record]] = []
    for name, group in groups.items():
        columns = _chat_columns(group, kind)
        taken = group[0].parent is None and "label" in columns.values()
        (of_chats if taken else of_messages).append(group)
        if name and any(record.text for record in group):
            messages = gather(as_typed(said_in(record, name) for record in group), name)[name]
            chats.append(LabelledChat(name, messages, _chat_labels(group, columns)))
    if not any(chat.labels for chat in chats):
        _check_kind_is_not_missing(of_messages)
    rows += _rows(chain(*of_messages), ("label",)) + _rows(chain(*of_chats), ())
    if not rows and not any(chat.labels for chat in chats):
        raise InputError(
            "nothing in it has a label: add a column of 1 or 0, named label for messages, "
            "or bullying or grooming for conversations"
        )
    return Examples(rows, chats)


def _rows(records: Iterable[Record], abuse: tuple[str, ...]) -> list[LabelledText]:
    return [
        LabelledText(record.text, labels, _user(record) or _user(record.parent or record))
        for record, labels in labelled_messages(records, abuse)
    ]


def _user(record: Record) -> str | None:
    return record.get("user", "user_id") or None


def _chat_columns(group: list[Record], kind: str | None) -> dict[str, str]:
    """For each kind of warning, the field that labels this conversation."""
    holders = _holders(group)
    columns = {name: name for name in KINDS if any(name in h.fields for h in holders)}
    stated = (key(holder.get("kind") or "") for holder in holders)
    if kind := next((name for name in stated if name in KINDS), None if columns else kind):
        columns.setdefault(kind, "label")
    elif not columns and group[0].parent and group[0].parent.get("label"):
        raise _no_kind()
    return columns


def _chat_labels(group: list[Record], columns: dict[str, str]) -> dict[str, bool]:
    labels: dict[str, bool] = {}
    for holder in _holders(group):
        for kind, column in columns.items():
            label = read_label(holder, column, kind)
            if label is not None and labels.setdefault(kind, label >= 0.5) != (label >= 0.5):
                raise InputError(
                    f"{holder.where}: {column} changes within a conversation: give it one value, "
                    "or name the column abuse if it labels messages"
                )
    return labels


def _holders(group: list[Record]) -> list[Record]:
    """Where a conversation's own fields are: in its JSON object, or on any of its rows."""
    return [group[0].parent] if group[0].parent else group


def _check_kind_is_not_missing(groups: list[list[Record]]) -> None:
    """A label that differs only between conversations is theirs, and not each message's."""
    tables = [group for group in groups if group[0].parent is None and len(group) > 1]
    labels = [{record.get("label") for record in group} - {None, ""} for group in tables]
    if any(labels) and all(len(values) <= 1 for values in labels):
        raise _no_kind()


def _no_kind() -> InputError:
    return InputError(
        "its conversations have a label, but of no kind: pass --kind bullying or --kind grooming, "
        "or name the column abuse if it labels messages"
    )
