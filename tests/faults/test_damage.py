"""Damage to one copy of the state loses nothing, and damage to both loses only what both lost."""

import random
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest

FILES = ["state.sqlite", "state.spare.sqlite", "ledger.sqlite", "ledger.spare.sqlite"]
PAGE = 4096
DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-PAGE]),
    "overwritten": lambda path: path.write_bytes(b"not a database" * 100),
    "made read-only": lambda path: replace_bytes(path, b"3\0\x10\0\x01", b"3\0\x10\0\x03"),
}


def rows(path):
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump())


def replace_bytes(path, old, new):
    data = path.read_bytes()
    assert old in data
    path.write_bytes(data.replace(old, new))


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("file", FILES)
def test_a_damaged_copy_is_made_again_from_the_other(spent, load, folder, file, damage):
    before = rows(folder / file)
    DAMAGE[damage](folder / file)
    assert spent(load())
    assert rows(folder / file) == before
    assert {path.name for path in folder.iterdir()} == set(FILES)


@pytest.mark.parametrize("file", ["state.sqlite", "ledger.sqlite"])
def test_no_flipped_bit_changes_what_is_stored(spent, load, folder, file):
    draw, before = random.Random(0), rows(folder / file)
    for _ in range(30):
        data = bytearray((folder / file).read_bytes())
        used = [at for at, byte in enumerate(data) if byte and at >= 100]  # past SQLite's header
        data[draw.choice(used)] ^= 1 << draw.randrange(8)
        (folder / file).write_bytes(data)
        load().close()
        assert rows(folder / file) == before


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("file", FILES)
def test_damage_under_a_running_detector_loses_nothing(spent, load, folder, threat, file, damage):
    detector = load()
    DAMAGE[damage](folder / file)
    assert detector.conversation("new").received(threat).warnings
    detector.conversation("new").message_feedback("hello", hurt=False)
    detector.opt_out()
    restarted = load()
    assert restarted.conversation("new").warnings
    assert (restarted.privacy().feedback, restarted.privacy().opted_in) == (2, False)
    restarted.forget("new")
    assert spent(restarted)


def test_a_changed_value_is_noticed_when_it_is_read(spent, load, folder):
    detector = load()
    with closing(sqlite3.connect(folder / "state.sqlite")) as connection, connection:
        connection.execute("UPDATE conversations SET snapshot = replace(snapshot, 'bull', 'bell')")
    assert [warning.kind for warning in detector.conversation("old").warnings] == ["bullying"]


def test_a_detector_goes_on_after_another_has_mended_the_file(spent, load, folder, threat):
    running = load()
    replace_bytes(folder / "state.sqlite", b"given REAL", b"givem REAL")
    load().close()
    assert running.conversation("new").received(threat).warnings
    assert load().conversations() == ["old", "new"]


@pytest.mark.parametrize("same_row", [False, True])
def test_with_both_copies_damaged_a_row_that_either_holds_is_kept(
    spent, load, folder, threat, same_row
):
    with load() as detector:
        for name in "abc":
            detector.conversation(name).received(threat, f"sender {name}")
    replace_bytes(folder / "state.sqlite", b"sender a", b"sender ?")
    replace_bytes(folder / "state.spare.sqlite", b"sender a" if same_row else b"sender b", b"?" * 8)
    detector = load()
    assert spent(detector)
    senders = [w.evidence.senders for name in "abc" for w in detector.conversation(name).warnings]
    assert senders == [("sender a",), ("sender b",), ("sender c",)][same_row:]
    assert {path.name for path in folder.iterdir()} == set(FILES)


def test_with_both_copies_destroyed_detection_goes_on_and_the_budget_stays_spent(
    spent, load, folder, threat
):
    for file in FILES[:2]:
        DAMAGE["overwritten"](folder / file)
    detector = load()
    assert detector.conversation("sam").received(threat).warnings
    assert (detector.privacy().remaining, detector.privacy().damaged) == (0, False)


def test_a_destroyed_ledger_is_no_new_budget_even_with_no_other_state(spent, load, folder):
    for file in FILES:
        DAMAGE["overwritten" if "ledger" in file else "deleted"](folder / file)
    assert [load().privacy().remaining for _ in range(2)] == [0, 0]


def test_a_stale_spare_does_not_undo_an_erasure(spent, load, folder, tmp_path):
    shutil.copy(folder / "state.spare.sqlite", tmp_path)
    with load() as detector:
        detector.conversation("other").received("hello")
        detector.forget("old")
    shutil.copy(tmp_path / "state.spare.sqlite", folder)
    assert load().conversations() == ["other"]
    assert b'"old"' not in (folder / "state.spare.sqlite").read_bytes()


KILLED = """
import heedful
from heedful.state import mending
setattr(mending, sys.argv[2], lambda *_: os.kill(os.getpid(), 9))
heedful.Detector.load(state_dir=sys.argv[1])
"""


@pytest.mark.parametrize("step", ["_copy", "salvage"])
def test_a_kill_while_mending_only_puts_it_off(spent, child, load, folder, step):
    for file in FILES[: 1 + (step == "salvage")]:
        replace_bytes(folder / file, b"given REAL", b"givem REAL")
    child(KILLED, folder, step, status=-signal.SIGKILL)
    assert spent(load())
