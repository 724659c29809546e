"""The listening socket. It turns a connection away before TLS or HTTP has spent memory on it."""

import ipaddress
import socket
from typing import Any

from heedful.errors import InputError
from heedful_server.settings import Settings

MAX_CONNECTIONS = 900  # under the usual limit of 1,024 open files


class Door(socket.socket):
    def __init__(self, settings: Settings) -> None:
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        super().__init__(family, proto=socket.IPPROTO_TCP)
        self._settings, self._inside = settings, list[socket.socket]()
        self.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            self.bind((settings.host, settings.port))
        except OSError as error:
            self.close()
            raise InputError(
                f"cannot listen on {settings.host} port {settings.port}: {error.strerror}: "
                "choose another --host or --port"
            ) from None

    def accept(self) -> tuple[socket.socket, Any]:
        connection, peer = super().accept()
        if len(self._inside) >= MAX_CONNECTIONS:
            self._inside = [earlier for earlier in self._inside if earlier.fileno() >= 0]
        if len(self._inside) >= MAX_CONNECTIONS or not may_connect(self._settings, peer[0]):
            connection.close()
            raise ConnectionAbortedError  # asyncio takes it for a peer that has hung up
        self._inside.append(connection)
        return connection, peer


def may_connect(settings: Settings, peer: str) -> bool:
    """Behind a proxy, nobody else may come in without TLS."""
    if settings.tls_cert or settings.proxy is None:
        return True
    address = ipaddress.ip_address(peer)
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address in settings.proxy
