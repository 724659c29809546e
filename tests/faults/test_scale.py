"""More conversations than stay open, and more than there is room for."""

import os

import pytest

from heedful import LimitError, Message, model
from heedful.state import packed, shelf


@pytest.fixture(params=["in memory", "on disk"])
def detector(request, load, folder, monkeypatch):
    monkeypatch.setattr(shelf, "MAX_OPEN", 4)
    return load(folder if request.param == "on disk" else None)


def test_a_conversation_that_was_put_away_goes_on_as_if_it_had_not_been(detector, load, insult):
    alone, names = load(None).conversation("sam"), [f"chat {n}" for n in range(9)]
    for id, text in enumerate(["hello", *[insult] * 7, "bye"]):
        expected = alone.received(text, "sam", id)
        results = [detector.conversation(name).received(text, "sam", id) for name in names]
        assert results == [expected] * len(names)
        assert len(detector._shelf._slots) <= 4
    assert detector.conversation(names[0]).warnings == alone.warnings != ()
    detector.forget(names[1])
    assert set(detector.conversations()) == set(names) - {names[1]}
    detector.forget()
    assert detector.conversations() == []


def test_only_quiet_conversations_make_room(detector, monkeypatch, threat, insult):
    monkeypatch.setattr(packed, "MAX_BYTES", 80_000)
    detector.conversation("warned").received(threat)
    detector.conversation("evidence").received(insult)
    for n in range(80):
        detector.conversation(f"quiet {n}").received("ok")
    names = detector.conversations()
    assert {"warned", "evidence", "quiet 79"} <= set(names)
    assert "quiet 0" not in names


def test_when_evidence_fills_the_room_a_new_conversation_is_refused(detector, monkeypatch, insult):
    monkeypatch.setattr(packed, "MAX_BYTES", 80_000)
    taken = []
    with pytest.raises(LimitError, match="forget those that have ended"):
        for name in map(str, range(80)):
            detector.conversation(name).received(insult)
            taken.append(name)
    assert set(detector.conversations()) == set(taken)
    assert detector.conversation("0").received("hello").id == 2
    for name in taken[:20]:
        detector.forget(name)
    assert detector.conversation("new").received("hello").id == 1


@pytest.fixture
def unwritable(load, monkeypatch):
    """A detector that may hold 12 conversations, and the call that gives its disk room again."""
    monkeypatch.setattr(shelf, "MAX_OPEN", 4)
    monkeypatch.setattr(shelf, "MAX_HELD", 12)
    detector = load()
    query = detector._shelf.archive.database.query
    query("PRAGMA max_page_count = 1")
    return detector, lambda: query("PRAGMA max_page_count = 10000")


def test_on_a_full_disk_memory_is_bounded_and_no_warning_is_given_up(unwritable, load, threat):
    detector, free_space = unwritable
    detector.conversation("warned").received(threat)
    for n in range(80):
        detector.conversation(f"quiet {n}").received("ok")
        assert len(detector._shelf._slots) <= 12
    free_space()
    detector.flush()
    assert load().conversation("warned").warnings


def test_on_a_full_disk_evidence_that_fills_memory_refuses_more(unwritable, load, threat):
    detector, free_space = unwritable
    taken = []
    with pytest.raises(LimitError, match="free some space"):
        for name in map(str, range(20)):
            detector.conversation(name).received(threat)
            taken.append(name)
    free_space()
    detector.flush()
    assert detector.conversation("one more").received(threat).warnings
    restarted = load()
    assert len(taken) >= 12 and all(restarted.conversation(name).warnings for name in taken)


def test_joined_windows_are_bounded_too_and_keep_their_warnings(joined, monkeypatch, insult):
    monkeypatch.setattr(shelf, "MAX_HELD", 8)
    detector = joined(None)
    warnings = detector.conversation("warned").replay([Message(insult)] * 6).warnings
    for n in range(30):
        detector.conversation(f"chat {n}").received("ok")
        assert len(detector._shelf._slots) <= 8
    assert detector.conversation("warned").warnings == warnings != ()


def test_reading_uses_only_the_cores_that_the_process_may(pristine, monkeypatch):
    pools, pool = [], model.ThreadPoolExecutor
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 5, 9}, raising=False)
    monkeypatch.setattr(model, "ThreadPoolExecutor", lambda size: pools.append(size) or pool(size))
    pristine.score(["hello"])
    assert pools == [3]
