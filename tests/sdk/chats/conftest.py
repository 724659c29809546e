import json

import pytest

from heedful.chats import read_chats


@pytest.fixture
def saved(tmp_path):
    """Writes text, bytes or JSON to a file."""

    def save(content, name="chat.txt"):
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def said(saved):
    """The senders and texts of a file's only chat."""

    def read(content, name="chat.txt"):
        (messages,) = read_chats(saved(content, name)).values()
        return [(message.sender, message.text) for message in messages]

    return read
