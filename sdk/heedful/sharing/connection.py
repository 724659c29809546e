"""One HTTPS request to the operator's server. It follows no redirect, and reads only so much."""

import http.client
import ipaddress
import json
import os
import re
import ssl
import time
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import certifi

from heedful.errors import HeedfulError, InputError

MAX_REPLY = 1 << 20
TIMEOUT = 30.0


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
        method, target = "GET" if payload is None else "POST", urlsplit(self.url).path + path
        try:
            with closing(self._connection()) as connection:
                connection.request(method, target, payload, headers)
                with connection.getresponse() as response:
                    reply = _read(response)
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


def _read(response: http.client.HTTPResponse) -> bytes:
    reply, deadline = bytearray(), time.monotonic() + TIMEOUT
    while chunk := response.read1(1 << 16):
        reply += chunk
        if len(reply) > MAX_REPLY or time.monotonic() > deadline:
            raise Unreachable("the server's reply is too long or too slow")
    if response.length:
        raise Unreachable("the server's reply was cut short")
    return bytes(reply)
