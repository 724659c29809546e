"""Writing a bundle's folder without harm to anything else that is kept there."""

import shutil
from pathlib import Path

from heedful.bundle import FILES
from heedful.errors import BundleError, InputError
from heedful.manifest import MANIFEST, Manifest


def check_replaceable(target: Path) -> None:
    """Refuse a `target` that holds anything, unless it is a bundle."""
    try:
        if target.exists() and (target.is_file() or any(target.iterdir())):
            Manifest.read(target)
    except BundleError as error:
        raise InputError(f"{target} exists and is not a bundle: name a new folder") from error


def copy_bundle(source: Path, target: Path) -> None:
    """Replace a bundle's own files in `target`, once all the new ones have fitted on the disk."""
    target.mkdir(parents=True, exist_ok=True)
    copies = {name: target / f".{name}.new" for name in (*FILES, MANIFEST)}
    try:
        for name, copy in copies.items():
            if (source / name).exists():
                shutil.copyfile(source / name, copy)
        for name, copy in copies.items():
            if (source / name).exists():
                copy.replace(target / name)
            else:
                (target / name).unlink(missing_ok=True)
    finally:
        for copy in copies.values():
            copy.unlink(missing_ok=True)
