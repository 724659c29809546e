"""The state folder: secrets, and a copy of each bundle that phones may still be on."""

import os
import secrets
import shutil
import tempfile
from pathlib import Path

from heedful.bundle import PTE, Bundle
from heedful.errors import InputError
from heedful.learning.task import bundle_id
from heedful.manifest import MANIFEST

ENROLMENT_SECRET, PASSWORD, DATABASE_ID = "enrolment-secret", "operator-password", "database-id"
CACHE = "cache"
_SHORTEST_SECRET = 32


def create(state: Path) -> None:
    for folder in (state, state / "keys", state / "bundles", state / CACHE):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in (ENROLMENT_SECRET, PASSWORD):
        if not (state / name).exists():
            write_secret(state / name, secrets.token_urlsafe(32))


def write_secret(path: Path, secret: str) -> None:
    """For the owner only, and whole or not at all. Of replicas that race, the first wins."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=".") as file:
        file.write(secret + "\n")
        file.flush()
        os.fsync(file.fileno())
        try:
            os.link(file.name, path)
        except FileExistsError:
            return
    sync(path.parent)


def read_secret(path: Path) -> str:
    if not path.is_file():
        raise InputError(
            f"{path} is missing: pass the --state of a server that has run, "
            "and give all replicas the same folder"
        )
    secret = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    if len(secret) < _SHORTEST_SECRET:
        raise InputError(f"{path} must hold at least {_SHORTEST_SECRET} characters")
    return secret


def keep_bundle(state: Path, bundle: Bundle) -> str:
    """Copy it in, so that its phones are still served after the operator moves on. Its id."""
    kept = state / "bundles" / bundle_id(bundle)
    if not kept.is_dir():
        with tempfile.TemporaryDirectory(dir=kept.parent, prefix=".") as scratch:
            copy = Path(scratch, "bundle")
            copy.mkdir()
            shutil.copyfile(bundle.folder / MANIFEST, copy / MANIFEST)
            for name in bundle.manifest.files.keys() - {PTE}:
                if (bundle.folder / name).is_file():
                    shutil.copyfile(bundle.path(name), copy / name)
            for path in copy.iterdir():
                sync(path)
            try:
                copy.rename(kept)
            except OSError:
                if not kept.is_dir():  # else another replica was first
                    raise
    return kept.name


def kept_bundle(state: Path, name: str) -> Bundle:
    return Bundle(state / "bundles" / name)


def kept_bundles(state: Path) -> list[str]:
    return sorted(path.name for path in (state / "bundles").glob("[0-9a-f]" * 16))


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
