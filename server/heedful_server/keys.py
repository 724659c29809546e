"""Signing keys. The database lists the public ones; the state folder holds the private one."""

from functools import lru_cache
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from sqlalchemy import Connection, Engine, select

from heedful.errors import InputError
from heedful.sharing.signing import Link, public, sign
from heedful_server import folder
from heedful_server.database import insert_new
from heedful_server.database.tables import keys

_CHAIN = select(keys.c.key, keys.c.endorsement).order_by(keys.c.number)


def chain(connection: Connection) -> list[Link]:
    """Oldest first. The last one signs."""
    return [Link(*row) for row in connection.execute(_CHAIN)]


@lru_cache(maxsize=8)
def private_key(state: Path, key: str) -> Ed25519PrivateKey:
    path = state / "keys" / key
    try:
        private = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(folder.read_secret(path)))
    except InputError:
        raise
    except ValueError:
        private = None
    if private is None or public(private) != key:
        raise InputError(f"{path} is damaged: restore it from a backup")
    return private


def extend(engine: Engine, state: Path, links: list[Link]) -> None:
    """Add a key after `links`, unless another process has just done so."""
    new = Ed25519PrivateKey.generate()
    key, files = public(new), state / "keys"
    endorsement = sign(private_key(state, links[-1].key), "key", key) if links else ""
    # The file comes first, so that the database never names a key that nobody holds.
    folder.write_secret(files / key, new.private_bytes_raw().hex())
    with engine.begin() as connection:
        added = insert_new(connection, keys, number=len(links), key=key, endorsement=endorsement)
    for unused in [link.key for link in links] if added else [key]:
        (files / unused).unlink(missing_ok=True)
