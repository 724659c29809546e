"""The real window under Xvfb, driven by clicks and typing."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from sqlalchemy import create_engine, select

import heedful_demo
from heedful import CATALOGUE, Detector
from heedful.chats import read_chats
from heedful_server.database.tables import updates

EXAMPLES = Path(heedful_demo.__file__).with_name("examples")
(BULLYING,) = read_chats(EXAMPLES / "bullying.txt").values()
INSULT = "you are a stupid ugly loser"


def start_chat(window):
    window.tap("New chat")
    window.tap("Their name")
    window.type("Sam")


@pytest.fixture
def server(documented, tmp_path):
    """The manual's server, on a free port: its address, a token and its key."""
    (block,) = (block for block in documented("docs/demo.md", "sh") if "heedful-server" in block)
    typed = (shlex.split(line, comments=True) for line in block.splitlines()[1:])
    run, token = ([Path(sys.executable).with_name(name), *rest] for name, *rest in typed)
    options = {"cwd": tmp_path, "text": True}
    with subprocess.Popen([*run, "--port", "0"], stdout=subprocess.PIPE, **options) as process:
        try:
            printed = (line.split() for line in process.stdout)
            url, key = (next(w[1] for w in printed if w[:1] == [name]) for name in ("url", "key"))
            yield url, subprocess.check_output(token, **options).strip(), key
        finally:
            process.kill()


def payloads(folder):
    with create_engine(f"sqlite:///{folder}/demo-server/server.db").connect() as database:
        return list(database.scalars(select(updates.c.payload)))


def test_a_warning_appears_at_the_message_that_raises_it_and_survives_a_kill(launch):
    texts = [message.text for message in BULLYING if not message.mine]
    expected = Detector.load().conversation("sam")
    raising = next(n for n, text in enumerate(texts) if expected.received(text, "Sam").warnings)
    window = launch()
    start_chat(window)
    window.tap("<swap>")
    for text in texts[:raising]:
        window.type(text)
        assert not window.shows("warning")
    window.type(texts[raising])
    assert window.shows("There is a warning")
    window.find(CATALOGUE["dismiss"], scroll=1)
    assert all(min(size) >= 48 for size in window.look()["targets"])
    window.kill()

    window = launch()
    window.tap("Warning")
    window.tap("There is a warning")
    assert window.shows(CATALOGUE["bullying"]) and window.shows(CATALOGUE["not_your_fault"])
    window.find(texts[0], scroll=-1)


def test_a_hurtful_message_is_hidden_until_tapped_and_feedback_changes_its_score(launch):
    def abuse():
        row = window.find("abuse")["y"]
        (value,) = [t["text"] for t in window.look()["texts"] if t["y"] == row and "%" in t["text"]]
        return float(value.rstrip("%"))

    window = launch()
    start_chat(window)
    window.tap("<swap>")
    window.type(INSULT)
    assert not window.shows(INSULT)
    window.back()
    window.back()  # the first only put the keyboard away
    assert window.shows("Hidden message") and not window.shows(INSULT)
    window.tap("Sam")
    window.tap("Tap to see it")
    window.tap(INSULT)
    before = abuse()
    window.tap("It was fine")
    assert abuse() < before

    window.back()
    window.tap("<panel>")
    assert window.shows("Median per message") and window.shows("of 10")


def test_markup_and_emoji_are_shown_as_typed_above_the_keyboard(launch):
    window = launch(KCFG_KIVY_KEYBOARD_MODE="systemanddock")
    start_chat(window)
    markup = "[b]hi[/b] [size=900]x[/size] &bl; [font=none]"
    window.type(markup, enter=False)
    window.tap("<emoji>")
    window.tap("🎉")
    window.tap("<send>")
    message = window.find(markup + "🎉")
    assert not message["markup"]
    assert (
        message["bottom"] < window.find("Message")["bottom"] <= window.look()["keyboard_top"] < 640
    )
    one_line = window.find("Message")
    window.type("a draft that wraps " * 3, enter=False)
    assert window.find("Message")["y"] < one_line["y"]


def test_each_action_of_a_warning_works(launch):
    window = launch("--replay", EXAMPLES / "bullying.txt", size="412x915")
    window.tap("There is a warning")
    window.tap("See the")
    assert window.shows("Why this warning") and window.shows("This may hurt")
    window.back()
    window.tap(CATALOGUE["tell_someone"])
    window.tap("Copy")
    assert "Can I show you?" in window.clipboard()
    window.back()

    window.tap(CATALOGUE["helpline"])
    window.tap("Childline")
    assert window.clipboard() == "0800 1111"
    window.back()

    window.tap(CATALOGUE["report"])
    previewed = window.find("Report about the chat: Jordan")["text"]
    window.tap("Copy")
    assert window.clipboard() == previewed
    assert "loser" in previewed and BULLYING[0].text not in previewed
    window.back()

    window.tap(CATALOGUE["block"])
    window.tap("Block Jordan")
    window.back()
    window.tap(CATALOGUE["keep_evidence"])
    window.tap("Kept. You can find them")  # a tap puts a notice away
    window.tap(CATALOGUE["dismiss"])
    assert not window.shows("warning")
    window.tap("<swap>")
    window.type("are you there")
    assert window.shows("Jordan is blocked") and not window.shows("are you there")

    for label in ("<more>", "Delete this chat", "Delete", "<settings>", "Kept messages", "Jordan"):
        window.tap(label)
    window.tap("<share>")
    assert window.shows(BULLYING[-1].text)


def test_an_update_reaches_a_real_server_only_after_opting_in(launch, server, tmp_path):
    window = launch(size="412x915")
    window.tap("<lock>")
    assert window.shows("Off") and window.shows("ε 0 of 4")
    assert not window.shows("Contribute now")
    window.tap("Server")
    window.tap("Save")
    assert window.shows("Whoever runs")  # empty settings are refused, and the app goes on
    hints = "https://…", "From heedful-server token", "From heedful-server key"
    for field, value in zip(hints, server, strict=True):
        window.tap(field)
        window.type(value, enter=False)
    window.tap("Save")
    window.tap("What would be sent")
    assert window.shows("from 0 to 15")
    window.back()
    assert payloads(tmp_path) == []

    window.tap("Help improve warnings")
    window.tap("Contribute now")
    window.find("ε 4 of 4")
    (payload,) = payloads(tmp_path)
    window.tap("What was sent")
    assert window.texts()[window.texts().index("payload") + 1] == str(payload[0])


def test_an_export_opens_and_delete_my_data_leaves_no_trace_of_it(launch, tmp_path):
    export = tmp_path / "chat.txt"
    export.write_text("".join(f"{'Ann' if n % 2 else 'Bo'}: zebra {n}\n" for n in range(300)))
    window = launch(size="412x915")
    for label in ("New chat", "Open a chat export", "Or type a path"):
        window.tap(label)
    window.type(str(tmp_path / "missing.txt"))
    assert window.shows("missing.txt") and not window.shows("Errno")
    window.tap("Or type a path")
    window.xdotool("key", "ctrl+a")
    window.type(str(export))
    window.tap("Ann")
    mine, theirs = window.find("zebra 299"), window.find("zebra 298")
    assert mine["x"] > theirs["x"]
    window.xdotool("mousemove", 200, 200, "mousedown", 1, "mousemove", 200, 500, "sleep", 0.3)
    window.xdotool("mousemove", 200, 700, "sleep", 0.3, "mouseup", 1)
    assert window.shows("Message") and not window.shows("zebra 299")  # it scrolled, and opened none

    def holding_text():
        return [
            p for p in (tmp_path / "data").rglob("*") if p.is_file() and b"zebra" in p.read_bytes()
        ]

    assert holding_text() == [tmp_path / "data" / "chats.sqlite"]
    for label in ("<back>", "<lock>", "Delete my data", "Delete"):
        window.tap(label)
    assert window.shows("Try an example") and holding_text() == []


def test_the_manuals_app_replaces_wording_and_helplines(documented, launch, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(documented("docs/demo.md")[0], encoding="utf-8")
    window = launch(script=tmp_path / "own.py")
    for label in ("<settings>", "Dark theme", "Large text", "<back>", "Bullying"):
        window.tap(label)
    window.tap("There is a warning")
    assert window.shows("Some of these messages look unkind.")
    assert all(min(size) >= 48 for size in window.look()["targets"])
    window.tap("<more>")
    window.tap(CATALOGUE["helpline"])
    assert window.shows("Childline") and not window.shows("Childhelp")


def test_a_file_picked_twice_opens_once_off_the_ui_thread_and_leaves_no_copy(launch, tmp_path):
    (tmp_path / "export").write_text("Ann: hello\nBo: hi\n")
    left_by_a_crash = tmp_path / "cache" / "picked" / "old.txt"
    left_by_a_crash.parent.mkdir(parents=True)
    left_by_a_crash.touch()
    window = launch(script=Path(__file__).with_name("picking.py"), FOLDER=str(tmp_path))
    window.tap("New chat")
    window.tap("Open a chat export", scroll=1)
    assert window.shows("Which one is you?") and window.shows("Ann")
    window.back()
    assert window.shows("New chat")
    assert not list(left_by_a_crash.parent.iterdir())


def test_a_replayed_export_asks_who_the_user_is(launch, tmp_path):
    (tmp_path / "chat.txt").write_text(f"Ann: {INSULT}\nBo: hi\n")
    window = launch("--replay", tmp_path / "chat.txt")
    window.tap("Ann")
    assert window.shows(INSULT)  # their own words are never hidden


def test_a_double_tap_acts_once(launch):
    window = launch(KCFG_POSTPROC_DOUBLE_TAP_TIME="600000")
    window.tap("<settings>")
    window.tap("Dark theme")
    window.tap("Dark theme")
    assert window.texts().count("On") == 1
