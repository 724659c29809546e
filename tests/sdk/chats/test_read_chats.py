import contextlib
import csv
import io
import json
from datetime import datetime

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
    "coloured.log": "[21:05] Sam: hello, you\n\x1b[1;32m[21:06] Kit: hi\x1b[0m\n",
    "plain.csv": 'sender,text\nSam,"hello, you"\nKit,hi\n',
    "excel.CSV": "\ufeffsep=;\r\nChat 1;\r\n;\r\n TEXT ;From;\r\nhello, you;Sam;\r\n;;\r\nhi;Kit;",
    "spaced.csv": 'Sender, Text\rSam, "hello, you" \rSender, Text\rKit, hi\r',
    "tabs.txt": "name\tmessage\nSam\thello, you\nKit\thi\n",
    "titled.txt": "Saved: 10:30\n\nname\tmessage\nSam\thello, you\nKit\thi\n",
    "ruled.txt": "| who | text |\n|---|---|\n| Sam | hello, you |\n| Kit | hi |\n",
    "lines.jsonl": f"{SAM}\n\n{KIT}\n",
    "lines.txt": f"{SAM}\n{KIT}",
    "list.json": f"[\n{SAM},\n{KIT}\n]",
    "nested.json": f'{{"messages": [{SAM}, {KIT}]}}',
    "authors.jsonl": '{"author": {"id": 1, "name": "Sam"}, "content": "hello, you"}\n' + KIT,
    "rounded.csv": "time;sender;text\n1,71045E+12;Kit;hi\n1,71044E+12;Sam;hello, you",
    "zones.csv": "date;who;text\n2 Mar 24 8:06 -0100;Kit;hi\n2 Mar 24 9:35 +0030;Sam;hello, you",
    "newest first.csv": 'time,sender,text\n2024-03-02,Kit,hi\n2024-03-01,Sam,"hello, you"',
    "two columns.csv": 'date,time,sender,text\n2/1/24,9:06,Kit,hi\n2/1/24,9:05,Sam,"hello, you"',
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


@pytest.mark.parametrize(
    ("name", "lines"), [("Ana de la Cruz Lee", 1), ("kit from the art club", 2)]
)
def test_a_long_name_is_not_taken_for_more_of_the_users_message(said, name, lines):
    assert said("me: hi\n" + f"{name}: go away\n" * lines)[1:] == [(name, "go away")] * lines


@pytest.mark.parametrize(
    "table",
    [
        *("mine,text\nno,a\nyes,b", "is_from_me,text\n0,a\n1,b"),
        *("Type,Text\nIncoming,a\nOutgoing,b", "direction,body\ninbound,a\noutbound,b"),
    ],
)
def test_a_backup_may_mark_the_users_own_messages(saved, table):
    assert [message.mine for message in read_chats(saved(table, "a.csv"))["a"]] == [False, True]


MOMENTS = ["2023-12-31 23:30", "2024-01-02 00:30", "2024-01-02 11:00", "2024-01-02 13:00"]
MOMENTS += ["2024-02-01 12:15"]


@pytest.mark.parametrize("rows", ["01234", "43210", "20413"])
@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M", "%d/%m/%Y %H:%M", "%d.%m.%y %H:%M:%S"),
        *("%m/%d/%Y %I:%M\u202f%p", "%d %b %Y %H:%M", "%A, %B %d, %Y at %I:%M %p", "days"),
    ],
)
def test_rows_are_put_in_order_however_they_were_sorted_and_dated(said, spelling, rows):
    def spelled(moment):
        days = (moment - datetime(1899, 12, 30)).total_seconds() / 86_400
        return f"{days:.5f}".replace(".", ",") if spelling == "days" else moment.strftime(spelling)

    lines = [f"{spelled(datetime.fromisoformat(MOMENTS[int(row)]))};{row}" for row in rows]
    assert [text for _, text in said("\n".join(["date;text", *lines]), "a.csv")] == list("01234")


@pytest.mark.parametrize(
    "times",
    [("23:59", "00:01"), ("2024. 3. 14. 오전 11:50", "2024. 3. 14. 오후 1:05"), ("20240314", "")],
)
def test_times_that_cannot_be_read_leave_the_files_order(said, times):
    assert said("time,text\n{},a\n{},b".format(*times), "a.csv") == [(None, "a"), (None, "b")]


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
        ("a.txt", "Sam: marker".encode("utf-16-le"), "as UTF-8"),
        ("a.html", "<!DOCTYPE html>marker", "as JSON"),
        ("a.rtf", "{\\rtf1 Sam: marker}", "as plain text"),
        ("a.csv", '"sender,text"\n"Sam,marker"', "line 1 is all in one cell"),
        ("a.json", '[\n{"text": "marker"}\n{}]', "',' delimiter: line 3 column 1"),
        ("a.csv", "Sam,marker", "no column is named text"),
        ("a.csv", "text,Text\na,marker", "two columns"),
        ("a.csv", "sender,text\nSam,marker, you", "line 2 does not fit"),
        ("a.csv", "sender,text\nSam,hello\nmarker", "line 3 does not fit"),
        ("a.csv", 'sender,text\nSam,"marker\nKit,hi', 'line 2 has a stray "'),
        ("a.csv", "chat,text\na,hi\n,marker", "line 3 names no conversation"),
        ("a.csv", "date,text\n02/01/24,marker\n01/02/24,hi", "the day or the month first"),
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
        *("participants", "sender_name", "timestamp_ms", "content", "poll", "name"),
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
