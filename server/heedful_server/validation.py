"""The operator's labelled messages."""

import pickle
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from heedful.bundle import Bundle
from heedful.chats.labels import read_label
from heedful.chats.record import SENDER, Record, key
from heedful.chats.source import naming, read_text
from heedful.chats.table import table_records
from heedful.errors import HeedfulError, InputError, LimitError
from heedful.learning.rows import Rows
from heedful.model import MAX_CHARACTERS

MAX_ROWS = 20_000


@dataclass(frozen=True)
class Example:
    text: str
    label: float | None
    conversation: str | None = None
    sender: str | None = None


def read_examples(path: Path, head: str, windowed: bool) -> list[Example]:
    """A table of `text` and `label`. A window head's also has `conversation` and `sender`."""
    with naming(path):
        records = list(islice(table_records(read_text(path)), MAX_ROWS + 1))
        if len(records) > MAX_ROWS:
            raise LimitError(f"it has over {MAX_ROWS:,} rows: keep a sample of a few thousand")
        examples = [_example(record, head, windowed) for record in records if record.text]
        if len({e.label > 0.5 for e in examples if e.label is not None}) < 2:
            raise InputError("it needs a column named label, with both 1 and 0 in it")
        return examples


def features_of(bundle: Bundle, head: str, examples: Sequence[Example]) -> Rows:
    """In a process of its own, since a process never gives back an encoder's 50 MB."""
    command = [sys.executable, "-P", "-m", "heedful_server.encoding"]
    job = pickle.dumps((bundle.folder, head, examples))
    done = subprocess.run(command, input=job, capture_output=True, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise HeedfulError(f"cannot encode the validation data: {cause}")
    return pickle.loads(done.stdout)


def _example(record: Record, head: str, windowed: bool) -> Example:
    label = read_label(record, head if key(head) in record.fields else "label", head)
    if len(record.text) > MAX_CHARACTERS:
        raise LimitError(f"{record.where} has over {MAX_CHARACTERS:,} characters: shorten it")
    if not windowed:
        return Example(record.text, label)
    if record.conversation is None:
        raise InputError(f"{head} reads whole chats: add a column named conversation")
    return Example(record.text, label, record.conversation, record.get(*SENDER))
