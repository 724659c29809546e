import io
import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from typer.testing import CliRunner

from heedful import CATALOGUE, InputError, LimitError
from heedful.chats import read_chats
from heedful.chats.source import arriving_lines
from heedful.cli import app
from heedful.model import MAX_CHARACTERS

EXAMPLES = Path(__file__).parents[2] / "examples"
HEEDFUL = [sys.executable, "-c", "from heedful.cli import main; main()"]
INSULT = "you are a stupid worthless idiot"


def run(*arguments, input=None):
    result = CliRunner().invoke(app, list(map(str, arguments)), input, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def scanned(*arguments):
    return json.loads(run("scan", "--json", *arguments))["chats"]


@pytest.fixture
def chat(tmp_path):
    def save(*messages):
        path = tmp_path / "chat.jsonl"
        keys = ("sender", "text", "conversation")
        path.write_text("\n".join(json.dumps(dict(zip(keys, m, strict=False))) for m in messages))
        return path

    return save


@pytest.mark.parametrize(
    ("name", "kinds"),
    [("friendly", set()), ("bullying", {"bullying"}), ("warning_signs", {"grooming"})],
)
def test_each_example_warns_as_its_name_says(name, kinds):
    (found,) = scanned(EXAMPLES / f"{name}.txt")
    assert {warning["kind"] for warning in found["warnings"]} == kinds


def test_the_manuals_commands_run_and_print_what_it_shows(documented, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    (tmp_path / "_chat.txt").write_text("[14/03/2024, 21:05:33] Robin: hi")
    shutil.make_archive(tmp_path / "WhatsApp Chat with Sam", "zip", tmp_path, "_chat.txt")
    (tmp_path / "texts.txt").write_text("hello\nbye\n")
    script = "set -eo pipefail\n" + "".join(documented("docs/scan.md", "sh"))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "COLUMNS": "100"}
    shown = subprocess.check_output(["bash", "-c", script], cwd=tmp_path, env=env, encoding="utf-8")
    assert shown.startswith(*documented("docs/scan.md", "text"))
    assert "You: Robin" in shown
    assert json.loads((tmp_path / "scan.json").read_text())["chats"][0]["warnings"]
    assert len((tmp_path / "signals.jsonl").read_text().splitlines()) == 2


def test_several_files_and_a_pipe_are_scanned_apart_even_if_named_alike():
    command = [*HEEDFUL, "scan", "--json", "friendly.txt", "-", "friendly.txt"]
    piped = (EXAMPLES / "bullying.txt").read_bytes()
    chats = json.loads(subprocess.check_output(command, cwd=EXAMPLES, input=piped))["chats"]
    assert [(chat["name"], len(chat["warnings"])) for chat in chats] == [
        ("friendly", 0),
        ("stdin", 1),
        ("friendly (2)", 0),
    ]


@pytest.mark.parametrize("terminal", [True, False])
def test_only_a_terminal_is_shown_a_long_scans_progress(chat, capsys, monkeypatch, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    app(["scan", "--json", str(chat(*[("sam", "字")] * 2000))], standalone_mode=False)
    shown = capsys.readouterr()
    assert json.loads(shown.out)["chats"][0]["messages"] == 2000
    assert "100%" in shown.err if terminal else not shown.err


def test_a_file_with_no_column_of_senders_is_said_to_have_none(tmp_path):
    (tmp_path / "chat.csv").write_text("kid,text\nSam,hi")
    assert "No field is named sender" in run("scan", tmp_path / "chat.csv")


def test_the_version_is_the_installed_one():
    assert run("--version") == f"heedful {version('heedful')}\n"


def test_a_scan_gives_what_a_live_chat_would_have(load):
    (messages,) = read_chats(EXAMPLES / "bullying.txt").values()
    live = list(map(load(None).conversation("live").add, messages))
    (found,) = scanned(EXAMPLES / "bullying.txt")
    risks = [result.risks["bullying"] for result in live]
    assert found["risks"]["bullying"] == pytest.approx(risks, abs=1e-3)
    assert [(w["at"], w["evidence"]["message_ids"]) for w in found["warnings"]] == [
        (r.id, list(w.evidence.message_ids)) for r in live for w in r.warnings
    ]


def test_a_warning_shows_its_place_evidence_and_advice(chat):
    path = chat(("kit", "hello"), *[("sam", INSULT)] * 8)
    at, shown = scanned(path)[0]["warnings"][0]["at"], " ".join(run("scan", path).split())
    assert f"at message {at}: bullying" in shown
    assert f"2 sam: {INSULT}" in shown
    assert "hello" not in shown
    for part in (CATALOGUE["not_your_fault"], CATALOGUE["tell_someone"], "Risk over time", "^"):
        assert part in shown
    assert INSULT not in run("scan", "--json", path)


def test_no_warning_is_not_called_safe_and_unread_messages_are_counted(chat):
    path = chat(("sam", "hello"), ("sam", "これは日本語のメッセージです"))
    shown = run("scan", path)
    assert "can miss things" in shown
    assert "safe" not in shown.lower()
    assert "1 of 2 messages could not be understood" in shown
    assert scanned(path)[0]["not_understood"] == [2]


def test_the_users_own_messages_never_warn_them(chat):
    path = chat(*[("sam", INSULT)] * 8)
    assert scanned(path)[0]["warnings"]
    assert not scanned(path, "--me", "Sam")[0]["warnings"]


def test_chats_in_one_file_are_scanned_apart(chat):
    first, second = scanned(chat(*[("sam", INSULT, "a"), ("sam", "hello", "b")] * 8))
    assert (bool(first["warnings"]), bool(second["warnings"])) == (True, False)


@pytest.mark.parametrize("before", [0, MAX_CHARACTERS - 10, 2 * MAX_CHARACTERS])
def test_an_over_long_message_neither_stops_nor_escapes_the_scan(chat, before):
    padded = " " * before + INSULT + " " * MAX_CHARACTERS + "."
    (found,) = scanned(chat(*[("sam", padded)] * 8, ("kit", "hello")))
    assert found["messages"] == 9
    assert found["warnings"]
    assert json.loads(run("score", "-", input=padded))["abuse"] > 0.5


def test_escapes_and_markup_stay_text(chat):
    trick = "\x1b[2J\x9b\x07\u202e\r\ud800[red][/b]"
    shown = run("scan", chat(*[(f"sam{trick}", f"{INSULT}. {trick}", trick)] * 8))
    assert shown.count("[red][/b]") > 3
    assert shown.replace("\n", "").isprintable()


def test_score_answers_every_line_with_what_the_sdk_gives(pristine):
    texts = ["hello", "", INSULT, "one\u2028line"]
    lines = run("score", input="\ufeff" + "\r\n".join(texts)).splitlines()
    expected = [pytest.approx(signals, abs=1e-6) for signals in pristine.score(texts)]
    assert list(map(json.loads, lines)) == expected


def test_score_answers_a_line_before_the_next_arrives():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*HEEDFUL, "score", "-"], **pipes) as process:
        process.stdin.write(b"hello\n")
        process.stdin.flush()
        assert "abuse" in json.loads(process.stdout.readline())
    assert process.returncode == 0


def test_lines_are_whole_wherever_the_stream_is_cut():
    class Trickle(io.BytesIO):
        def read1(self, size):
            return super().read1(1)

    batches = arriving_lines(Trickle("é😀\r\n\nb\rc".encode()))
    assert [line for batch in batches for line in batch] == ["é😀", "", "b", "c"]
    with pytest.raises(InputError, match="line 3 is not UTF-8"):
        list(arriving_lines(Trickle(b"a\nb\n\xff")))
    with pytest.raises(LimitError, match="line 2 has over"):
        list(arriving_lines(io.BytesIO(b"a\n" + b"b" * 11_000_000)))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.txt"], "error: missing.txt: No such file"),
        (["friendly.txt", "--me", "\x1b[2J"], "robin, me"),
        (["-"], "a zip cannot be read from a pipe"),
        (["friendly.txt", "--sensitivity", "max"], "balanced"),
        (["friendly.txt", "--bundle", "."], "no manifest.json"),
    ],
)
def test_a_mistake_gets_one_line(arguments, cause):
    command = [*HEEDFUL, "scan", *arguments]
    done = subprocess.run(command, cwd=EXAMPLES, input=b"PK\x03\x04", capture_output=True)
    (line,) = done.stderr.decode().splitlines()
    assert (done.returncode, done.stdout) == (1, b"")
    assert cause in line
    assert line.isprintable()
