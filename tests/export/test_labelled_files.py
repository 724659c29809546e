import json

import pytest

from heedful import InputError, Message
from heedful_export.data.files import read_labelled
from heedful_export.data.rows import Chat, Row


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        if isinstance(content, list):
            content, name = "\n".join(map(json.dumps, content)), "data.jsonl"
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_labelled(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ("1", "0"),
        ("1,0", "0.00"),
        ("100%", "0 %"),
        ("1,00E+00", "0E+00"),
        ("TRUE", "False"),
        (" Yes.", "n"),
        ("toxic", "non-toxic"),
        ("Bullying", "not_bullying"),
        ("insult", "none"),
    ],
)
def test_labels_are_read_as_people_write_them(read, yes, no):
    found = read(f"Our data\n\nText;LABEL\na;{yes}\n\nb;{no}\nc;n/a\n")
    assert found.rows == [Row("a", {"abuse": 1.0}), Row("b", {"abuse": 0.0})]
    assert found.chats == []


def test_columns_named_after_signals_label_them_and_blank_is_unknown(read):
    found = read("text,label,Self-harm urging,user\na,1,0.25,u1\nb,0,,\n")
    assert found.rows == [
        Row("a", {"abuse": 1.0, "self_harm_urging": 0.25}, "u1"),
        Row("b", {"abuse": 0.0}),
    ]


CHATS = [
    Chat("a", [Message("one", "Sam", 1), Message("two", "me", 2, True)], {"bullying": True}),
    Chat("b", [Message("three", "Kit", 1)], {"bullying": False}),
]
TABLE = "conversation,sender,text,{}\na,Sam,one,{}\nb,Kit,three,{}\na,me,two,{}\n"


def test_a_conversations_label_may_stand_on_any_of_its_rows(read):
    assert read(TABLE.format("bullying", "yes", "no", "")).chats == CHATS
    assert read(TABLE.format("label,kind", "1,Bullying", "0,bullying", "1,")).chats == CHATS
    found = read(TABLE.format("label", 1, 0, 1), kind="bullying")
    assert (found.rows, found.chats) == ([], CHATS)


def test_beside_a_column_for_the_conversation_label_is_the_messages(read):
    found = read(TABLE.format("bullying,label", "1,1", "0,0", "1,0"), kind="bullying")
    assert found.chats == CHATS
    assert {row.text: row.labels["abuse"] for row in found.rows} == {"one": 1, "two": 0, "three": 0}


def test_a_json_conversation_and_its_messages_may_both_be_labelled(read):
    first = [{"sender": "Sam", "text": "one", "label": 1}, {"sender": "me", "text": "two"}]
    found = read(
        [
            {"id": "a", "user": "u1", "kind": "bullying", "label": True, "messages": first},
            {"id": "b", "bullying": 0, "messages": [{"sender": "Kit", "text": "three"}]},
        ]
    )
    assert (found.rows, found.chats) == ([Row("one", {"abuse": 1.0}, "u1")], CHATS)


@pytest.mark.parametrize(
    ("content", "kind", "cause"),
    [
        ("text,label\na,2", None, "line 2: label is '2'"),
        ("text,label\na,-1", None, "label is '-1'"),
        ("text,label\na,negative", None, "label is 'negative'"),
        ("text,label\na,x\nb,", None, "write 0 for no"),
        ("text,score\na,1", None, "nothing in it has a label"),
        ("text,label\na,1", "spam", "bullying or grooming"),
        (TABLE.format("label", 1, 0, 1), None, "--kind"),
        ([{"label": 1, "messages": ["a"]}], None, "--kind"),
        (TABLE.format("label", 1, 0, 0), "bullying", "line 4: label changes"),
        (TABLE.format("label", "bullying", 0, ""), "grooming", "label is 'bullying'"),
    ],
)
def test_an_ambiguous_label_is_refused_with_its_cause(read, content, kind, cause):
    with pytest.raises(InputError, match=cause):
        read(content, kind=kind)


def pan12(**conversations):
    line = "<message line='1'><author>{}</author><time>03:20</time><text>{}</text></message>"
    inner = "".join(
        f"<conversation id='{id}'>{''.join(line.format(*said) for said in lines)}</conversation>"
        for id, lines in conversations.items()
    )
    return f"<conversations>{inner}</conversations>"


CORPUS = pan12(c1=[("p", "tea &amp; cake"), ("a", ""), ("a", "yes")], c2=[("b", "hi"), ("c", "yo")])


@pytest.mark.parametrize("name", ["corpus-predators-2012.txt", "groundtruth-problem1.txt"])
def test_pan12_is_labelled_by_the_list_beside_it(read, tmp_path, name):
    (tmp_path / name).write_text("other\r\np\r\n")
    (tmp_path / "readme.txt").write_text("b")
    positive, negative = read(CORPUS, "corpus.xml").chats
    messages = [Message("tea & cake", "p", 1), Message("yes", "a", 2, mine=True)]
    assert positive == Chat("c1", messages, {"grooming": True})
    assert negative.labels == {"grooming": False}
    assert sum(message.mine for message in negative.messages) == 1  # or `mine` tells the label


def test_pan12_without_its_own_list_is_refused(read, tmp_path):
    with pytest.raises(InputError, match="0 lists"):
        read(CORPUS, "corpus.xml")
    (ids := tmp_path / "ids").write_text("someone-else")
    with pytest.raises(InputError, match="no author is a listed predator"):
        read(CORPUS, "corpus.xml", predators=ids)


@pytest.mark.parametrize(
    ("content", "cause"),
    [('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"), (CORPUS[:-5], "not valid")],
)
def test_unsafe_or_broken_xml_is_refused(read, tmp_path, content, cause):
    (tmp_path / "predators.txt").write_text("p")
    with pytest.raises(InputError, match=cause):
        read(content, "corpus.xml")


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8", "utf-8-sig"])
def test_a_panc_segment_is_cut_into_messages_that_keep_every_word(read, encoding):
    words = " ".join("abcdefghijkl")
    text = f"label,chatName,segment\npredator,x-1,café? {words}\nnon-predator,y-1,hi\n"
    first, second = read(text.encode(encoding)).chats
    assert [m.text for m in first.messages] == ["café?", "a b c d e f g h i j", "k l"]
    assert (first.name, first.labels) == ("x-1", {"grooming": True})
    assert second == Chat("y-1", [Message("hi", None, 1)], {"grooming": False}, family="y")


def test_a_datapack_gives_whole_chats_and_where_their_segments_part(read):
    def node(author, body):
        return {"type": "message", "author": author, "body": body, "isFromPredator": author == "p"}

    gap = {"type": "separator"}
    content = [gap, node("p", "hi"), None, node("a", ""), gap, node("a", "yo"), gap]
    pack = {"datapackID": "x", "chats": {"c": {"className": "predator", "content": content}}}
    messages = [Message("hi", "p", 1), Message("yo", "a", 2, mine=True)]
    (chat,) = read(json.dumps(pack), "pack.json").chats
    assert (chat.messages, chat.labels, chat.breaks) == (messages, {"grooming": True}, (1,))
