"""CSV and TSV, as people type them and spreadsheets save them."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from heedful.chats.record import SENDER, TEXT, Record, key
from heedful.chats.source import MAX_BYTES, lines
from heedful.chats.transcript import TITLE_LINES
from heedful.errors import InputError, LimitError

HEADER_WITHIN = 50  # lines
MAX_COLUMNS = 500
_SEPARATORS = ",\t;|"
_EMPTY = re.compile(r"\s*(?:[-=]{3,}\s*)?")  # a blank row, or a ruled one


def is_table(path: Path, text: str) -> bool:
    """Under another suffix, its header must name a sender too, and not be part of a message."""
    if path.suffix.lower() in (".csv", ".tsv"):
        return True
    top = text[:1000]
    header = find_header(top)
    if header is None or header != find_header(top, SENDER):
        return False
    *title, names = islice(lines(top), header[0] + 1)
    return ":" not in names and (len(title) <= TITLE_LINES or ":" not in "".join(title))


def find_header(text: str, names: tuple[str, ...] = TEXT) -> tuple[int, str] | None:
    """How many lines stand above the first that names one of these columns, and its separator."""
    wanted = set(map(key, names))
    for above, line in enumerate(islice(lines(text), HEADER_WITHIN)):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            if wanted.intersection(map(key, line[:10_000].split(separator))):
                return above, separator
    return None


def table_records(text: str, names: tuple[str, ...] = TEXT) -> Iterator[Record]:
    """The rows below the header, which names the column of text as one of `names`."""
    found = find_header(text, names)
    if found is None:
        raise InputError(f"no column is named {names[0]}: add a header, such as sender,{names[0]}")
    rows = _rows(text, *found)
    where, header = next(rows)
    columns = list(map(key, header))
    while columns and not columns[-1]:
        columns.pop()
    if len(columns) == 1 and found[1] in header[0].strip(found[1]):
        raise InputError(f"{where} is all in one cell: split the text into columns, and save again")
    if len(columns) > MAX_COLUMNS:
        raise LimitError(f"{where} has over {MAX_COLUMNS} columns: keep only those that are needed")
    if twice := next((c for at, c in enumerate(columns) if c and c in columns[:at]), None):
        raise InputError(f"{where} has two columns named {twice}: rename one")
    # A short row may leave out cells after the text. One that never reaches it has been broken.
    least = next((columns.index(k) + 1 for k in map(key, names) if k in columns), len(columns))
    for where, cells in rows:
        if cells == header or _EMPTY.fullmatch("".join(cells)):
            continue
        if len(cells) < least or "".join(cells[len(columns) :]).strip():
            raise InputError(
                f"{where} does not fit the header's {len(columns)} columns: "
                f"put text that holds {found[1]!r} or a line break in double quotes"
            )
        cells += [""] * (len(columns) - len(cells))
        yield Record(where, dict(zip(columns, cells, strict=False)))


def _rows(text: str, above: int, separator: str) -> Iterator[tuple[str, list[str]]]:
    def reader(**dialect: Any) -> Any:
        below = (line.rstrip(" \n") + "\n" for line in islice(lines(text), above, None))
        return csv.reader(below, delimiter=separator, skipinitialspace=True, strict=True, **dialect)

    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    rows, start = reader(), above + 1
    if separator == "\t":  # spreadsheets quote TSV, and most programs do not
        try:
            deque(reader(), maxlen=0)
        except csv.Error:
            rows = reader(quoting=csv.QUOTE_NONE)
    try:
        for cells in rows:
            yield f"line {start}", cells
            start = above + rows.line_num + 1
    except csv.Error:
        raise InputError(
            f'line {start} has a stray ": put the whole cell in quotes, and double those inside it'
        ) from None
