"""The SDK's entry point."""

import os
import threading
from collections.abc import Iterable, Mapping

from heedful.bundle import Bundle
from heedful.conversation import Conversation
from heedful.errors import InputError
from heedful.model import Model
from heedful.settings import Settings


class Detector:
    """One model for any number of conversations, from any number of threads."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self.model, self.settings = model, settings
        self._conversations: dict[str, Conversation] = {}
        self._lock = threading.Lock()

    @classmethod
    def load(
        cls,
        bundle: str | os.PathLike[str] | None = None,
        *,
        runtime: str | None = None,
        sensitivity: str = "balanced",
        window: int | None = None,
        skepticism: int | None = None,
        thresholds: Mapping[str, float] | None = None,
    ) -> "Detector":
        """Load a bundle's folder or zip, or the bundled model. This opens no connection."""
        opened = Bundle(bundle)
        settings = Settings.of(opened.manifest, sensitivity, window, skepticism, thresholds)
        return cls(Model(opened, runtime), settings)

    def conversation(self, name: str) -> Conversation:
        """The conversation of this name, begun if it is new."""
        with self._lock:
            if name not in self._conversations:
                self._conversations[name] = Conversation(name, self.model, self.settings)
            return self._conversations[name]

    def forget(self, name: str | None = None) -> None:
        """Erase one conversation, or all of them."""
        with self._lock:
            if name is None:
                self._conversations.clear()
            else:
                self._conversations.pop(name, None)

    def score(self, texts: Iterable[str]) -> list[dict[str, float]]:
        """Each text's signals, outside any conversation."""
        if isinstance(texts, str):
            raise InputError("score takes a list of texts: write score([text])")
        names = self.model.manifest.signals
        readings = self.model.read_all(texts)
        return [dict(zip(names, reading.signals.tolist(), strict=True)) for reading in readings]
