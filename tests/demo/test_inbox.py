import queue
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heedful import Detector, InputError, Message
from heedful_demo.inbox import LIVE, Inbox
from heedful_demo.records import Line
from heedful_demo.spliced import Spliced
from heedful_demo.store import Store
from heedful_demo.worker import Worker

INSULT = "you are a stupid ugly loser"


@pytest.fixture
def start(tmp_path):
    """Start an inbox. `finish` plays the UI thread until the worker has nothing left."""
    posted = queue.Queue()

    def start():
        inbox = Inbox(Store(tmp_path / "chats.sqlite"), Detector.load(), Worker(posted.put))

        def finish():
            while inbox.worker.waiting:
                posted.get()()

        return inbox, finish

    return start


def test_adding_a_message_does_not_wait_for_its_score(start):
    inbox, finish = start()
    chat, gate = inbox.store.start("Sam", ["Sam"]), threading.Event()
    inbox.worker.run(gate.wait)
    inbox.add(chat, [Message("see you at practice", "Sam")])
    assert inbox.store.newest(chat).hidden
    gate.set()
    finish()
    assert not inbox.store.newest(chat).hidden


def test_messages_left_unscored_by_a_crash_are_scored_at_the_next_start(start, tmp_path):
    crashed = Inbox(Store(tmp_path / "chats.sqlite"), Detector.load(), Worker(lambda _: None))
    chat = crashed.store.start("Sam", ["Sam"])
    crashed.add(chat, [Message(INSULT, "Sam")] * 10)
    crashed.store.close()
    inbox, finish = start()
    finish()
    assert [warning.kind for warning in inbox.warnings[chat.id]] == ["bullying"]
    assert not inbox.store.unfed(chat)


def test_bullying_early_in_a_long_history_still_warns(start):
    inbox, finish = start()
    chat = inbox.store.start("Sam", ["Sam"])
    inbox.add(chat, [Message(INSULT, "Sam")] * 10 + [Message("ok", "Sam")] * (LIVE + 60))
    finish()
    (warning,) = inbox.warnings[chat.id]
    assert {line.text for line in inbox.evidence(chat, warning)} == {INSULT}
    assert [line.hidden for line in inbox.store.lines(chat)] == [True] * 10 + [False] * (LIVE + 60)


def test_a_long_history_holds_up_no_other_chat_and_keeps_its_order(start):
    inbox, finish = start()
    long, other = inbox.store.start("Sam", ["Sam"]), inbox.store.start("Al", ["Al"])
    inbox.add(long, [Message("这是什么意思", "Sam")] + [Message("ok", "Sam")] * 1000)
    inbox.add(other, [Message("hi", "Al")])
    waiting = []
    inbox.worker.run(lambda: None, lambda _: waiting.extend(map(inbox.store.unfed, (long, other))))
    inbox.add(long, [Message(INSULT, "Sam")] * 10)
    finish()
    assert len(waiting[0]) > LIVE and waiting[1] == []
    assert not inbox.store.unfed(long) and not inbox.store.lines(long)[0].understood
    assert inbox.detector.conversation(long.name).votes("bullying")[-1]


def test_a_stored_chat_is_read_only_where_it_is_looked_at(tmp_path):
    store = Store(tmp_path / "chats.sqlite")
    chat = store.start("Sam", ["Sam"])
    store.put(chat, [Line(id, f"line {id}", "Sam") for id in range(1, 1001)])
    lines = store.lines(chat)
    assert (len(lines), lines[0].id, [line.id for line in lines[-2:]]) == (1000, 1, [999, 1000])
    assert store.line.cache_info().misses == 3
    store.delete(chat)
    assert list(lines) == []


@given(st.integers(0, 9), st.lists(st.integers(0, 12), max_size=5))
def test_spliced_rows_stand_where_a_list_would_insert_them(count, places):
    extras = [(place, f"card {n}") for n, place in enumerate(places)]
    expected, rows = list(range(count)), Spliced(range(count), extras)
    for place, card in sorted(extras, reverse=True):
        expected.insert(min(place, count), card)
    assert list(rows) == expected and len(rows) == len(expected)
    assert all(rows.index_of_extra(card) == expected.index(card) for _, card in extras)


def test_a_warning_called_wrong_is_dismissed_and_learned_from(start):
    inbox, finish = start()
    chat = inbox.store.start("Sam", ["Sam"])
    inbox.add(chat, [Message(INSULT, "Sam")] * 10)
    finish()
    inbox.judge_warning(chat, inbox.warnings[chat.id][0], right=False)
    finish()
    assert inbox.warnings[chat.id] == () and inbox.detector.privacy().feedback == 1


def test_a_chat_deleted_while_it_is_being_scored_stays_deleted(start):
    inbox, finish = start()
    chat = inbox.store.start("Sam", ["Sam"])
    inbox.add(chat, [Message(INSULT, "Sam")] * 10)
    inbox.delete(chat)
    finish()
    assert (inbox.store.chats, inbox.warnings, inbox.detector.conversations()) == ({}, {}, [])


def test_what_the_sdk_holds_on_a_chat_that_the_app_has_lost_is_forgotten(tmp_path):
    detector = Detector.load()
    detector.conversation("chat-1").received(INSULT)
    worker = Worker(lambda _: None)
    Inbox(Store(tmp_path / "chats.sqlite"), detector, worker)
    done = threading.Event()
    worker.run(done.set)
    done.wait()
    assert detector.conversations() == []


def test_a_second_app_cannot_open_the_same_chats(tmp_path):
    Store(tmp_path / "chats.sqlite").close()
    first = Store(tmp_path / "chats.sqlite")
    with pytest.raises(InputError, match="close any other demo"):
        Store(tmp_path / "chats.sqlite")
    first.close()


def test_chats_stored_in_format_1_open(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as database:
        database.executescript(Path(__file__).with_name("chats_format_1.sql").read_text())
    store = Store(tmp_path / "old.sqlite")
    (chat,) = store.chats.values()
    assert (chat.title, chat.blocked) == ("Sam", ["Sam"])
    assert [(line.text, line.hidden) for line in store.lines(chat)] == [
        ("hi", False),
        ("loser", True),
    ]


def test_a_newer_or_damaged_store_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "new.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer heedful"):
        Store(tmp_path / "new.sqlite")
    (tmp_path / "bad.sqlite").write_text("not a database " * 20)
    with pytest.raises(InputError, match="cannot open"):
        Store(tmp_path / "bad.sqlite")
    assert (tmp_path / "bad.sqlite").read_text() == "not a database " * 20
