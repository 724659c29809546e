"""What a device keeps, for how long, and what it never keeps."""

import copy
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heedful import Detector, InputError, Message, StateError
from heedful.state import database, packed, shelf, snapshot, stored_shelf


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


def upgraded(pristine, folder, **changes):
    model = copy.copy(pristine.model)
    model.manifest = replace(model.manifest, **changes)
    return Detector(model, pristine.settings, folder)


def run(code, *arguments, **options):
    command = [sys.executable, "-c", "import os, sys, heedful\n" + code, *map(str, arguments)]
    return subprocess.run(command, check=True, **options)


@settings(max_examples=20)
@given(st.data())
def test_a_restored_conversation_goes_on_exactly_as_the_original(
    pristine, insults, signs, ordinary, threat, data
):
    texts = st.sampled_from([*insults, *signs, *ordinary, threat, ""])
    senders, ids = st.sampled_from([None, "a", "\ud800"]), st.sampled_from([None] * 5 + [1, "1"])
    messages = st.builds(Message, texts, senders, ids, st.sampled_from([False] * 4 + [True]))
    model, settings = pristine.model, replace(pristine.settings, window=10)
    original = stored_shelf.History(model, settings)
    for message in data.draw(st.lists(messages, min_size=25, max_size=60)):
        original.take(message, model.read(message.text))
    restored = snapshot.restore(snapshot.dump(original, model), model, settings)
    for message in data.draw(st.lists(messages, min_size=10, max_size=30)):
        reading = model.read(message.text)
        assert restored.take(message, reading) == original.take(message, reading)


def test_windows_warnings_and_dismissals_survive_a_restart(load, insults, threat):
    with load() as detector:
        chat = detector.conversation("sam")
        chat.dismiss(chat.received(threat, "kim").warnings[0])
        chat.replay(Message(text, "sam", n) for n, text in enumerate(insults))
        expected = chat.warnings, chat.received("ok", "sam", "last").risks
    restarted = load()
    chat = restarted.conversation("sam")
    assert (chat.warnings, chat.received(insults[0], "sam", 0).risks) == expected
    assert len(chat.warnings) == 1
    assert restarted.conversations() == ["sam"]


def test_replay_can_give_each_messages_result(load, insults):
    messages, one_by_one = list(map(Message, insults)), load(None).conversation("sam")
    summary = load().conversation("sam").replay(messages, results=True)
    assert [*summary.results] == [replace(one_by_one.add(m), warnings=()) for m in messages]
    assert summary.warnings


def test_a_kill_loses_no_warning_or_feedback_and_an_exit_no_window(load, folder, threat):
    start = "chat = heedful.Detector.load(state_dir=sys.argv[1]).conversation('sam')\n"
    run(start + "chat.received('hello', id='m1')", folder)
    kill = "chat.received(sys.argv[2]); chat.message_feedback('hello', True); os._exit(0)"
    run(start + kill, folder, threat)
    detector = load()
    assert [w.evidence.message_ids for w in detector.conversation("sam").warnings] == [(2,)]
    assert detector.privacy().feedback == 1


def test_without_a_state_dir_nothing_is_written_or_imported_for_it(tmp_path):
    code = (
        "chat = heedful.Detector.load().conversation('sam'); chat.received('hello')\n"
        "assert 'sqlite3' not in sys.modules; chat.message_feedback('hello', hurt=True)"
    )
    run(code, cwd=tmp_path, env=os.environ | {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)})
    assert list(tmp_path.iterdir()) == []


def test_windows_are_written_behind(load, monkeypatch):
    monkeypatch.setattr(stored_shelf, "DELAY", 0.5)
    detector = load()
    detector.conversation("sam").received("hello")
    if timer := detector._shelf._timer:
        timer.join()
    with detector._shelf._writing:
        assert detector._shelf.archive.names() == ["sam"]


def test_no_text_is_written_and_only_the_owner_can_read(load, folder, threat):
    with load() as detector:
        chat, text = detector.conversation("sam"), f"{threat} zebra crossing"
        chat.warning_feedback(chat.received(text, "sam", "m1").warnings[0], right=True)
        chat.message_feedback(text, hurt=True)
        chat.report([Message(text, id="m1")], kind="bullying")
    assert b"zebra" not in on_disk(folder)
    assert {path.stat().st_mode & 0o777 for path in [folder, *folder.iterdir()]} == {0o700, 0o600}


@pytest.mark.parametrize("name", ["secret-chat", None])
def test_forget_leaves_no_trace_on_disk_or_in_an_old_object(load, folder, threat, name):
    detector = load()
    chat = detector.conversation("secret-chat")
    detector.conversation("other").received(threat)
    chat.received(threat, "secret-sender", "secret-id")
    chat.message_feedback(threat, hurt=True)
    chat.received("still unsaved", "secret-sender")
    traces = [b"secret-", detector.model.read(threat).features.tobytes()[:64]]
    assert all(trace in on_disk(folder) for trace in traces)
    detector.forget(name)
    detector.flush()
    assert not any(trace in on_disk(folder) for trace in traces)
    assert detector.conversations() == (["other"] if name else [])
    assert (chat.warnings, chat.received("hello").id) == ((), 1)


def test_two_detectors_on_one_folder_keep_each_others_warnings_and_erasures(load, threat):
    first, second = load(), load()
    ours, theirs = first.conversation("group"), second.conversation("group")
    ours.received("hello")
    theirs.received(threat, "kim", "k")
    ours.received(threat, "sam", "s")
    warnings = load().conversation("group").warnings
    assert {warning.evidence.senders for warning in warnings} == {("kim",), ("sam",)}
    second.forget("group")
    ours.received("hello")
    first.flush()
    assert load().conversations() == []


def test_few_conversations_stay_in_memory_and_threads_lose_nothing(load, monkeypatch):
    monkeypatch.setattr(shelf, "MAX_OPEN", 8)
    detector = load()
    chats = [detector.conversation(f"chat {n}") for n in range(30)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda chat: chat.received("hello"), chats * 4))
    assert [chat.received("hello").id for chat in chats] == [5] * 30
    assert len(detector._shelf._slots) <= 8


def test_old_conversations_and_feedback_expire(load, folder, threat, monkeypatch):
    with load() as detector:
        detector.conversation("old-chat").received(threat)
        detector.conversation("old-chat").message_feedback(threat, hurt=True)
    later = time.time() + 31 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    assert load().conversations() == ["old-chat"]
    assert load(retention_days=30).conversations() == []
    assert b"old-chat" not in on_disk(folder)


def test_the_size_is_bounded_and_chats_with_warnings_go_last(load, folder, threat, monkeypatch):
    monkeypatch.setattr(packed, "MAX_BYTES", 100_000)
    with load() as detector:
        detector.conversation("warned").received(threat)
        for n in range(100):
            detector.conversation(f"chat {n}").received("hello")
    assert (folder / "state.sqlite").stat().st_size <= 100_000
    assert {"warned", "chat 99"} <= set(load().conversations())


def test_a_new_encoder_keeps_warnings_and_consent_but_no_features(load, pristine, folder, insults):
    with load() as detector:
        detector.opt_in()
        warning = detector.conversation("sam").replay(map(Message, insults)).warnings[0]
        detector.conversation("sam").message_feedback(insults[0], hurt=False)
        status = detector.privacy()
    with upgraded(pristine, folder, encoder="new") as detector:
        assert detector.conversation("sam").warnings == (warning,)
        detector.conversation("sam").warning_feedback(warning, right=True)
        assert detector.privacy() == replace(status, feedback=0)
        assert detector.score(insults) == pristine.score(insults)


def test_a_joined_window_learns_but_its_tokens_are_never_written(pristine, joined, folder, insults):
    with joined(folder) as detector:
        chat = detector.conversation("sam")
        [warning] = chat.replay(map(Message, insults)).warnings
    with joined(folder) as detector:
        chat = detector.conversation("sam")
        chat.report(kind="bullying")
        assert detector.privacy().feedback == 0  # the window's text went with the process
        before = detector.conversation("before").replay(map(Message, insults)).risks
        chat.warning_feedback(warning, right=False)
        chat.message_feedback("hello", hurt=False)
        after = detector.conversation("after").replay(map(Message, insults)).risks
    assert after["bullying"] < before["bullying"]
    tokens = pristine.model.read(insults[0]).tokens
    for trace in (",".join(map(str, tokens)).encode(), np.array(tokens).tobytes()):
        assert trace not in on_disk(folder)


def test_detection_goes_on_while_the_file_is_locked(load, folder, threat, monkeypatch):
    monkeypatch.setattr(database, "LOCK_SECONDS", 0.01)
    detector = load()
    with closing(sqlite3.connect(folder / "state.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert detector.conversation("sam").received(threat).warnings
        with pytest.raises(StateError, match="locked"):
            detector.conversation("sam").message_feedback(threat, hurt=True)
    detector.flush()
    assert load().conversation("sam").warnings


def test_a_full_disk_is_reported_and_loses_nothing(load, insults):
    detector = load()
    query = detector._shelf.archive.database.query
    query("PRAGMA max_page_count = 1")
    assert detector.conversation("sam").replay(map(Message, insults)).warnings
    with pytest.raises(StateError, match="full"):
        detector.flush()
    query("PRAGMA max_page_count = 10000")
    assert load().conversation("sam").warnings


@pytest.mark.parametrize("file", ["state.sqlite", "ledger.sqlite"])
def test_state_from_a_later_release_is_refused(load, folder, file):
    load().close()
    with closing(sqlite3.connect(folder / file)) as connection:
        connection.execute("PRAGMA user_version = 3")
    with pytest.raises(StateError, match="upgrade heedful"):
        load()


@pytest.mark.parametrize("sample", ["format_1", "format_2"])
def test_state_of_each_format_still_opens(load, folder, caplog, sample):
    shutil.copytree(Path(__file__).with_name(sample), folder)
    detector = load(retention_days=1e6)
    chat = detector.conversation("sam")
    [warning] = chat.warnings
    assert (warning.kind, warning.evidence.message_ids, warning.urgent) == (
        "bullying",
        ("m2",),
        True,
    )
    chat.received("the bus was late again", "sam", "m1")
    assert chat.received("hello").id == 3
    assert (detector.privacy().spent, detector.device.pending().round) == (4, 7)
    assert "damaged" not in caplog.text


@pytest.mark.parametrize("change", [("salt", "selt"), ('salt":"', 'salt":"x'), ("{", "[")])
def test_a_chat_damaged_before_it_had_a_checksum_begins_anew(load, folder, threat, change):
    shutil.copytree(Path(__file__).with_name("format_1"), folder)
    with closing(sqlite3.connect(folder / "state.sqlite")) as database, database:
        database.execute("UPDATE conversations SET snapshot = replace(snapshot, ?, ?)", change)
    with load(retention_days=1e6) as detector:
        warnings = detector.conversation("sam").received(threat).warnings
        assert detector.privacy().spent == 4
    assert load().conversation("sam").warnings == warnings != ()


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda chat: chat.received("hello", id=object()), "str or an int"),
        (lambda chat: chat.add("hello"), "got str"),
        (lambda chat: chat.replay([Message("hello"), {"text": "hello"}]), "got dict"),
        (lambda chat: chat.dismiss(1), "warnings, got int"),
        (lambda chat: chat.warning_feedback(1, right=True), "warnings, got int"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named_and_changes_nothing(load, mistake, cause):
    detector = load()
    with pytest.raises(InputError, match=cause):
        mistake(detector.conversation("sam"))
    assert detector.conversations() == []
