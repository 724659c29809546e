"""The operator's guide, typed line by line."""

import re
import shlex
import shutil
import subprocess
import threading
from pathlib import Path

import httpx
import pytest
from typer.testing import CliRunner

from heedful import Server
from heedful_server import cli, trial
from heedful_server.serving import Service

PAGE = "docs/server.md"
OPENINGS = ["pip install", "heedful-server run --host", "openssl", "heedful-server pause"]
OPENINGS += ["heedful-server key", "umask", "tar xzf", "heedful-server move", "pg_dump"]
FIRST_RUN, TLS, OWN_CERTIFICATE, PAUSE, KEYS, BACKUP, RESTORE, MOVE, DUMP = OPENINGS


class Terminal:
    """It runs `heedful-server` in this process, and every server on a free loopback port."""

    def __init__(self, blocks):
        self.blocks, self.servers, self.threads, self.swaps = blocks, [], [], {}

    def follow(self, opening):
        """Types the block that opens so. Gives what each line printed."""
        (block,) = (block for block in self.blocks if block.startswith(opening))
        for theirs, ours in ({" 0.0.0.0": " 127.0.0.1"} | self.swaps).items():
            block = block.replace(theirs, ours)
        if "heedful-server" not in block:
            return subprocess.check_output(["sh", "-ec", block], text=True)
        lines = re.sub(r"--port \d+", "--port 0", block).splitlines()
        return [self.type(line) for line in lines if not line.startswith("pip install")]

    def type(self, line):
        program, *words = shlex.split(line, comments=True)
        result = CliRunner().invoke(cli.app, words, catch_exceptions=False)
        assert (program, result.exit_code) == ("heedful-server", 0), result.output
        return result.output.strip()

    def stop(self):
        for server in self.servers:
            server.stop()
        for thread in self.threads:
            thread.join()


@pytest.fixture
def terminal(documented, tmp_path, tiny, monkeypatch):
    terminal, run = Terminal(documented(PAGE, "sh")), Service.run

    def in_the_background(server):
        terminal.servers.append(server)
        terminal.threads.append(threading.Thread(target=run, args=[server]))
        terminal.threads[-1].start()

    monkeypatch.setattr("heedful_server.local.LocalServer.run", run)
    monkeypatch.setattr(Service, "run", in_the_background)
    monkeypatch.chdir(tmp_path)
    for name, value in {"PORT": 0, "BUNDLE": tiny.folder, "COHORT": 2}.items():
        monkeypatch.setenv(f"HEEDFUL_SERVER_{name}", str(value))
    yield terminal
    terminal.stop()


@pytest.fixture
def send(terminal, phone):
    """New phones that pin `key` contribute to the last server started. Gives their outcomes."""

    def send(key, *names, ca_file=None):
        server, outcomes = terminal.servers[-1], []
        for name in names:
            enrolled = Server(server.url, server.store.token(name), key, ca_file)
            outcomes.append(phone(name).contribute(enrolled, now=True))
            server.settle()
        return outcomes

    return send


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs the program {program}")


def test_these_tests_know_every_shell_example(documented):
    blocks = documented(PAGE, "sh")
    assert len(blocks) == len(OPENINGS) and all(map(str.startswith, blocks, OPENINGS))


def test_the_first_run_enrols_an_app_by_command_and_by_snippet(
    terminal, documented, phone, monkeypatch
):
    monkeypatch.setattr(trial, "COHORT", 20)
    played, welcome, printed = terminal.follow(FIRST_RUN)
    assert "released as version 1" in played
    url, key = re.search(r"url +(\S+)\n +key +(\S+)", welcome).groups()
    exec(documented(PAGE)[0], backend := {})
    secret = Path("heedful-state/enrolment-secret").read_text().strip()
    for name, token in (("sam", printed), ("kim", backend["heedful_token"](secret, "kim"))):
        app = {"detector": phone(name, days=(0, 0)), "token": token, "key": key}
        exec(documented("docs/protocol.md")[0].replace("https://heedful.example.org", url), app)
        assert app["outcome"].status == "sent"


@needs("openssl")
def test_the_settings_file_and_each_way_to_tls_work(terminal, documented, validation, send):
    validation(200)
    Path("heedful-state").mkdir()
    Path("heedful-state/settings.toml").write_text(documented(PAGE, "toml")[0])
    terminal.follow(OWN_CERTIFICATE)
    assert all("gated on 200 validation rows" in said for said in terminal.follow(TLS))
    assert [server.url.split(":")[0] for server in terminal.servers] == ["https", "http", "http"]
    key = terminal.type("heedful-server key")
    terminal.servers.reverse()
    assert send(key, "a", ca_file="fullchain.pem")[0].status == "sent"


@needs("sqlite3")
def test_phones_go_on_after_a_rollback_a_new_key_and_a_restore(terminal, send):
    terminal.type("heedful-server run")
    pinned = terminal.type("heedful-server key")
    send(pinned, *"abcdef")
    assert "version 4 restores version 3" in terminal.follow(PAUSE)[1]
    old, new, _ = terminal.follow(KEYS)
    assert pinned == old != new
    assert send(pinned, "sams-phone")[0].status == "refused"
    send(pinned, "g")
    terminal.follow(BACKUP)
    assert {path.stat().st_mode & 0o077 for path in Path().glob("*-backup.*")} == {0}
    terminal.stop()
    shutil.rmtree("heedful-state")
    terminal.follow(RESTORE)
    terminal.type("heedful-server run")
    assert [outcome.installed for outcome in send(pinned, *"hi")] == [{"abuse": 4}, {"abuse": 5}]


@needs("pg_dump")
@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_phones_go_on_after_a_move_to_two_replicas(terminal, send, database):
    terminal.type("heedful-server run")
    pinned = terminal.type("heedful-server key")
    send(pinned, *"abc")
    terminal.stop()
    terminal.swaps = {"postgresql://heedful@db/heedful": shlex.quote(database)}
    terminal.follow(MOVE)
    assert [outcome.installed for outcome in send(pinned, *"de")] == [{"abuse": 1}, {"abuse": 2}]
    for replica in terminal.servers[-2:]:
        login = "operator", replica.store.password
        page = httpx.get(f"{replica.url}/status", auth=login, trust_env=False).text
        assert "Round 3 has 1 of 2 updates" in page
    terminal.follow(DUMP)
    terminal.stop()
    empty = "--command=DROP SCHEMA public CASCADE; CREATE SCHEMA public"
    subprocess.run(["psql", "-q", empty, "--file=server-backup.sql", database], check=True)
    terminal.type(f"heedful-server run --database {shlex.quote(database)}")
    assert [outcome.installed for outcome in send(pinned, *"fg")] == [{"abuse": 2}, {"abuse": 3}]
