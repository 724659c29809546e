"""Public data sets, found in a folder or fetched from their pinned addresses."""

import json
import os
from pathlib import Path

import pooch

from heedful.errors import InputError

PINS = json.loads(Path(__file__).with_name("pins.json").read_text(encoding="utf-8"))


def data_folder() -> Path:
    """Where the sets are kept: `HEEDFUL_DATA`, or the user's cache."""
    return Path(os.environ.get("HEEDFUL_DATA") or pooch.os_cache("heedful"))


def fetch(dataset: str, file: str) -> Path:
    """The path of a public file with the pinned hash, downloaded if it is not there yet."""
    pin = PINS[dataset]["files"][file]
    folder = data_folder() / dataset
    try:
        return Path(pooch.retrieve(pin["url"], pin["sha256"], fname=file, path=folder))
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot get {dataset}/{file} ({type(error).__name__}): "
            f"download {pin['url']} into {folder}, or point HEEDFUL_DATA at a copy"
        ) from error
