"""uvicorn's HTTP, with two things that it lacks for the open internet."""

import asyncio
import ipaddress

from uvicorn.protocols.http.h11_impl import H11Protocol

from heedful_server.settings import Settings

PATIENCE = 30.0  # seconds for one request, from the first byte to the end of its reply


def protocol_for(settings: Settings) -> type[asyncio.Protocol]:
    # h11, unlike httptools, limits the size of headers.
    class Protocol(H11Protocol):
        _deadline: asyncio.TimerHandle | None = None

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self._watch()
            if not (self.client and may_connect(settings, self.client[0])):
                transport.abort()

        def on_response_complete(self) -> None:
            self._watch()
            super().on_response_complete()

        def connection_lost(self, exc: Exception | None) -> None:
            if self._deadline:
                self._deadline.cancel()
            super().connection_lost(exc)

        def _watch(self) -> None:
            """Without a deadline, a few idle connections could take every place for good."""
            if self._deadline:
                self._deadline.cancel()
            self._deadline = self.loop.call_later(PATIENCE, self.transport.abort)

    return Protocol


def may_connect(settings: Settings, peer: str) -> bool:
    """Behind a proxy, nobody else may come in without TLS."""
    if settings.tls_cert or settings.proxy is None:
        return True
    address = ipaddress.ip_address(peer)
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address in settings.proxy
