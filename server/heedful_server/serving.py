"""A running server: uvicorn for requests, and one thread that closes rounds."""

import logging
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import uvicorn
from fastapi import FastAPI

from heedful.errors import InputError
from heedful_server.closing import close_round
from heedful_server.database import POOL
from heedful_server.gateway import Gateway
from heedful_server.refusals import Tally
from heedful_server.settings import Settings
from heedful_server.store import Store
from heedful_server.web.app import new_app
from heedful_server.web.door import MAX_CONNECTIONS, Door
from heedful_server.web.protocol import Protocol
from heedful_server.welcome import welcome

TICK = 1.0
_log = logging.getLogger(__name__)


class Service:
    """Everything that can be wrong with the settings comes up here, before `run`."""

    def __init__(self, settings: Settings) -> None:
        settings.check_serving()
        with ExitStack() as stack:
            self._door = stack.enter_context(Door(settings))  # first: a busy port leaves no folder
            self.store = Store(settings, create=True)
            stack.callback(self.store.engine.dispose)
            self.gateway, self._tally = Gateway(self.store), Tally()
            # SQLite writes one at a time, and threads that wait for it only slow the one that does.
            workers = stack.enter_context(ThreadPoolExecutor(POOL if settings.database else 1))
            app = new_app(self.gateway, self._tally, workers)
            self._server = uvicorn.Server(_config(app, settings))
            self._door.listen()
            self._opened = stack.pop_all()
        self._settling, self._stopped = threading.Lock(), threading.Event()
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        scheme = "https" if settings.tls_cert else "http"
        self.url = f"{scheme}://{host}:{self._door.getsockname()[1]}"

    def welcome(self) -> str:
        return welcome(self.gateway, self.url)

    def run(self) -> None:
        """Until `stop`, or a signal."""
        ticker = threading.Thread(target=self._tick, daemon=True)
        ticker.start()
        try:
            self._server.run([self._door])
        finally:
            self._stopped.set()
            ticker.join()
            self._opened.close()

    def stop(self) -> None:
        self._server.should_exit = True

    def settle(self) -> None:
        """Do now what is otherwise done within a second: close each round whose cohort is in."""
        with self._settling:
            self._tally.flush(self.store.engine)
            for track, gate in self.gateway.tracks.trained.values():
                if not self.gateway.exposure.hold():
                    close_round(self.store, track, gate)
            self.gateway.tracks.look()

    def _tick(self) -> None:
        wait = TICK
        while not self._stopped.wait(wait):
            try:
                self.settle()
                wait = TICK
            except Exception as error:  # the database may come back, and nothing has been lost
                _log.error("cannot close rounds: %s", getattr(error, "orig", error))
                wait = min(2 * wait, 30)


def _config(app: FastAPI, settings: Settings) -> uvicorn.Config:
    config = uvicorn.Config(
        app,
        loop="asyncio",  # uvloop would not ask the door
        http=Protocol,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,  # it would hold addresses
        server_header=False,
        limit_concurrency=MAX_CONNECTIONS,  # this also counts requests whose caller has hung up
        timeout_graceful_shutdown=5,
        proxy_headers=settings.proxy is not None,
        forwarded_allow_ips=str(settings.proxy),
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
    )
    try:
        config.load()
    except ssl.SSLError:
        raise InputError("--tls-cert and --tls-key must be a matching pair, in PEM") from None
    return config
