"""A running server: uvicorn for requests, and one thread that closes rounds."""

import logging
import shlex
import socket
import ssl
import threading

import uvicorn

from heedful.errors import InputError
from heedful_server.closing import close_round
from heedful_server.folder import PASSWORD
from heedful_server.gateway import Gateway
from heedful_server.refusals import Tally
from heedful_server.settings import Settings
from heedful_server.store import Store
from heedful_server.web.app import new_app
from heedful_server.web.guards import OPERATOR
from heedful_server.web.protocol import protocol_for

TICK = 1.0
MAX_CONNECTIONS = 900  # under the usual limit of 1,024 open files
_log = logging.getLogger(__name__)


class Service:
    """Everything that can be wrong with the settings comes up here, before `run`."""

    def __init__(self, settings: Settings) -> None:
        settings.check_exposure()
        self.store = Store(settings, create=True)
        self.gateway, self._tally = Gateway(self.store), Tally()
        self._settling, self._stopped = threading.Lock(), threading.Event()
        self._server = uvicorn.Server(self._config(settings))
        self._socket = _listen(settings.host, settings.port)
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        scheme = "https" if settings.tls_cert else "http"
        self.url = f"{scheme}://{host}:{self._socket.getsockname()[1]}"

    def welcome(self) -> str:
        """What an app needs to enrol, and the operator to log in. It holds no secret."""
        settings, state = self.store.settings, self.store.state
        plan = settings.privacy_plan()
        gated = "your validation data" if settings.validation else "public examples only"
        return (
            f"Training {settings.head} in rounds of {settings.cohort} devices, "
            f"at {settings.plan} epsilon {plan.epsilon:g}, gated on {gated}.\n"
            f"  url     {self.url}\n"
            f"  key     {self.store.key()}\n"
            f"  token   heedful-server token DEVICE --state {shlex.quote(str(state))}\n"
            f"  app     detector.contribute(Server(url, token, key))\n"
            f"  status  {self.url}/status, as {OPERATOR}; the password is in {state / PASSWORD}"
        )

    def run(self) -> None:
        """Until `stop`, or a signal."""
        ticker = threading.Thread(target=self._tick, daemon=True)
        ticker.start()
        try:
            self._server.run([self._socket])
        finally:
            self._stopped.set()
            ticker.join()
            self._socket.close()
            self.store.engine.dispose()

    def stop(self) -> None:
        self._server.should_exit = True

    def settle(self) -> None:
        """Do now what is otherwise done within a second: close each round whose cohort is in."""
        with self._settling:
            self._tally.flush(self.store.engine)
            for track, gate in self.gateway.tracks.trained.values():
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

    def _config(self, settings: Settings) -> uvicorn.Config:
        config = uvicorn.Config(
            new_app(self.gateway, self._tally),
            http=protocol_for(settings),
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,  # it would hold addresses
            server_header=False,
            limit_concurrency=MAX_CONNECTIONS,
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


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        fix = "choose another --host or --port"
        raise InputError(f"cannot listen on {host}: {error.strerror}: {fix}") from None
