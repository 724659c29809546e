"""A deployment's folder and database, opened: what the server and the commands both start from."""

import hmac
import secrets
from collections.abc import Iterable

from sqlalchemy import Connection, delete, select, update

from heedful.errors import InputError
from heedful_server import database, folder, keys, tokens
from heedful_server.database.tables import revoked, service, updates
from heedful_server.settings import Settings

_PAUSED = select(service.c.paused)


class Store:
    def __init__(self, settings: Settings, create: bool = False) -> None:
        self.settings, self.state = settings, settings.state
        if create:
            folder.create(self.state)
        self.secret = folder.read_secret(self.state / folder.ENROLMENT_SECRET)
        self.password = folder.read_secret(self.state / folder.PASSWORD)
        tie = self.state / folder.DATABASE_ID
        tied_to = folder.read_secret(tie) if tie.exists() else None
        if tied_to:
            database.check_present(settings)
        self.engine = database.connect(settings, create)
        with self.engine.begin() as connection:
            salt = secrets.token_bytes(32)
            database.insert_new(connection, service, id=1, salt=salt, paused=False)
            self._salt: bytes = connection.execute(select(service.c.salt)).scalar_one()
            # Another database would sign with a key that no app pins, or pause nothing.
            if tied_to not in (None, self.pseudonym("")):
                raise InputError(
                    f"{self.state} belongs with another database: pass that one as --database, "
                    "or restore it here. To leave SQLite, run heedful-server move"
                )
            first = not keys.chain(connection)
        if first:
            keys.extend(self.engine, self.state, [])
        self.key()
        if not tied_to:
            folder.write_secret(tie, self.pseudonym(""))

    def pseudonym(self, name: str) -> str:
        """What the database calls a device. Nobody outside can work it out, or choose it."""
        return hmac.digest(self._salt, name.encode(errors="surrogatepass"), "sha256")[:16].hex()

    def token(self, name: str, days: float = 365) -> str:
        return tokens.issue(self.secret, name, days)

    def revoke(self, names: Iterable[str]) -> None:
        """Refuse every token of these devices for good, and drop their waiting updates."""
        with self.engine.begin() as connection:
            for name in names:
                database.insert_new(connection, revoked, device=self.pseudonym(name))
            connection.execute(delete(updates).where(updates.c.device.in_(select(revoked))))

    def key(self) -> str:
        """The key for apps to pin. Raises if this process cannot sign with it."""
        with self.engine.connect() as connection:
            key = keys.chain(connection)[-1].key
        keys.private_key(self.state, key)
        return key

    def rotate_key(self) -> str:
        with self.engine.connect() as connection:
            links = keys.chain(connection)
        keys.extend(self.engine, self.state, links)
        return self.key()

    def pause(self, paused: bool = True) -> None:
        with self.engine.begin() as connection:
            connection.execute(update(service).values(paused=paused))


def is_paused(connection: Connection) -> bool:
    return connection.execute(_PAUSED).scalar_one()
