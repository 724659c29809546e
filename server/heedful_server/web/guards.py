"""What stands between the internet and the gateway: credentials, and limits of rate and size."""

import hmac
import time
from collections import Counter
from typing import Annotated, NoReturn

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials as Bearer
from fastapi.security import HTTPBasic, HTTPBasicCredentials, HTTPBearer
from starlette.requests import ClientDisconnect

from heedful_server import tokens
from heedful_server.exposure import Exposure
from heedful_server.refusals import Refused
from heedful_server.store import Store

OPERATOR = "operator"
MAX_BODY = 1 << 16
MAX_CALLERS = 100_000  # in one minute
# The SDK sends the first whenever its URL is not loopback. Proxies add the others.
_FROM_OUTSIDE = {"origin", "forwarded", "x-forwarded-for"}

_bearer = HTTPBearer(scheme_name="device", bearerFormat="JWT", auto_error=False)
_basic = HTTPBasic(scheme_name="operator", realm="heedful", auto_error=False)


class RateLimit:
    """Requests by caller in this minute. Callers are held in memory only, for that minute."""

    def __init__(self, per_minute: int) -> None:
        self._most, self._since = per_minute, time.monotonic()
        self._counts: Counter[str] = Counter()

    def count(self, caller: str) -> None:
        if time.monotonic() - self._since >= 60:
            self._since, self._counts = time.monotonic(), Counter()
        full = len(self._counts) >= MAX_CALLERS and caller not in self._counts
        if full or self._counts[caller] >= self._most:
            raise Refused("flood", "too many requests: wait a minute")
        self._counts[caller] += 1


class Guards:
    """These run on the event loop, before any body is read or the database is asked."""

    def __init__(self, store: Store, exposure: Exposure) -> None:
        self._store, self._exposure = store, exposure
        self._devices = RateLimit(store.settings.requests_per_minute)
        # Many phones share one address, so an address is only counted when its credentials fail.
        self._strangers = RateLimit(store.settings.requests_per_minute)

    async def device(
        self, request: Request, bearer: Annotated[Bearer | None, Depends(_bearer)]
    ) -> str:
        name = tokens.holder(self._store.secret, bearer.credentials) if bearer else None
        if name is None:
            self._turn_away(request, "token", "the token is missing, expired or not this server's")
        if not _FROM_OUTSIDE.isdisjoint(request.headers):
            self._exposure.reached_from_outside()
        device = self._store.pseudonym(name)
        self._devices.count(device)
        return device

    async def operator(
        self, request: Request, login: Annotated[HTTPBasicCredentials | None, Depends(_basic)]
    ) -> None:
        given = f"{login.username}:{login.password}" if login else ""
        if not hmac.compare_digest(given.encode(), f"{OPERATOR}:{self._store.password}".encode()):
            self._turn_away(request, "login", f"log in as {OPERATOR}")

    def _turn_away(self, request: Request, reason: str, detail: str) -> NoReturn:
        self._strangers.count(request.client.host if request.client else "")
        raise Refused(reason, detail)


async def read_body(request: Request) -> bytes:
    too_large = Refused("size", f"a body must be at most {MAX_BODY:,} bytes")
    if int(request.headers.get("content-length", 0)) > MAX_BODY:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY:
                raise too_large
    except ClientDisconnect:
        raise Refused("request", "the body was cut short") from None
    return bytes(body)
