"""A full disk, a locked file, a kill, and a second process."""

import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from heedful import StateError
from heedful.state import database

START = """
import heedful
detector = heedful.Detector.load(state_dir=sys.argv[1])
chat = detector.conversation("sam")
"""


@contextmanager
def locked(path):
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        yield


FULL = f"""
import heedful.state.stored_shelf, heedful.learning.device
most = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (0, most[1]))
{START}
assert chat.received(sys.argv[2]).warnings
for refused in (detector.flush, detector.opt_in, lambda: chat.message_feedback("hello", True)):
    try:
        refused()
    except heedful.StateError as error:
        print(error, flush=True)
resource.setrlimit(resource.RLIMIT_FSIZE, most)
detector.flush()
os._exit(0)
"""


@pytest.mark.parametrize("first_run", [True, False])
def test_on_a_full_disk_it_loads_warns_and_saves_later(
    request, child, load, folder, threat, first_run
):
    is_intact = (lambda d: d.privacy().remaining) if first_run else request.getfixturevalue("spent")
    said = child(FULL, folder, threat)
    assert said.count("free some space") >= 2  # an opt-in that changes nothing writes nothing
    assert load().conversation("sam").warnings
    assert is_intact(load())


@pytest.mark.parametrize("file", ["state.sqlite", "ledger.sqlite"])
def test_with_a_locked_file_it_loads_warns_and_joins_up_later(
    spent, load, folder, threat, monkeypatch, file
):
    monkeypatch.setattr(database, "LOCK_SECONDS", 0.01)
    with locked(folder / file):
        detector = load()
        assert detector.conversation("old").received(threat, "kim", "k").warnings
        with pytest.raises(StateError, match="locked"):
            detector.opt_in()
    detector.flush()
    for opened in (detector, load()):
        warnings = opened.conversation("old").warnings
        assert {warning.evidence.message_ids for warning in warnings} == {(1,), ("k",)}
        assert spent(opened)


def test_a_chat_that_was_only_looked_at_while_locked_gets_its_warnings_back(
    spent, load, folder, monkeypatch
):
    monkeypatch.setattr(database, "LOCK_SECONDS", 0.01)
    detector = load()
    with locked(folder / "state.sqlite"):
        assert detector.conversation("old").warnings == detector.conversation("new").warnings == ()
    detector.flush()
    assert spent(detector)
    assert detector.conversations() == ["old"]


def test_a_folder_that_can_never_be_used_is_refused_at_once(load, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StateError, match="another state_dir"):
        load(tmp_path / "file" / "state")


def test_two_detectors_that_take_turns_see_what_one_would(load, pristine, insult):
    detectors, alone = (load(), load()), load(None).conversation("sam")
    for id, text in enumerate(["hello", insult, "ok", insult, "bye", insult]):
        for chat in (alone, detectors[id % 2].conversation("sam")):
            chat.received(text, "sam", id)
            chat.sent("stop it", f"own {id}")
        detectors[id % 2].flush()
    chat = load().conversation("sam")
    assert chat.received(insult, "sam", 1).risks == chat.received("hello", "sam", 0).risks
    ours, expected = chat.received("well?", "sam"), alone.received("well?", "sam")
    assert (ours.id, ours.risks) == (expected.id, pytest.approx(expected.risks, abs=1e-5))


def test_a_message_that_two_detectors_took_counts_once(load, insult):
    first, second, alone = load(), load(), load(None)
    for detector in (first, second, alone):
        detector.conversation("sam").received(insult, "sam", "m1")
    first.flush()
    second.flush()
    ours, expected = (d.conversation("sam").received("hello", "sam") for d in (load(), alone))
    assert ours.risks == pytest.approx(expected.risks, abs=1e-5)


@pytest.mark.parametrize("begun_again", [False, True])
def test_an_erasure_elsewhere_holds_but_takes_no_later_warning(load, folder, threat, begun_again):
    first, second = load(), load()
    first.conversation("group").received(threat, "secret-sender", "secret-id")
    second.forget("group")
    if begun_again:
        second.conversation("group").received("hello")
        second.flush()
    warnings = first.conversation("group").received(threat, "kim", "k").warnings
    assert load().conversation("group").warnings == warnings != ()
    assert b"secret-" not in (folder / "state.sqlite").read_bytes()


RACE = f"""{START}
for n in range(15):
    assert chat.received(sys.argv[2], f"{{sys.argv[3]}}{{n}}", f"{{sys.argv[3]}}{{n}}").warnings
    detector.flush()
"""


def test_two_processes_that_race_from_the_first_start_lose_nothing(child, load, folder, threat):
    patient = "import heedful.state.database as d; d.LOCK_SECONDS = 600\n"
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: child(patient + RACE, folder, threat, name), "ab"))
    detector = load()
    chat, ids = detector.conversation("sam"), {f"{name}{n}" for name in "ab" for n in range(15)}
    assert {id for warning in chat.warnings for id in warning.evidence.message_ids} >= ids
    assert (chat.received("hello").id, detector.privacy().damaged) == (31, False)


KILLED = f"""{START}
chat.received(sys.argv[2])
connection = detector._shelf.archive.database._database._connection
connection.execute("PRAGMA cache_size = 1")  # so that pages reach the file before the commit
connection.set_trace_callback(lambda sql: sql == "COMMIT" and os.kill(os.getpid(), 9))
heedful.state.stored_shelf.DELAY = 600
for name in ("old", "sam", *map(str, range(200))):
    detector.conversation(name).received("hello")
detector.flush()
"""


def test_a_kill_in_mid_write_is_rolled_back(spent, child, load, folder, threat, caplog):
    child(KILLED, folder, threat, status=-signal.SIGKILL)
    assert (folder / "state.sqlite-journal").stat().st_size > 0
    detector = load()
    assert spent(detector)
    assert detector.conversations() == ["old", "sam"]
    assert detector.conversation("sam").warnings
    assert "damaged" not in caplog.text
