"""A real server on a free loopback port, inside this process: for trials and for an app's tests."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from heedful.sharing import Server
from heedful_server.serving import Service
from heedful_server.settings import Settings


class LocalServer(Service):
    @property
    def key(self) -> str:
        return self.store.key()

    @property
    def password(self) -> str:
        return self.store.password

    def enrol(self, device: str) -> Server:
        return Server(self.url, self.store.token(device), self.key, self.store.settings.tls_cert)


@contextmanager
def local_server(**settings: Any) -> Iterator[LocalServer]:
    """Takes any of `Settings`. `state` is the one to give."""
    # Every default is passed, so that the environment cannot point this at a real deployment.
    defaults = {name: field.default for name, field in Settings.model_fields.items()}
    settings = {**defaults, "port": 0, **settings}
    local = LocalServer(Settings(**settings))
    thread = threading.Thread(target=local.run)
    thread.start()
    try:
        yield local
    finally:
        local.stop()
        thread.join()
