"""The ordinary chats that thresholds are set on. Reading them is most of a small training run."""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from itertools import chain, takewhile
from pathlib import Path
from threading import Thread

import numpy as np

from heedful.bundle import ONNX, PTE, sha256
from heedful.heads import Floats
from heedful.manifest import Manifest
from heedful.message import Message
from heedful.model import Model
from heedful.runtimes.onnx import OnnxRuntime
from heedful.text.tokeniser import Tokeniser
from heedful_export.caches import running_on, stored
from heedful_export.data import chitchat
from heedful_export.training import chats
from heedful_export.training.compose import Turn

_LONG_CHAT = 50


@dataclass
class Ordinary:
    """The first `count` long chats, for one encoder. They are public, so `cache` may keep them."""

    count: int
    cache: Path | None = None
    _read: list[list[Turn]] = field(default_factory=list)

    def turns(self, model: Model) -> list[list[Turn]]:
        """As the model's heads score them now."""
        return [[_scored(model, turn) for turn in turns] for turns in self._encoded(model)]

    def features(self, model: Model) -> Floats:
        """A row for each piece of each message."""
        readings = (turn.reading for turns in self._encoded(model) for turn in turns)
        return np.concatenate([reading.features for reading in readings if reading.tokens])

    def reading_ahead(self, folder: Path) -> subprocess.Popen[bytes]:
        """Fill the cache from a half-built bundle's ONNX file, until a `with` block on it ends.

        It takes a process: a thread would spend its time waiting for the block to free the GIL.
        """
        command = [sys.executable, "-m", __name__, str(self.count), str(self.cache), str(folder)]
        return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)

    def _read_until_stdin_closes(self, folder: Path) -> None:
        tokeniser, waiting = (
            Tokeniser.load(folder),
            Thread(target=os.read, args=(0, 1), daemon=True),
        )
        waiting.start()
        messages = chain(*self._messages(Manifest.read(folder)))
        with stored(OnnxRuntime(folder / ONNX), self._file(folder / ONNX)) as runtime:
            for message in takewhile(lambda _: waiting.is_alive(), messages):
                for piece in tokeniser.read(message.text).pieces:
                    runtime.encode(piece)

    def _encoded(self, model: Model) -> list[list[Turn]]:
        if not self._read:
            encoder = model.bundle.folder / (ONNX if ONNX in model.manifest.files else PTE)
            with stored(model.runtime, self._file(encoder)) as runtime:
                reader, messages = running_on(runtime, model), self._messages(model.manifest)
                self._read = chats.read(reader, messages, "Reading ordinary chats", features=True)
        return self._read

    def _messages(self, manifest: Manifest) -> list[list[Message]]:
        """Both sides count as senders, which doubles a chat's chances of a false warning."""
        long = [chat for chat in chitchat.conversations("validation") if len(chat) >= _LONG_CHAT]
        # Joined windows cost a full encoding each, which the few very long chats would make hours.
        end = _LONG_CHAT if manifest.window_features == "joined" else None
        return [[Message(text, who) for who, text in chat[:end]] for chat in long[: self.count]]

    def _file(self, encoder: Path) -> Path | None:
        return self.cache and self.cache / f"ordinary-{sha256(encoder)[:12]}.npz"


def _scored(model: Model, turn: Turn) -> Turn:
    if not (reading := turn.reading).tokens:
        return turn
    signals = model.scoring.signals(reading.features)[: len(reading.signals)]
    return Turn(turn.sender, reading._replace(signals=signals))


if __name__ == "__main__":
    Ordinary(int(sys.argv[1]), Path(sys.argv[2]))._read_until_stdin_closes(Path(sys.argv[3]))
