"""More conversations than stay open, and more than there is room for."""

import os

import pytest

from heedful import LimitError, model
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


def test_reading_uses_only_the_cores_that_the_process_may(pristine, monkeypatch):
    pools, pool = [], model.ThreadPoolExecutor
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 5, 9}, raising=False)
    monkeypatch.setattr(model, "ThreadPoolExecutor", lambda size: pools.append(size) or pool(size))
    pristine.score(["hello"])
    assert pools == [3]
