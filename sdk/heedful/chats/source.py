"""A file's text, within the stated limits."""

import codecs
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from heedful.errors import InputError, LimitError
from heedful.zipped import unzipped_size

MIB = 1 << 20
MAX_BYTES = 512 * MIB
MAX_UNZIPPED = 64 * MIB
MAX_LINE = 10_000_000

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before what is wrong with it."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path}: {error}") from None


def read_text(path: Path, encoding: str = "utf-8-sig") -> str:
    """The text of a file, or of the chat in a phone's zip, with every line ending as \\n."""
    if path.is_dir():
        raise InputError("this is a folder: pass a file in it, such as Telegram's result.json")
    with path.open("rb") as file:
        zipped = file.peek(4).startswith(b"PK\x03\x04")
        data = _unzip(file) if zipped else _read(file, path.stat().st_size, MAX_BYTES)
    if b"\0" in data[:2]:  # valid UTF-8, but no name in it would match
        raise InputError("it is UTF-16 or not text: save the file as UTF-8")
    with _as_utf8():
        return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")


def arriving_lines(file: Any) -> Iterator[list[str]]:
    """The lines of a buffered binary stream, in batches that never wait for more than a line."""
    utf8 = codecs.getincrementaldecoder("utf-8-sig")()
    decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
    number, rest = 1, ""
    for chunk in chain(iter(lambda: file.read1(MIB // 4), b""), [b""]):
        with _as_utf8(number):
            *texts, rest = (rest + decoder.decode(chunk, final=not chunk)).split("\n")
        number += len(texts)
        if len(rest) > MAX_LINE:
            raise LimitError(f"line {number} has over {MAX_LINE:,} characters: split it")
        yield texts
    if rest:
        yield [rest]


@contextmanager
def _as_utf8(first_line: int = 1) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        line = first_line + error.object.count(b"\n", 0, error.start)
        raise InputError(
            f'line {line} is not UTF-8 text: save the file as UTF-8 (in Excel, as "CSV UTF-8")'
        ) from None


def lines(text: str) -> Iterator[str]:
    """One at a time, with their endings. `str.splitlines` would also cut inside a message."""
    return map(re.Match.group, _LINE.finditer(text))


def _read(file: IO[bytes], size: int, limit: int) -> bytes:
    if size <= limit:  # a pipe has no size, so count as well
        data = b"".join(islice(iter(lambda: file.read(MIB), b""), limit // MIB + 1))
        if len(data) <= limit:
            return data
    raise LimitError(f"it holds over {limit // MIB} MiB of text: split it, or export less")


def _unzip(file: IO[bytes]) -> bytes:
    if not file.seekable():
        raise InputError("a zip cannot be read from a pipe: pass its path")
    try:
        with zipfile.ZipFile(file) as archive:
            entry = archive.getinfo(_chat_among(archive.namelist()))
            size = unzipped_size([entry])
            with archive.open(entry) as chat:
                return _read(chat, size, MAX_UNZIPPED)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError, OSError):
        raise InputError("the zip is damaged or locked: unzip it, or export again") from None


def _chat_among(names: list[str]) -> str:
    """Attachments can be text files too, but WhatsApp's own name for the chat gives it away."""
    texts = [n for n in names if n.lower().endswith(".txt") and not n.startswith("__MACOSX/")]
    chats = [n for n in texts if re.search(r"(^|/)_chat\.txt$|whatsapp[^/]*$", n, re.I)] or texts
    if len(chats) != 1:
        raise InputError(
            f"the zip holds {len(chats)} .txt chats, not one: "
            "unzip it and pass the chat or, if it is a spreadsheet, save it as CSV"
        )
    return chats[0]
