import io
import zipfile

import pytest

from heedful import InputError, LimitError
from heedful.chats import read_chats

STAMPS = [
    "14/03/2024, 21:05 - ",
    "3/14/24, 9:05\u202fPM - ",
    "14/3/2024, 9:05\xa0p.\xa0m. - ",
    "14/3/24 9:05 de la noche - ",
    "14.03.24 um 21:05 - ",
    "14.3.2024 klo 21.05 - ",
    "14.03.24 г., 21:05 ч. - ",
    "2024-03-14 21 h 05 - ",
    "2024. 03. 14. 21:05 - ",
    "2024. 3. 14. 오후 9:05 - ",
    "2024/3/14 晚上9:05 - ",
    "21:05, 14/03/2024 - ",
    "\u200f١٤\u200f/٣\u200f/٢٠٢٤، ٩:٠٥ م - ",
    "14 Mar 2024, 21:05 – ",
    "Thursday, March 14, 2024 at 9:05 PM - ",
    "[14/03/2024, 21:05:33] ",
    "[3/14/24, 9:05:33\u202fPM] ",
    "[14.3.2024 klo 21.05.33] ",
    "[2024/3/14 下午9:05:33] ",
    "[2024-03-14T21:05:33+02:00] ",
    "2024-03-14 21:05 ",
    "3/14/24, 9:05:33 PM: ",
]
ANDROID, IOS = "14/03/2024, 21:05 - ", "[14/03/2024, 21:05:33] "


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


@pytest.mark.parametrize("stamp", STAMPS)
def test_any_spelling_of_the_date_gives_the_same_chat(said, stamp):
    lines = ["You were added", "Sam Lee: at 10:30 - ok: yes", "+44 20-1: one\n\ntwo: 2", "🦊:."]
    assert said("".join(f"{stamp}{line}\r\n" for line in lines)) == [
        ("Sam Lee", "at 10:30 - ok: yes"),
        ("+44 20-1", "one\n\ntwo: 2"),
        ("🦊", "."),
    ]


@pytest.mark.parametrize(
    "line",
    ["10:30 - football", "back on 15/03/2024 at 10:30 - bring it", "[14/03, 10:30] Kit: pasted"],
)
@pytest.mark.parametrize("stamp", [ANDROID, IOS])
def test_a_time_inside_a_message_does_not_start_another(said, stamp, line):
    assert said(f"{stamp}Sam: plan\n{line}\n") == [("Sam", f"plan\n{line}")]


def test_what_android_wrote_itself_is_left_out(said):
    lines = [
        'Sam changed the subject from "Trip" to "Trip: day 1"',
        "Sam: <Media omitted>",
        "Sam: <View once voice message omitted>",
        "Sam: null",
        "Sam: IMG-1.jpg (file attached)\nlook at this",
        "Sam: This message was deleted",
        'Sam "Fox" Lee: hello "you" <This message was edited>',
    ]
    assert said("".join(f"{ANDROID}{line}\n" for line in lines)) == [
        ("Sam", "look at this"),
        ('Sam "Fox" Lee', 'hello "you"'),
    ]


def test_what_ios_wrote_itself_is_left_out(said):
    text = (
        f"{IOS}Club: \u200eMessages and calls are end-to-end encrypted. Learn more.\n"
        f"{IOS}Club: \u200eSam added Kit\n"
        f"\u200e{IOS}Sam: \u200eimage omitted\n"
        f"\u200e{IOS}Sam: \u200e<attached: 01-PHOTO.jpg>\n"
        f"\u200e{IOS}Sam: my cat \u200eimage omitted\n"
        f"{IOS}\u202a+44 20\u202c: hello\n"
    )
    assert said(text) == [("Sam", "my cat"), ("+44 20", "hello")]


def test_imitating_a_notice_hides_no_message(said):
    assert said(f"{IOS}Sam: \u200enobody likes you\n") == [("Sam", "nobody likes you")]
    forged = f"{ANDROID}Sam: hi\n{ANDROID}Kit left\nnobody likes you\n"
    assert said(forged) == [("Sam", "hi"), (None, "nobody likes you")]


def test_no_line_of_another_apps_log_is_dropped_as_a_notice(said):
    assert said("21:05 Sam: hi\n21:06 suits me\n") == [("Sam", "hi"), (None, "suits me")]
    assert said(f"{IOS}Sam> hi\n" * 6 + f"{IOS}Kit: hi")[:6] == [(None, "Sam> hi")] * 6


def test_an_irc_log_names_the_writer_and_not_whom_they_address(said):
    assert said("[21:05] <@sam> hi\n[21:06] <kit> sam: no") == [("sam", "hi"), ("kit", "sam: no")]


def test_the_space_that_french_puts_before_a_colon_is_not_part_of_the_name(said):
    assert said(f"{IOS}Sam\xa0: hi") == [("Sam", "hi")]


def test_a_contact_who_calls_themself_me_is_not_the_user(saved):
    assert not read_chats(saved(f"{ANDROID}Me: hello"))["chat"][0].mine


def test_a_title_may_stand_above_the_chat(said):
    assert said(f"Chat with Sam\nSaved: Monday\n\n{ANDROID}Sam: a\n{ANDROID}Kit: b") == [
        ("Sam", "a"),
        ("Kit", "b"),
    ]


@pytest.mark.parametrize("name", ["_chat.txt", "WhatsApp Chat with Sam.txt"])
def test_the_chat_is_found_among_a_zips_attachments(said, name):
    files = {"notes.txt": "Kit: no", name: f"{IOS}Sam: hi", "__MACOSX/_chat.txt": "", "a.jpg": ""}
    assert said(zipped(files), "export.zip") == [("Sam", "hi")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"a.txt": "a: b", "b.txt": "a: b"}), "holds 2"),
        (zipped({"xl/workbook.xml": ""}), "save it as CSV"),
        (zipped({"_chat.txt": "a: b"})[:40], "damaged"),
        (zipped({"_chat.txt": "a: b"}, zipfile.ZIP_BZIP2), "unzip it"),
    ],
    ids=["two chats", "spreadsheet", "cut short", "unbounded compression"],
)
def test_an_unusable_zip_is_refused_with_its_cause(said, content, cause):
    with pytest.raises(InputError, match=cause):
        said(content, "export.zip")


def test_a_zip_bomb_is_refused(said):
    with pytest.raises(LimitError, match="64 MiB"):
        said(zipped({"_chat.txt": bytes(65 << 20)}), "export.zip")
