"""The grooming corpora that licence holders have: PAN12, and PANC as CSV or as a datapack."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from heedful.chats.labels import read_label
from heedful.chats.names import Names
from heedful.chats.objects import json_objects
from heedful.chats.record import Record, key
from heedful.chats.source import read_text
from heedful.chats.table import find_header, table_records
from heedful.errors import InputError
from heedful.message import Message
from heedful_export.data.rows import Chat, draw

Lines = list[tuple[str, str]]  # authors and texts

# The names of the training corpus's list of ids, and of the test corpus's.
_PREDATORS = re.compile(r"(predators|problem1).*\.txt$|^predator.?ids", re.I)
_DATAPACK = re.compile(r'.{0,3}\s*\{[^\[]*?"chats"\s*:\s*\{', re.I)
# PANC's CSV joins a segment's messages, so they are cut again: at a sentence's end, or ten words.
_MESSAGE = re.compile(r"(?:\S*[^\s.!?][ \t]+){0,9}\S+")


def read_pan(path: Path, predators: Path | None) -> list[Chat] | None:
    """The chats that have text, or None if the file is none of these corpora."""
    if not path.is_file():
        return None
    with path.open(encoding="latin-1") as file:
        top = file.read(4096)
    if path.suffix.lower() == ".xml":
        chats = _pan12(path, predators)
    elif _DATAPACK.match(top):
        chats = _datapack(next(json_objects(read_text(path))))
    elif (header := find_header(top, ("chatName",))) and header == find_header(top, ("segment",)):
        chats = _panc_csv(path)
    else:
        return None
    if not (chats := [chat for chat in chats if chat.messages]):
        raise InputError("it holds no messages with text: create the corpus again")
    return chats


def _pan12(path: Path, predators: Path | None) -> list[Chat]:
    """A conversation is positive if one of its authors is on the list."""
    ids = set(read_text(predators or _list_beside(path)).split())
    chats, names = [], Names()
    for number, (id, lines) in enumerate(_conversations(path)):
        positive = any(author in ids for author, _ in lines)
        chats.append(_chat(names.of(number, id), lines, ids, positive))
    if not any(chat.labels["grooming"] for chat in chats):
        raise InputError("no author is a listed predator: pass this corpus's list as --predators")
    return chats


def _panc_csv(path: Path) -> list[Chat]:
    """A chat for each segment. The file does not say who wrote what, so all of it is received."""
    chats, names = [], Names()
    try:
        text = read_text(path)  # as a spreadsheet saves it again
    except InputError:
        text = read_text(path, "latin-1")  # as it is published
    for record in table_records(text, ("segment",)):
        lines = [("", piece) for piece in _MESSAGE.findall(record.get("segment") or "")]
        name = names.of(record.where, record.get("chatName") or record.where)
        segment = _chat(name, lines, set(), _positive(record, "label"))
        chats.append(replace(segment, family=re.sub(r"-\d+$", "", name)))
    return chats


def _datapack(pack: Record) -> list[Chat]:
    chats: list[Chat] = []
    if not isinstance(pack.fields["chats"], dict) or "list" in pack.fields["chats"]:
        raise InputError("its chats are not a PANC datapack's: write one conversation a line")
    for name, value in pack.fields["chats"].items():
        chat = Record.of(f"chat {name}", value)
        if not isinstance(content := chat.fields.get("content"), list):
            raise InputError(f"{chat.where} has no list named content: create the datapack again")
        lines: Lines = []
        predators, breaks = set(), set()
        for node in (Record.of(chat.where, node) for node in content if node is not None):
            if key(node.get("type") or "") == "separator":
                breaks.add(len(lines))
            elif node.text:
                lines.append((node.get("author") or "", node.text))
                if read_label(node, "isFromPredator", "grooming"):
                    predators.add(lines[-1][0])
        whole = _chat(name, lines, predators, _positive(chat, "className"))
        chats.append(replace(whole, breaks=tuple(sorted(breaks - {0, len(lines)}))))
    return chats


def _positive(record: Record, column: str) -> bool:
    label = read_label(record, column, "grooming")
    if label is None:
        raise InputError(f"{record.where} has no {column}: write predator or non-predator")
    return label >= 0.5


def _chat(name: str, lines: Lines, predators: set[str], positive: bool) -> Chat:
    """One author plays the user in harmless chats too, or having one would give the label away."""
    lines = [(author, text) for author, text in lines if text]
    authors = {author for author, _ in lines}
    known = bool(authors & predators) == positive
    others = authors - predators if known and len(authors) > 1 else set()
    user = min(others, key=lambda author: draw(name + author), default=None)
    messages = [
        Message(text, author or None, number, author == user)
        for number, (author, text) in enumerate(lines, 1)
    ]
    return Chat(name, messages, {"grooming": positive})


def _list_beside(path: Path) -> Path:
    lists = [file for file in path.parent.iterdir() if _PREDATORS.search(file.name)]
    if len(lists) != 1:
        raise InputError(
            f"{len(lists)} lists of predator ids lie beside it: pass one as --predators"
        )
    return lists[0]


def _conversations(path: Path) -> Iterator[tuple[str, Lines]]:
    """One at a time: the test corpus is too large to hold as a tree."""
    try:
        for _, element in ElementTree.iterparse(path):
            if element.tag == "conversation":
                lines = [
                    (message.findtext("author", "").strip(), _all_text(message.find("text")))
                    for message in element.iter("message")
                ]
                yield element.get("id", "conversation"), lines
                element.clear()
    except DefusedXmlException:
        raise InputError("it declares XML entities, which PAN12 never does: remove them") from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"the XML is not valid ({error}): unpack the corpus again") from None


def _all_text(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()
