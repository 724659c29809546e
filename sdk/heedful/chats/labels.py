"""Labels, as people write them."""

import re
from collections.abc import Iterable, Iterator

from heedful.chats.record import Record, key, normalised
from heedful.errors import InputError
from heedful.signals import BULLYING, SIGNALS

# "positive" and "negative" are left out: abuse is the positive class, and a negative sentiment.
_YES = {"true", "t", "yes", "y", "x"}
_NO = {"false", "f", "no", "n", "none", "ok", "okay", "fine", "safe", "clean", "normal", "neutral"}
_NO |= {"harmless", "benign", "neither", "friendly"}
_UNKNOWN = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "unknown", "unsure"}
_ABUSE = {"abusive", "toxic", "offensive", "hateful", "harassment", "harmful", "bully", "bullying"}
_ABUSE |= {"cyberbullying", "hatespeech", *map(key, BULLYING)}
_SYNONYMS = {"abuse": _ABUSE, "bullying": _ABUSE, "grooming": {"predator", "predatory"}}
_NUMBER = re.compile(r"((?:[01]?[.,]\d+|\d+(?:[.,]\d+)?)(?:e[-+]?\d+)?) ?(%?)")
_SIGNALS = {key(name): name for name in SIGNALS}


def labelled_messages(
    records: Iterable[Record], abuse: tuple[str, ...]
) -> Iterator[tuple[Record, dict[str, float]]]:
    """Those with text and a label. Without a field named abuse, the first of `abuse` means it."""
    blank: set[str] = set()
    values: dict[str, set[float]] = {}
    for record in records:
        if not record.text:
            continue
        columns = {_SIGNALS[field]: field for field in record.fields if field in _SIGNALS}
        if stand_in := next((field for field in abuse if field in record.fields), None):
            columns.setdefault("abuse", stand_in)
        labels = {}
        for signal, column in columns.items():
            if (label := read_label(record, column, signal)) is not None:
                labels[signal] = label
                values.setdefault(column, set()).add(label)
            elif record.fields[column] == "":
                blank.add(column)
        if labels:
            yield record, labels
    if ticked := sorted(column for column in blank if values.get(column) == {1.0}):
        raise InputError(
            f"{ticked[0]} is only ever yes or blank, and blank means unknown: write 0 for no"
        )


def read_label(record: Record, column: str, meaning: str) -> float | None:
    """How far a field says `meaning`, from 0 to 1. None where it is missing or unknown."""
    written = record.get(column) or ""
    value = normalised(written).rstrip(".")
    if value in _UNKNOWN:
        return None
    if number := _NUMBER.fullmatch(value):
        share = float(number[1].replace(",", ".")) / (100 if number[2] else 1)
        if share <= 1:
            return share
    word, names = key(value), {key(meaning), *_SYNONYMS.get(meaning, ())}
    if word in _YES or word in names:
        return 1.0
    if word in _NO or any(word.removeprefix(no) in names for no in ("not", "non", "no")):
        return 0.0
    shown = repr(written) if len(written) <= 20 else "a long text"
    raise InputError(f"{record.where}: {column} is {shown}: write 1 or 0, or yes or no")
