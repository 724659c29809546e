"""Seeded properties of awkward text, and a bounded run of damaged files."""

import io
import json
import random
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heedful import InputError
from heedful.chats import read_chats
from heedful.sharing import wire
from heedful.text.normaliser import Normaliser
from heedful_export.data.files import read_labelled
from heedful_server.validation import read_examples

UNSEEN = "\ud800\udfff\u0301\u0316\u0489\u200f\u202e\u2067\u200d\ufe0f\0\x1b\U000e0041"
AWKWARD = st.text(st.sampled_from(UNSEEN + "אבجﷺİßﬃ①😀🇬 \n.-_@$1al") | st.characters(), max_size=60)


@given(AWKWARD, st.booleans())
def test_words_are_short_and_printable_whatever_the_text(pristine, text, cased):
    normaliser = Normaliser(lowercase=False) if cased else pristine.model.tokeniser.normaliser
    for word in normaliser.words(text):
        assert 0 < len(word) <= 40
        assert word.isprintable() and " " not in word


@given(st.data())
def test_marks_controls_and_surrogates_hide_no_word(pristine, threat, data):
    piles = st.lists(st.text(UNSEEN, max_size=5), min_size=len(threat), max_size=len(threat))
    disguised = "".join(map(str.__add__, threat, data.draw(piles)))
    assert pristine.model.tokeniser.read(disguised) == pristine.model.tokeniser.read(threat)


@given(AWKWARD, AWKWARD)
def test_any_text_and_sender_get_probabilities(pristine, text, sender):
    result = pristine.conversation("fuzz").received(text, sender, id=sender)
    assert all(0 <= p <= 1 for p in (*result.signals.values(), *result.risks.values()))


def zipped(text):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("_chat.txt"), text, zipfile.ZIP_DEFLATED)
    return file.getvalue()


WHATSAPP = b"[14/03/2024, 21:05:00] Sam: hello\nagain\n[14/03/2024, 21:06:00] Kit: hi\n"
MESSAGE = {"type": "message", "from": "Sam", "from_id": "user5", "text": ["a", {"text": "b"}]}
NODE = {"type": "message", "author": "p", "body": "hi", "isFromPredator": True}
SEEDS = {
    "typed.txt": b"Our chat\n\nSam: hello\nme: hi\nagain\n",
    "whatsapp.txt": WHATSAPP,
    "whatsapp.zip": zipped(WHATSAPP),
    "table.csv": b'date,chat,sender,text,label\n14/3/24 9:05 pm,a,Sam,"a, b",1\n2 Mar 24,a,me,c,0',
    "lines.jsonl": b'{"id": 1, "bullying": 1, "messages": [{"text": "a", "label": 1, "time": 5}]}',
    "telegram.json": json.dumps({"type": "personal_chat", "id": 5, "messages": [MESSAGE]}).encode(),
    "pack.json": json.dumps(
        {"chats": {"c": {"className": "predator", "content": [NODE]}}}
    ).encode(),
    "panc.csv": b"label,chatName,segment\npredator,x-1,hello there. hi\n",
    "pan.xml": b'<?xml version="1.0" encoding="UTF-8"?><c><conversation id="1"><message>'
    b"<author>p</author><text>a &amp; b</text></message></conversation></c>",
}
PIECES = [
    b"",
    *(bytes([b]) for b in b'\0\n\r\t ",;:[]{}<>&-.09\xff'),
    b"\\ud800",
    b"null",
    b"1e999",
]
PIECES += [text.encode() for text in ("\u202e", "\u0301" * 9, "\ufeff", "²", "٣", "9" * 30)]


def damaged(seed, count):
    draw = random.Random(0)
    for _ in range(count):
        data = bytearray(seed)
        for _ in range(draw.randint(1, 3)):
            at, other = draw.randrange(len(seed)), draw.randrange(len(seed))
            piece = draw.choice([draw.choice(PIECES), draw.randbytes(1), seed[other : other + 9]])
            data[at : at + draw.choice([0, 1, len(piece), 6])] = piece
        yield bytes(data)


@pytest.mark.parametrize("name", SEEDS)
def test_a_damaged_file_is_read_or_refused_in_words(tmp_path, name):
    (tmp_path / "predators.txt").write_text("p")
    readers = read_chats, read_labelled, lambda path: read_examples(path, "bullying", True)
    read = 0
    for data in damaged(SEEDS[name], 300):
        (tmp_path / name).write_bytes(data)
        for reader in readers:
            with suppress(InputError):
                read += bool(reader(tmp_path / name))
    assert read  # or the damage is too heavy to reach past the first check


def test_a_damaged_check_in_is_refused_or_says_the_same():
    stored = (Path(__file__).parents[1] / "sdk/check_in_v1.json").read_bytes()
    key = json.loads(stored)["keys"][0]["key"]
    expected = repr(wire.read(stored, key))
    for data in damaged(stored, 1000):
        with suppress(InputError):
            assert repr(wire.read(data, key)) == expected
