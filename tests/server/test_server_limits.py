"""Each network limit, in a real process with capped memory, CPU time and open files."""

import itertools
import re
import socket
import socketserver
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress

import httpx
import pytest

from heedful.learning.task import bundle_id
from heedful_server import folder, tokens

resource = pytest.importorskip("resource", reason="it caps a process with setrlimit")

CAPS = """
import os, sys
from resource import *
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each thread would reserve memory
for limit, most in (RLIMIT_DATA, 512 << 20), (RLIMIT_CPU, 30), (RLIMIT_NOFILE, 1024):
    setrlimit(limit, (most, most))
"""
# Its minute never ends and its patience is long, so that a slow machine changes no answer.
SERVER = """
from types import SimpleNamespace
from heedful_server import cli
from heedful_server.web import guards, protocol
guards.time, protocol.PATIENCE = SimpleNamespace(monotonic=lambda: 0), 600
{set_up}
cli.main()
"""


class Capped:
    def __init__(self, url, state, bundle):
        self.url, self.address = url, ("127.0.0.1", httpx.URL(url).port)
        self.secret = folder.read_secret(state / folder.ENROLMENT_SECRET)
        self.path = f"/v1/bundles/{bundle}"
        self.post = (
            f"POST {self.path}/heads/abuse/rounds/1 HTTP/1.1\r\nHost: h\r\n"
            f"Authorization: Bearer {tokens.issue(self.secret, 'sender')}\r\n"
        ).encode()

    def status(self, device):
        headers = {"Authorization": f"Bearer {tokens.issue(self.secret, device)}"} if device else {}
        options = {"trust_env": False, "verify": False, "timeout": 60}
        return httpx.get(self.url + self.path, headers=headers, **options).status_code

    def reply(self, start, endless=b"", pause=0):
        """All that the server says until it hangs up, to a request that may never end."""
        said = b""
        with socket.create_connection(self.address, timeout=60) as client:
            with suppress(ConnectionError):
                client.sendall(start)
                for _ in range(2000 if endless else 0):
                    client.sendall(endless)
                    time.sleep(pause)
                assert not endless, "the server never hung up"
            with suppress(ConnectionError):
                while chunk := client.recv(1 << 16):
                    said += chunk
        return said


@pytest.fixture
def capped(tmp_path, tiny):
    """Starts a server, which must outlive the test and log nothing: no fault and no address."""
    started, state, log = [], tmp_path / "state", tmp_path / "log"

    def start(set_up="", **settings):
        settings |= {"state": state, "bundle": tiny.folder, "port": 0}
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
        command = [sys.executable, "-c", CAPS + SERVER.format(set_up=set_up), "run", *flags]
        with log.open("w") as errors:
            started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors))
        welcome = b"".join(started[0].stdout.readline() for _ in range(6)).decode()
        return Capped(re.search(r"url +(\S+)", welcome)[1], state, bundle_id(tiny))

    yield start
    with started[0] as process:
        alive = process.poll() is None
        process.kill()
    assert (alive, log.read_text()) == (True, "")


def test_large_bodies_and_headers_and_floods_are_refused(capped):
    server, chunk = capped(), b"10000\r\n" + bytes(1 << 16) + b"\r\n"
    chunked = server.post + b"Transfer-Encoding: chunked\r\n\r\n"
    at_the_limit = server.post + b"Connection: close\r\nContent-Length: 65536\r\n\r\n"
    assert b'"shape"' in server.reply(at_the_limit + bytes(1 << 16))
    assert b'"size"' in server.reply(server.post + b"Content-Length: 65537\r\n\r\n")
    assert b'"size"' in server.reply(chunked + chunk + b"1\r\na")
    assert server.reply(server.post + b"Padding: " + b"x" * (1 << 14)).startswith(b"HTTP/1.1 400")
    server.reply(chunked, endless=chunk)
    server.reply(server.post, endless=b"Padding: x\r\n" * 5000)
    assert [server.status("a") for _ in range(31)] == [200] * 30 + [429]
    assert [server.status(None) for _ in range(31)] == [401] * 30 + [429]
    assert server.status("b") == 200


def test_a_request_that_is_silent_or_slow_is_cut_off(capped):
    server = capped("protocol.PATIENCE = 0.2")
    assert server.reply(b"") == server.reply(server.post + b"Content-Length: 1\r\n\r\n") == b""
    assert server.reply(server.post + b"Padding: ", endless=b"x", pause=0.03) == b""


def test_the_hundred_thousandth_caller_of_a_minute_is_the_last(capped):
    server = capped(
        "busy = guards.RateLimit(30)\n"
        "for number in range(99_999): busy.count(f'{number:032}')\n"
        "guards.RateLimit = lambda per_minute: busy"
    )
    assert [server.status(device) for device in "aba"] == [200, 429, 200]


@pytest.mark.parametrize("tls", [False, True])
def test_connections_past_900_are_closed_and_the_server_recovers(capped, certificate, tls):
    """A connection that has not finished its handshake takes a place, and 256 KB, too."""
    server = capped(**certificate("127.0.0.1") if tls else {})
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
    with ExitStack() as stack:
        connections = (socket.create_connection(server.address, 60) for _ in range(1200))
        clients = list(map(stack.enter_context, connections))
        assert {client.recv(1) for client in clients[900:]} == {b""}
        for client in clients[:900]:
            client.setblocking(False)
            with pytest.raises(BlockingIOError):
                client.recv(1)
    for _ in range(600):
        with suppress(httpx.TransportError):
            if server.status("a") == 200:
                return
        time.sleep(0.1)
    pytest.fail("the places were never given back")


OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
REPLIES = {  # how it starts, what it then repeats for ever, and the phone's reason
    "body": (OK + b"\r\n", bytes(9999), "too long"),
    "stated": (OK + b"Content-Length: 99999999999999\r\n\r\n", bytes(9999), "too long"),
    "chunks": (CHUNKED, b"1\r\na\r\n" * 999, "too long"),
    "chunk": (CHUNKED + b"ffffffffffff\r\n", bytes(9999), "too long"),
    "trailers": (CHUNKED + b"0\r\n", b"A: b\r\n" * 999, "too long"),
    "headers": (OK, b"A: " + b"b" * 60_000 + b"\r\n", "too long"),
    "continues": (b"", b"HTTP/1.1 100 Continue\r\n\r\n" * 999, "too long"),
    "slow-silent": (b"", b"", "too slow"),
    "slow-header": (OK + b"A: ", b"b", "too slow"),
    "slow-body": (OK + b"\r\n", b"b", "too slow"),
}
PHONE = """
from heedful import Detector, Server
from heedful.sharing import connection
bundle, state, *urls = sys.argv[1:]
with Detector.load(bundle, state_dir=state) as detector:
    detector.opt_in()
    for url in urls:
        connection.TIMEOUT = 0.2 if "slow" in url else 600
        outcome = detector.contribute(Server(url, "token", "0" * 64), now=True)
        print(outcome.status, outcome.reason)
"""


class Endless(socketserver.StreamRequestHandler):
    def handle(self):
        name = self.rfile.readline().decode().split("/")[1]
        start, again, _ = REPLIES[name]
        with suppress(OSError):
            for part in itertools.chain([start], itertools.repeat(again) if again else ()):
                self.wfile.write(part)
                time.sleep(0.02 * name.startswith("slow"))
            self.rfile.read()


def test_a_phone_cuts_off_any_reply_that_is_too_long_or_too_slow(tiny, tmp_path):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Endless) as mock:
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        urls = [f"http://127.0.0.1:{mock.server_address[1]}/{name}" for name in REPLIES]
        command = [sys.executable, "-c", CAPS + PHONE, tiny.folder, tmp_path, *urls]
        try:
            said = subprocess.check_output(command, text=True, timeout=300).splitlines()
        finally:
            mock.shutdown()
    assert said == [f"failed the server's reply is {why}" for *_, why in REPLIES.values()]
