"""The eight emotion features, and the lexicon that they count words from."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from heedful.chats.labels import read_label
from heedful.chats.record import Record
from heedful.chats.source import naming, read_text
from heedful.chats.table import find_header, table_records
from heedful.errors import InputError
from heedful.heads import Floats
from heedful.signals import EMOTIONS, SEEN
from heedful_export.data.rows import Row
from heedful_research.cyberbullying.words import stem, stems

Lexicon = dict[str, list[str]]  # each emotion's stems

_FEWEST_LINES, _LIFT = 3, 2
_WORD = ("word", "english_word", "english_en", "term")
_SENTIMENTS = ("negative", "positive")  # NRC lists these among the emotions

# From a post's matching words and all its words. Equation 4 multiplies; a share may be meant.
READINGS: dict[str, Callable[[int, int], float]] = {
    "none": lambda matching, words: 0,
    "product": lambda matching, words: matching * words / 100,
    "share": lambda matching, words: matching / max(words, 1),
}


def scores(posts: Iterable[Sequence[str]], lexicon: Lexicon, reading: str) -> Floats:
    sets, score = [set(lexicon[name]) for name in EMOTIONS], READINGS[reading]
    rows = [[score(sum(w in felt for w in post), len(post)) for felt in sets] for post in posts]
    return np.array(rows, np.float32)


def derive_lexicon(rows: Iterable[Row]) -> Lexicon:
    """The stems whose lines show an emotion twice as often as lines at large do."""
    lines = [(set(stems(row.text)), row.labels) for row in rows]
    everywhere, lexicon = Counter(word for said, _ in lines for word in said), {}
    for name in EMOTIONS:
        felt = [said for said, labels in lines if labels[name]]
        least = _LIFT * len(felt) / len(lines)
        counts = Counter(word for said in felt for word in said).items()
        lexicon[name] = sorted(
            w for w, n in counts if n >= max(_FEWEST_LINES, least * everywhere[w])
        )
    return lexicon


def read_lexicon(path: Path) -> Lexicon:
    """NRC's file: lines of word, emotion and 1 or 0, or a table with a column for each emotion."""
    found: dict[str, set[str]] = {name: set() for name in EMOTIONS}
    with naming(path):
        for word, name, record in _entries(read_text(path)):
            if word and name in found and (read_label(record, name, name) or 0) >= SEEN:
                found[name].add(stem(word))
        if missing := [name for name in EMOTIONS if not found[name]]:
            raise InputError(
                f"it gives no word for {', '.join(missing)}: pass NRC's word-level file, "
                "whose lines hold a word, an emotion, and 1 or 0"
            )
    return {name: sorted(found[name]) for name in EMOTIONS}


def _entries(text: str) -> Iterator[tuple[str, str, Record]]:
    """Each word with each emotion, and a record that says whether the two go together."""
    found = find_header(text, _WORD)
    if found and found == find_header(text, EMOTIONS):
        for record in table_records(text, _WORD):
            yield from (((record.get(*_WORD) or "").lower(), name, record) for name in EMOTIONS)
        return
    begun = False  # older releases begin with their terms of use
    for number, line in enumerate(text.lower().split("\n"), 1):
        separator = next((mark for mark in "\t;|," if mark in line), None)
        cells = [cell.strip().strip('"').strip() for cell in line.split(separator)]
        if len(cells) > 2 and cells[1] in EMOTIONS + _SENTIMENTS:
            begun = True
            yield cells[0], cells[1], Record(f"line {number}", {cells[1]: cells[2]})
        elif begun and any(cells):
            raise InputError(f"line {number} does not fit the lines above it: mend or remove it")
