"""A full disk, a locked or damaged file, a kill, and a second process."""

import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from heedful import StateError, WholeDevice
from heedful.learning.task import Task
from heedful.state import database

START = """
import heedful
detector = heedful.Detector.load(state_dir=sys.argv[1])
chat = detector.conversation("sam")
"""


@pytest.fixture
def spent(load, threat):
    """State with a warning, an answer, and a budget that has been spent."""
    with load() as detector:
        detector.conversation("old").received(threat)
        detector.conversation("old").message_feedback(threat, hurt=True)
        detector.opt_in()
        device = detector.device
        task = Task(device.bundle_id, 1, "abuse", WholeDevice(), device.head("abuse"), b"seed")
        assert device.answer(task, now=True)

    def is_intact(detector):
        status = detector.privacy()
        kept = bool(detector.conversation("old").warnings)
        return (kept, status.feedback, status.remaining, status.damaged) == (True, 1, 0, False)

    return is_intact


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
connection = detector._shelf.archive.database._connection
connection.execute("PRAGMA cache_size = 1")  # so that pages reach the file before the commit
connection.set_trace_callback(lambda sql: sql == "COMMIT" and os.kill(os.getpid(), 9))
heedful.state.stored_shelf.DELAY = 600
for name in ("old", "sam", *map(str, range(200))):
    detector.conversation(name).received("hello")
detector.flush()
"""


def test_a_kill_in_mid_write_is_rolled_back(spent, child, load, folder, threat):
    child(KILLED, folder, threat, status=-signal.SIGKILL)
    assert (folder / "state.sqlite-journal").stat().st_size > 0
    detector = load()
    assert spent(detector)
    assert detector.conversations() == ["old", "sam"]
    assert detector.conversation("sam").warnings
    assert not (folder / "state.damaged").exists()


@pytest.mark.parametrize("damage", ["a page", "the end"])
def test_what_damage_has_not_touched_is_kept(spent, load, folder, threat, damage):
    with load() as detector:
        for name in map(str, range(30)):
            detector.conversation(name).received(threat)
    data = bytearray((folder / "state.sqlite").read_bytes())
    if damage == "the end":
        del data[-4096:]
    else:
        page = len(data) // 4096 - 4
        data[4096 * page : 4096 * (page + 1)] = b"\xff" * 4096
    (folder / "state.sqlite").write_bytes(data)
    detector = load()
    assert (folder / "state.damaged").exists()
    assert spent(detector)
    assert 25 <= sum(bool(detector.conversation(str(n)).warnings) for n in range(30)) < 30
    detector._shelf.forget("old")  # as if it had expired, which leaves the damaged file
    assert "old" not in load().conversations()


def test_a_damaged_column_name_loses_nothing(spent, load, folder):
    state = folder / "state.sqlite"
    state.write_bytes(state.read_bytes().replace(b"given REAL", b"givem REAL"))
    assert spent(load())


@pytest.mark.parametrize(
    "change",
    [
        "snapshot = CAST(x'ff' AS TEXT) || snapshot",
        "snapshot = json_set(snapshot, '$.windows[2][2]', printf('%.139c=', '/'))",  # NaNs
        "name = '\"'",
    ],
)
def test_a_damaged_row_stops_neither_warnings_nor_saving(load, folder, insult, change):
    with load() as detector:
        detector.conversation("sam").received("hello")
    with closing(sqlite3.connect(folder / "state.sqlite")) as connection, connection:
        connection.execute(f"UPDATE conversations SET {change}")
    with load() as detector:
        results = [detector.conversation("sam").received(insult) for _ in range(8)]
    assert all(0 <= risk <= 1 for risk in results[-1].risks.values())
    assert load().conversation("sam").warnings
    assert load().conversations() == ["sam"]
