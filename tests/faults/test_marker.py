"""A marker goes into messages, every feature is used, and only the user ever sees it."""

import base64
import copy
import csv
import io
import json
import logging
import socket
import tempfile
import traceback

import httpx
import numpy as np
import pytest
from typer.testing import CliRunner

from heedful import Detector, DpSgd, HeedfulError, Message, WholeDevice
from heedful.chats import read_chats
from heedful.chats.examples import read_examples
from heedful.cli import app
from heedful_server.local import local_server

MARKER = "zebra quokka marzipan"


def forms(detector):
    """The marker as text in each usual encoding, and as tokens."""
    word, tokens = b"quokka", detector.model.tokeniser.read(MARKER).tokens
    yield from (word, word.hex().encode(), word.decode().encode("utf-16-le"))
    yield from (base64.b64encode(MARKER.encode()[at:])[:12] for at in range(3))
    yield from (np.array(tokens, kind).tobytes() for kind in ("<u2", "<i4", "<i8"))
    yield from (gap.join(map(str, tokens)).encode() for gap in (",", ", "))


@pytest.fixture
def traffic(monkeypatch):
    """All that the phones and the server, both in this process, send to each other."""
    seen, receive = [], socket.socket.recv_into
    for name in ("send", "sendall"):
        send = getattr(socket.socket, name)
        monkeypatch.setattr(
            socket.socket, name, lambda s, b, *a, send=send: seen.append(bytes(b)) or send(s, b, *a)
        )

    def recv_into(self, buffer, *more):
        count = receive(self, buffer, *more)
        seen.append(bytes(buffer[:count]))
        return count

    monkeypatch.setattr(socket.socket, "recv_into", recv_into)
    return seen


def use(detector, text):
    """Everything that takes a message. Yields what an app might log."""
    chat = detector.conversation("sam")
    yield chat.sent(text)
    yield (result := chat.received(text, "sam", "m1"))
    yield chat.received(f"{text}!", "sam", "m1")
    yield chat.replay([Message(text, "kim", "m2"), Message(text, mine=True)])
    yield detector.score([text]), chat.votes("bullying"), chat.warnings
    chat.message_feedback(text, hurt=True, signals=["threat"])
    chat.warning_feedback(result.warnings[0], right=True)
    assert MARKER in chat.report([Message(text, id="m1")], kind="grooming").text()
    chat.dismiss(result.warnings[0])
    detector.flush()
    yield detector.conversations(), detector.privacy(), detector.preview()


def mistakes(detector, text, files):
    chat = detector.conversation("sam")
    yield lambda: chat.received(text * 2000)
    yield lambda: chat.received(text.encode())
    yield lambda: chat.received(text, id=[text])
    yield lambda: chat.replay([Message(text), Message([text])])
    yield lambda: chat.message_feedback(text, True, [text])
    yield lambda: detector.score(text)
    broken = {
        "a.txt": text,
        "b.txt": f"Sam: {text} \udcff",
        "c.csv": f'text,label\n"{text}',
        "d.csv": f"text,label\nhi,{text},1",
        "e.json": f'{{"text": "{text}',
        "f.json": f'{{"text": ["{text}"]}}',
    }
    for name, content in broken.items():
        (files / name).write_text(content, errors="surrogateescape")
        yield lambda name=name: read_chats(files / name)
        yield lambda name=name: read_examples(files / name)


@pytest.mark.parametrize(("plan", "name"), [(WholeDevice(), "whole-device"), (DpSgd(), "dp-sgd")])
def test_a_marker_is_in_no_file_log_error_or_request(
    pristine, tmp_path, threat, monkeypatch, caplog, capfd, traffic, plan, name
):
    written, files, text = tmp_path / "written", tmp_path / "given", f"{threat}. {MARKER}"
    for path in (written, files):
        path.mkdir()
    monkeypatch.chdir(written)
    for variable in ("HOME", "TMPDIR"):
        monkeypatch.setenv(variable, str(written))
    monkeypatch.setattr(tempfile, "tempdir", str(written))
    caplog.set_level(logging.DEBUG)
    (files / "rows.csv").write_text(f"text,label\n{text},1\n{MARKER},0")
    shown = []

    settings = {"cohort": 2, "plan": name, "validation": files / "rows.csv"}
    with local_server(state=written / "server", **settings) as local:
        for phone in ("a", "b"):
            model = copy.copy(pristine.model)
            with Detector(model, pristine.settings, written / phone) as detector:
                detector.opt_in(plan)
                shown += use(detector, text)
                shown.append(sent := detector.contribute(local.enrol(phone), now=True))
                assert sent.status == "sent"
                local.settle()
                shown += detector.refresh(local.enrol(phone)), detector.preview()
                for mistake in mistakes(detector, text, files):
                    with pytest.raises(HeedfulError) as refusal:
                        mistake()
                    shown.append(traceback.format_exception(refusal.value))
        with httpx.Client(auth=("operator", local.password), trust_env=False, timeout=60) as http:
            shown += [http.get(local.url + page).text for page in ("/status", "/metrics")]
    assert "round 1 closed" in caplog.text
    for command in (["scan", "--json"], ["score"]):
        done = CliRunner().invoke(app, [*command, str(files / "rows.csv")], catch_exceptions=False)
        shown.append(done.output)

    places = {path: path.read_bytes() for path in written.rglob("*") if path.is_file()}
    assert {"state.sqlite", "ledger.sqlite", "server.db"} <= {path.name for path in places}
    assert b"POST /v1/" in b"".join(traffic) and b'"receipt"' in b"".join(traffic)
    places |= {"traffic": b"".join(traffic), "log": caplog.text.encode()}
    places |= {
        "results and errors": repr(shown).encode(),
        "output": repr(capfd.readouterr()).encode(),
    }
    # The server's copy of the bundle has a dictionary, which may hold any word.
    places = {place: data for place, data in places.items() if "bundles" not in str(place)}
    assert not [(place, f) for f in forms(pristine) for place, data in places.items() if f in data]


@pytest.mark.parametrize("trick", ["=1+1", "+1", "-1", "@SUM(A1)", "\x1b]0;x\x07", "\x9b2J\x7f"])
def test_formulas_and_escapes_start_no_line_and_reach_no_terminal(
    pristine, tmp_path, threat, trick
):
    text = f"{trick}\n{trick}\t{trick}\r{threat}. {threat}"
    fields = {"conversation": trick, "sender": trick, "text": text}
    (tmp_path / "chat.json").write_text(json.dumps(fields))
    (message,) = read_chats(tmp_path / "chat.json")[trick]
    assert message.text == text
    outputs = [pristine.conversation(trick).report([message]).text()]
    for options in ([], ["--json"]):
        outputs.append(
            CliRunner().invoke(app, ["scan", str(tmp_path / "chat.json"), *options]).stdout
        )
    for output in outputs:
        assert output and output.replace("\n", "").isprintable()
    pasted = csv.reader(io.StringIO(outputs[0]), delimiter="\t")
    assert not any(cell.startswith(tuple("=+-@")) for row in pasted for cell in row)
