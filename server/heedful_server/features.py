"""The validation data's features, encoded once and kept, so that a restart is quick."""

import hashlib
import pickle
import subprocess
import sys
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np

from heedful.bundle import Bundle
from heedful.errors import HeedfulError
from heedful.learning.rows import Rows
from heedful.learning.task import bundle_id
from heedful_server.validation import Example


def features_of(bundle: Bundle, head: str, examples: Sequence[Example], cache: Path) -> Rows:
    path = cache / f"{bundle_id(bundle)}.npz"
    source = repr((version("heedful"), bundle.manifest, head, examples))
    key = hashlib.sha256(source.encode()).hexdigest()
    # A zip has checksums, so a file that is damaged or half written is simply encoded again.
    unusable = suppress(OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile)
    with unusable, path.open("rb") as file, np.load(file) as kept:
        return Rows(kept[key], kept["labels"])
    rows = _encode(bundle, head, examples)
    with suppress(OSError):
        np.savez(path, allow_pickle=False, **{key: rows.features, "labels": rows.labels})
    return rows


def _encode(bundle: Bundle, head: str, examples: Sequence[Example]) -> Rows:
    """In a process of its own, since a process never gives back an encoder's 50 MB."""
    command = [sys.executable, "-P", "-m", "heedful_server.encoding"]
    job = pickle.dumps((bundle.folder, head, examples))
    done = subprocess.run(command, input=job, capture_output=True, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise HeedfulError(f"cannot encode the validation data: {cause}")
    return pickle.loads(done.stdout)
