"""Input at or past a stated limit, in a process with capped memory and CPU time."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from heedful.bundle import seal
from heedful.manifest import Manifest

SAMPLE = Path(__file__).parents[1] / "sdk/bundles/format-1.zip"
MARKS = "\u0301\u0316"  # out of canonical order, which takes NFKC quadratic time to mend
LAUGHS = "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(9))
ATTEMPT = """
from pathlib import Path
from heedful import HeedfulError
from {module} import {function} as read
try:
    read(Path(sys.argv[1]), *{arguments})
    print("read")
except HeedfulError as error:
    print(error)
"""
READERS = {
    "chat": ("heedful.chats", "read_chats", ()),
    "labelled": ("heedful_export.data.files", "read_labelled", ()),
    "validation": ("heedful_server.validation", "read_examples", ("abuse", False)),
    "bundle": ("heedful.detector", "Detector", ()),
}


@pytest.fixture
def attempt(child):
    def attempt(reader, path):
        module, function, arguments = READERS[reader]
        code = ATTEMPT.format(module=module, function=function, arguments=arguments)
        return child(code.replace("read(", "read.load(") if reader == "bundle" else code, path)

    return attempt


FILES = {
    "many.txt": ("chat", lambda: "a:\n" * 2_000_001, "over 2,000,000 messages"),
    "wide.csv": ("chat", lambda: "text" + ",a" * 1_000_000, "over 500 columns"),
    "deep.json": ("chat", lambda: '{"a":' * 5_000_000, "nested too deeply"),
    "number.json": ("chat", lambda: '{"text": ' + "9" * 5_000_000 + "}", "not valid"),
    "key.json": ("chat", lambda: json.dumps({MARKS * 500_000: 1, "text": "hi"}), "read"),
    "sender.csv": ("chat", lambda: f"sender,text\n{MARKS * 500_000},hi", "read"),
    "spaces.txt": ("chat", lambda: "1/2/24, 9:05 - Sam: hi\n" + " " * 5_000_000 + "a", "read"),
    "label.csv": ("labelled", lambda: f"text,label\nhi,{MARKS * 500_000}", "label is a long text"),
    "laughs.xml": (
        "labelled",
        lambda: f'<!DOCTYPE a [<!ENTITY a0 "ha">{LAUGHS}]><a>&a9;</a>',
        "entities",
    ),
    "outside.xml": (
        "labelled",
        lambda: '<!DOCTYPE a [<!ENTITY b SYSTEM "predators.txt">]><a>&b;</a>',
        "entities",
    ),
    "deep.xml": ("labelled", lambda: "<a>" * 200_000, "not valid"),
    "rows.csv": ("validation", lambda: "text,label\n" + "hi,1\n" * 5_000_000, "over 20,000 rows"),
    "long.csv": ("validation", lambda: f"text,label\n{'a' * 65_537},1", "over 65,536 characters"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_hostile_file_is_read_or_refused_within_the_caps(attempt, tmp_path, name):
    reader, content, expected = FILES[name]
    (tmp_path / "predators.txt").write_text("p")
    (tmp_path / name).write_text(content(), encoding="utf-8")
    said = attempt(reader, tmp_path / name)
    assert said == "read\n" if expected == "read" else expected in said


def test_a_huge_file_is_refused_unread(attempt, tmp_path):
    with (tmp_path / "chat.txt").open("wb") as file:
        file.truncate(4 << 30)
    assert "over 512 MiB" in attempt("chat", tmp_path / "chat.txt")


def bomb(path, name, method, stated):
    """Its entry holds a mebibyte, whatever size it states."""
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr(name, bytes(1 << 20), method)
        archive.getinfo(name).file_size = stated


@pytest.mark.parametrize(
    ("reader", "method", "stated", "expected"),
    [
        ("chat", zipfile.ZIP_DEFLATED, 1 << 40, "over 64 MiB"),
        ("chat", zipfile.ZIP_DEFLATED, 10, "damaged"),
        ("bundle", zipfile.ZIP_DEFLATED, 1 << 40, "over 1 GiB"),
        ("bundle", zipfile.ZIP_DEFLATED, 10, "cannot unzip"),
        ("bundle", zipfile.ZIP_BZIP2, 10, "not compressed with deflate"),
    ],
)
def test_a_zip_bomb_is_refused_whatever_size_it_states(
    attempt, tmp_path, reader, method, stated, expected
):
    name = "_chat.txt" if reader == "chat" else "manifest.json"
    bomb(tmp_path / "a.zip", name, method, stated)
    assert expected in attempt(reader, tmp_path / "a.zip")


def huge_array(folder):
    with zipfile.ZipFile(folder / "heads.npz", "a") as archive, archive.open("a.npy", "w") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": (1 << 40,)}
        np.lib.format.write_array_header_1_0(file, header)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda f: bomb(f / "heads.npz", "a.npy", zipfile.ZIP_DEFLATED, 1 << 30), "over 64 MiB"),
        (huge_array, "heads.npz is damaged"),
        (lambda f: (f / "vocab.txt").write_text("ab\n" * 6_000_000), "over 16 MiB"),
        (lambda f: (f / "spelling.json").write_text("[" * 1_000_000), "damaged"),
    ],
)
def test_a_bundle_with_right_hashes_cannot_exhaust_the_memory(attempt, tmp_path, change, expected):
    shutil.unpack_archive(SAMPLE, tmp_path)
    change(tmp_path)
    seal(tmp_path, Manifest.read(tmp_path))
    assert expected in attempt("bundle", tmp_path)


@pytest.mark.parametrize("name", ["../vocab.txt", "/vocab.txt"])
def test_a_manifest_cannot_name_a_file_outside_its_bundle(attempt, tmp_path, name):
    shutil.unpack_archive(SAMPLE, tmp_path)
    fields = json.loads((tmp_path / "manifest.json").read_bytes())
    fields["files"][name] = fields["files"]["vocab.txt"]
    (tmp_path / "manifest.json").write_text(json.dumps(fields))
    assert "manifest.json is damaged" in attempt("bundle", tmp_path)


LONGEST = r"""
from heedful import Detector, LimitError
detector = Detector.load()
units = ["\u0301\u0316", "\ud800", "\u202e\u05d0", "\ufdfa", "\U0001f602", "a", "a ", "a.", "1"]
for unit in [*units, "ab", "1-", "$", "l1", "a_b", "a\n", "a - ", "aa1", "'a", "!", "@a "]:
    for ending in ("", "\u00e9x"):
        detector.model.tokeniser.read((unit * 65_536)[:65_534] + ending)
chat = detector.conversation("sam")
print(len(chat.received("\u0301\u0316" * 32_700 + " " + sys.argv[1]).warnings))
try:
    chat.received("a" * 200_000_000)
except LimitError as error:
    print(error)
"""


def test_the_longest_messages_are_read_within_the_caps_and_a_longer_one_refused(child, threat):
    warnings, refusal = child(LONGEST, threat).splitlines()
    assert (warnings, "the limit is 65,536" in refusal) == ("1", True)
