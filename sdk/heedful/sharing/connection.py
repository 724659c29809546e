"""One HTTPS request to the operator's server. It follows no redirect, and reads only so much."""

import http.client
import io
import ipaddress
import json
import os
import re
import socket
import ssl
import time
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

import certifi

from heedful.errors import HeedfulError, InputError

MAX_REPLY = 1 << 20  # bytes, with the headers
TIMEOUT = 30.0  # seconds to connect, and again for the whole reply


class Unreachable(HeedfulError):
    """No whole reply came."""


class Declined(HeedfulError):
    """The server answered with an error."""

    def __init__(self, status: int, reply: bytes, retry_after: str) -> None:
        try:
            detail = "".join(filter(str.isprintable, json.loads(reply)["detail"][:200]))
        except (ValueError, TypeError, KeyError, RecursionError):
            detail = ""  # a proxy's page, say
        super().__init__(detail or f"the server answered HTTP {status}")
        self.status = status
        self.final = status == 422 and bool(detail)  # the same update can never be accepted
        self.retry_after = int(retry_after) if re.fullmatch("[0-9]{1,9}", retry_after) else 0


@dataclass(frozen=True)
class Server:
    """The operator's server: its address, this installation's token, and the key to pin."""

    url: str
    token: str = field(repr=False)
    key: str
    ca_file: str | os.PathLike[str] | None = None  # trust this authority, not the public ones

    def __post_init__(self) -> None:
        object.__setattr__(self, "url", self.url.strip().rstrip("/"))
        object.__setattr__(self, "token", self.token.strip())
        object.__setattr__(self, "key", self.key.strip().lower())
        if not _is_safe(self.url):
            raise InputError("url must be like https://host/path; http:// is for loopback only")
        if not re.fullmatch(r"[\w.-]{1,4096}", self.token, re.ASCII):
            raise InputError("token must be a JWT from your backend, or from heedful-server token")
        if not re.fullmatch("[0-9a-f]{64}", self.key):
            raise InputError("key must be the 64 hex digits that heedful-server key prints")
        if self.ca_file and not Path(self.ca_file).is_file():
            raise InputError(f"ca_file {self.ca_file} is not a file")

    def request(self, path: str, payload: bytes | None = None) -> bytes:
        """GET, or POST `payload`."""
        headers = {"Authorization": f"Bearer {self.token}", "Connection": "close"}
        if payload is not None:
            headers["Content-Type"] = "application/octet-stream"
        url = urlsplit(self.url)
        if not is_loopback(url.hostname or ""):  # behind a proxy, a server has no other way to tell
            headers["Origin"] = f"https://{url.netloc}"
        method, target = "GET" if payload is None else "POST", url.path + path
        try:
            with closing(self._connection()) as connection:
                connection.request(method, target, payload, headers)
                response, reply = _read(connection.sock)
        except ssl.SSLCertVerificationError as error:
            raise Unreachable(
                f"the server's certificate is refused: {error.verify_message}"
            ) from None
        except (OSError, http.client.HTTPException, ValueError) as error:
            raise Unreachable(f"the server cannot be reached ({type(error).__name__})") from error
        if response.status != 200:
            raise Declined(response.status, reply, response.getheader("Retry-After", ""))
        return reply

    def _connection(self) -> http.client.HTTPConnection:
        url = urlsplit(self.url)
        if url.scheme == "http":
            return http.client.HTTPConnection(url.netloc, timeout=TIMEOUT)
        # Python on Android cannot read the system's certificates.
        tls = _tls(os.fspath(self.ca_file or certifi.where()))
        return http.client.HTTPSConnection(url.netloc, timeout=TIMEOUT, context=tls)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _is_safe(url: str) -> bool:
    try:
        parts = urlsplit(url)
        if not parts.hostname or parts.port == 0 or re.search(r"[^!-~]|[@?#]", url):
            return False
    except ValueError:
        return False
    return parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname))


@cache
def _tls(ca_file: str) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file)


class _Bounded(io.RawIOBase):
    """A socket's reading side. `http.client` alone would read headers or trailers for ever."""

    def __init__(self, sock: socket.socket) -> None:
        self._sock, self._room, self._deadline = sock, MAX_REPLY, time.monotonic() + TIMEOUT

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if (seconds := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self._sock.settimeout(seconds)
        self._room -= (count := self._sock.recv_into(buffer))
        if self._room < 0:
            raise Unreachable("the server's reply is too long")
        return count


def _read(sock: socket.socket) -> tuple[http.client.HTTPResponse, bytes]:
    try:
        with http.client.HTTPResponse(cast(socket.socket, _Bounded(sock))) as response:
            response.begin()
            reply = response.read(MAX_REPLY)
    except TimeoutError:
        raise Unreachable("the server's reply is too slow") from None
    if response.length:
        raise Unreachable("the server's reply was cut short")
    return response, reply
