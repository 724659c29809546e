from heedful import Message
from heedful.chats import read_chats


def message(name, user, text, **more):
    return {"type": "message", "from": name, "from_id": f"user{user}", "text": text, **more}


def test_formatted_text_is_joined_and_notices_are_left_out(said):
    messages = [
        {"type": "service", "actor": "Sam", "actor_id": "user1", "text": ""},
        message("Sam", 1, ["you lo", {"type": "bold", "text": "ser"}, "!"]),
        message("Sam", 1, "", photo="a.jpg"),
        message("Sam", 1, "", sticker_emoji="😄"),
        message(None, 2, "hello"),
    ]
    assert said({"name": "Club", "messages": messages}, "result.json") == [
        ("Sam", "you loser!"),
        ("Sam", "😄"),
        ("Deleted account", "hello"),
    ]


def test_a_private_chat_shows_who_the_user_is(saved):
    messages = [message("Sam", 1, "a"), message("Kit", 2, "b")]
    export = {"name": "Sam", "type": "personal_chat", "id": 1, "messages": messages}
    assert read_chats(saved(export, "result.json")) == {
        "Sam": [Message("a", "Sam", 1), Message("b", "Kit", 2, mine=True)]
    }


def test_an_account_keeps_every_chat_apart_even_those_left_or_named_alike(saved):
    def chat(text):
        return {"name": "Club", "messages": [message("Sam", 1, text), message("Kit", 2, "ok")]}

    export = {
        "personal_information": {"user_id": 2},
        "chats": {"list": [chat("a"), {"name": "Empty", "messages": []}, chat("b")]},
        "left_chats": {"list": [chat("c")]},
    }
    chats = read_chats(saved(export, "result.json"))
    assert {name: chat[0].text for name, chat in chats.items()} == {
        "Club": "a",
        "Club (2)": "b",
        "Club (3)": "c",
    }
    assert all([m.mine for m in chat] == [False, True] for chat in chats.values())


def test_taking_the_users_name_does_not_make_messages_theirs(saved):
    export = {
        "personal_information": {"user_id": 2},
        "chats": {"list": [{"messages": [message("Kit", 1, "a"), message("Kit", 2, "b")]}]},
    }
    for me in (None, "Kit"):
        (chat,) = read_chats(saved(export, "result.json"), me).values()
        assert [m.mine for m in chat] == [False, True]
        assert chat[0].sender != chat[1].sender


def test_saved_messages_show_who_the_user_is_when_their_details_are_left_out(saved):
    notes = {"type": "saved_messages", "id": 2, "messages": [message("Kit", 2, "buy milk")]}
    club = {"name": "Club", "messages": [message("Sam", 1, "a"), message("Kit", 2, "b")]}
    chats = read_chats(saved({"chats": {"list": [notes, club]}}, "result.json"))
    assert [m.mine for m in chats["Club"]] == [False, True]


def test_a_polls_question_is_a_message(said):
    poll = message("Sam", 1, "", poll={"question": "who is the worst?", "answers": []})
    assert said({"messages": [poll]}, "result.json") == [("Sam", "who is the worst?")]
