import contextlib
import csv
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from heedful import InputError, LimitError, Message
from heedful.chats import read_chats
from heedful.chats.examples import read_examples
from heedful.chats.source import MAX_BYTES

CHAT = [("Sam", "hello, you"), ("Kit", "hi")]
SAM, KIT = '{"sender": "Sam", "text": "hello, you"}', '{"Author": "Kit", "Message": "hi"}'
SPELLINGS = {
    "typed.txt": "Sam: hello, you\nKit: hi\n",
    "loose.txt": "\ufeff# saved: today\nOur chat\n\n  Sam : hello, you  \r\n\r\nKit:hi",
    "plain.csv": 'sender,text\nSam,"hello, you"\nKit,hi\n',
    "excel.CSV": "\ufeffsep=;\r\nChat 1;\r\n;\r\n TEXT ;From;\r\nhello, you;Sam;\r\n;;\r\nhi;Kit;",
    "spaced.csv": 'Sender, Text\rSam, "hello, you" \rSender, Text\rKit, hi\r',
    "tabs.txt": "name\tmessage\nSam\thello, you\nKit\thi\n",
    "ruled.txt": "| who | text |\n|---|---|\n| Sam | hello, you |\n| Kit | hi |\n",
    "lines.jsonl": f"{SAM}\n\n{KIT}\n",
    "lines.txt": f"{SAM}\n{KIT}",
    "list.json": f"[\n{SAM},\n{KIT}\n]",
    "nested.json": f'{{"messages": [{SAM}, {KIT}]}}',
    "newest first.csv": 'time,sender,text\n2024-03-02,Kit,hi\n2024-03-01,Sam,"hello, you"',
    "either day first.csv": 'date,sender,text\n02/01/24,Sam,"hello, you"\n01/02/24,Kit,hi',
}
quick = settings(suppress_health_check=list(HealthCheck))


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_chat_reads_the_same_however_it_was_saved(said, name):
    assert said(SPELLINGS[name], name) == CHAT


@pytest.mark.parametrize(
    "line", ["https://example.org", "at 10:30", "nice :)", "ok:D", "and here is the thing: no"]
)
def test_a_colon_that_ends_no_name_continues_the_message(said, line):
    assert said(f"Sam: look\n{line}\nKit: ok") == [("Sam", f"look\n{line}"), ("Kit", "ok")]


def test_quotes_in_an_unquoted_tsv_swallow_nothing(said):
    text = 'sender\ttext\nSam\t"hi\nKit\t"no" I said\n'
    assert said(text, "chat.tsv") == [("Sam", '"hi'), ("Kit", '"no" I said')]


def test_a_cell_may_be_longer_than_the_csv_modules_default(said):
    assert said("text\n" + "a" * 200_000, "chat.csv") == [(None, "a" * 200_000)]


def test_conversations_are_kept_apart_and_numbered_each(saved):
    text = "conversation,sender,text\nA,Sam,one\na,me,two\nB,sam,three\nA,Sam,four\n"
    assert read_chats(saved(text, "chat.csv")) == {
        "A": [Message("one", "Sam", 1), Message("two", "me", 2, True), Message("four", "Sam", 3)],
        "B": [Message("three", "Sam", 1)],
    }


@pytest.mark.parametrize("me", ["~\u202fZoë Lee", "zoe\u0308  lee"])
def test_me_is_matched_as_someone_would_type_it(saved, me):
    path = saved("[21:05] ~\u202fZoë Lee: a\n[21:06] Kit: b")
    assert [message.mine for message in read_chats(path, me)["chat"]] == [True, False]


def test_an_unknown_me_names_the_senders(saved):
    with pytest.raises(InputError, match="'Alex': choose from Sam, Kit"):
        read_chats(saved(SPELLINGS["typed.txt"]), "Alex")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "", "no messages"),
        ("a.txt", "marker\nSam: hi", "line 1 has no sender"),
        ("a.txt", "marker\n" * 9, "line 1 has no sender"),
        ("a.txt", b"Sam: hi\nKit: marker caf\xe9", "line 2 is not UTF-8"),
        ("a.txt", "Sam: marker".encode("utf-16"), "not UTF-8"),
        ("a.html", "<!DOCTYPE html>marker", "as JSON"),
        ("a.csv", "Sam,marker", "no column is named text"),
        ("a.csv", "text,Text\na,marker", "two columns"),
        ("a.csv", "sender,text\nSam,marker, you", "line 2 does not fit"),
        ("a.csv", "sender,text\nSam,hello\nmarker", "line 3 does not fit"),
        ("a.csv", 'sender,text\nSam,"marker\nKit,hi', 'line 2 has a stray "'),
        ("a.csv", "chat,text\na,hi\n,marker", "line 3 names no conversation"),
        ("a.jsonl", f'{SAM}\n{{"text": "marker', "line 2"),
        ("a.jsonl", f'{SAM}\n{{"words": "marker"}}', "line 2 has no text"),
        ("a.jsonl", '{"text": ["marker"]}', "nested"),
        ("a.json", '["marker"]', "item 1 is not an object"),
        pytest.param("a.csv", "text" + ",a" * 500, "over 500 columns", id="wide"),
        pytest.param("a.json", "[" * 200_000, "nested too deeply", id="deep"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause_but_quotes_nothing(saved, name, content, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}") as refusal:
        read_chats(saved(content, name))
    assert "marker" not in str(refusal.value).partition(name)[2]


def test_limits_refuse_the_whole_file(saved, monkeypatch):
    with (path := saved("")).open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(LimitError, match="512 MiB"):
        read_chats(path)
    monkeypatch.setattr("heedful.chats.said.MAX_MESSAGES", 2)
    with pytest.raises(LimitError, match="over 2 messages"):
        read_chats(saved("Sam: hi\n" * 3))


@quick
@given(st.lists(st.text(st.characters(exclude_characters="\r\n")), min_size=1, max_size=4))
def test_no_text_is_lost_or_changed_in_any_format(said, texts):
    texts = [f"a{text}z" for text in texts]
    expected = [("Sam", text) for text in texts]
    assert said("\n".join(json.dumps({"from": "Sam", "text": t}) for t in texts)) == expected
    expected = [("Sam", text.encode(errors="replace").decode()) for text in texts]
    csv.writer(table := io.StringIO()).writerows([("sender", "text"), *expected])
    assert said(table.getvalue(), "chat.csv") == expected
    for stamp in ("", "14/03/2024, 21:05 - ", "[3/14/24, 9:05:33 PM] "):
        assert said("".join(f"{stamp}Sam: {text}\n" for _, text in expected)) == expected


FIELDS = st.sampled_from(
    [
        *("text", "messages", "chats", "list", "type", "from", "from_id", "personal_information"),
        *("label", "labels", "kind", "conversation", "mine", "time", "bullying"),
    ]
)
VALUES = st.recursive(
    st.none() | st.floats() | st.integers() | FIELDS | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner, max_size=5),
)
PIECES = st.lists(FIELDS | st.sampled_from([*',;\t"\n:[]{} 1\0\u200e', "1/2/24, 9:05", " - "]))


@settings(quick, max_examples=200)
@given(VALUES.map(json.dumps) | PIECES.map("".join) | st.binary())
def test_any_file_is_read_or_refused_and_never_crashes(saved, content):
    for name in ("a.txt", "a.csv", "a.json"):
        with contextlib.suppress(InputError):
            assert all(read_chats(saved(content, name)).values())
        with contextlib.suppress(InputError):
            assert any(read_examples(saved(content, name), "bullying"))
