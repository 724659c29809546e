import pytest

from heedful import Message
from heedful.chats import read_chats

AS_META_WRITES = ("ZoÃ«", "you\u00e2\u0080\u0099re a \u00f0\u009f\u00a4\u00a0")
AS_TYPED = ("Zoë", "you’re a 🤠")


@pytest.mark.parametrize(("name", "text"), [AS_META_WRITES, AS_TYPED])
def test_an_export_reads_as_it_was_typed_oldest_first_and_without_its_pictures(saved, name, text):
    messages = [
        {"sender_name": name, "timestamp_ms": 1710450302000, "content": text},
        {"sender_name": name, "timestamp_ms": 1710450301000, "photos": [{"uri": "a.jpg"}]},
        {"sender_name": "Me", "timestamp_ms": 1710450300000, "content": "hi"},
    ]
    export = {"participants": [{"name": name}], "messages": messages, "title": name}
    assert read_chats(saved(export, "message_1.json")) == {
        "Zoë": [Message("hi", "Me", 1), Message("you’re a 🤠", "Zoë", 2)]
    }
