"""What a run leaves: the change to the base, after its last finished round."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from heedful.errors import InputError
from heedful.heads import Floats
from heedful_server.silo.ledger import replace_file
from heedful_server.silo.public_model import PublicModel

FORMAT = 1
_LARGEST = 1 << 31  # bytes, unzipped: four times BERT


@dataclass(frozen=True, eq=False)
class Result:
    base: str
    names: tuple[str, ...]
    rounds: int
    change: Floats

    def write(self, path: Path) -> None:
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, format=FORMAT, **vars(self))
        replace_file(path, file.getvalue())

    @classmethod
    def read(cls, path: Path) -> "Result":
        try:
            with path.open("rb") as source, np.load(source, allow_pickle=False) as file:
                if sum(entry.file_size for entry in file.zip.infolist()) > _LARGEST:
                    raise ValueError("too large")
                if (stored := int(file["format"])) <= FORMAT:
                    names, change = tuple(map(str, file["names"])), file["change"]
                    return cls(str(file["base"]), names, int(file["rounds"]), change)
        except (
            ValueError,
            KeyError,
            TypeError,
            EOFError,
            RuntimeError,
            zipfile.BadZipFile,
        ) as error:
            raise InputError(f"{path} is not a run's result, or is damaged") from error
        raise InputError(f"{path} has format {stored}, which is newer: upgrade heedful")

    def check(self, base: PublicModel) -> None:
        if self.base != base.id:
            raise InputError("the result was trained on another base: pass that one as the base")
