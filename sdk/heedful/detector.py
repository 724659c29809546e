"""The SDK's entry point."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from heedful.bundle import Bundle
from heedful.conversation import Conversation
from heedful.errors import BundleError, InputError
from heedful.model import Model
from heedful.settings import Settings
from heedful.state import StateError, Unavailable
from heedful.state.shelf import Shelf

# Storage, learning and the network are imported when first used, to keep start-up quick.
if TYPE_CHECKING:
    from heedful.learning.device import Device
    from heedful.learning.learner import Learner
    from heedful.privacy.plans import Plan
    from heedful.privacy.status import Preview, PrivacyStatus
    from heedful.sharing import Outcome, Server

RETENTION_DAYS = 180


class Detector:
    """One model for any number of conversations, from any number of threads."""

    def __init__(
        self,
        model: Model,
        settings: Settings,
        state_dir: str | os.PathLike[str] | None = None,
        retention_days: float = RETENTION_DAYS,
    ) -> None:
        if not retention_days > 0:
            raise InputError(f"retention_days must be above 0, got {retention_days}")
        self.model, self.settings = model, settings
        folder = None if state_dir is None else Path(state_dir).expanduser().resolve()
        self._state_dir, self._retention_days = folder, retention_days
        self._lock = threading.Lock()
        self._made_learner: Learner | None = None
        self._shelf = Shelf(model, settings) if folder is None else self._stored_shelf(folder)

    @classmethod
    def load(
        cls,
        bundle: str | os.PathLike[str] | None = None,
        *,
        state_dir: str | os.PathLike[str] | None = None,
        retention_days: float = RETENTION_DAYS,
        runtime: str | None = None,
        sensitivity: str = "balanced",
        window: int | None = None,
        skepticism: int | None = None,
        thresholds: Mapping[str, float] | None = None,
    ) -> Detector:
        """Load a bundle's folder or zip, or the bundled model. This opens no connection.

        Without `state_dir` nothing is written, and conversations end with the process.
        """
        opened = Bundle(bundle)
        settings = Settings.of(opened.manifest, sensitivity, window, skepticism, thresholds)
        model = Model(opened, runtime)
        if settings.thresholds.keys() - model.heads.keys():
            raise BundleError("the bundle has a threshold for a head that it lacks: build it again")
        return cls(model, settings, state_dir, retention_days)

    def conversation(self, name: str) -> Conversation:
        """The conversation of this name, begun if it is new."""
        if not isinstance(name, str | int):
            raise InputError(f"a conversation's name must be a str, got {type(name).__name__}")
        return Conversation(name, self._shelf, self._learner)

    def conversations(self) -> list[str]:
        """The names of those that hold a message, open or stored."""
        return self._shelf.names()

    def score(self, texts: Iterable[str]) -> list[dict[str, float]]:
        """Each text's signals, outside any conversation."""
        if isinstance(texts, str):
            raise InputError("score takes a list of texts: write score([text])")
        names = self.model.manifest.signals
        readings = self.model.read_all(texts)
        return [dict(zip(names, reading.signals.tolist(), strict=True)) for reading in readings]

    def forget(self, name: str | None = None) -> None:
        """Erase one conversation, or all, with the feedback on it. The budget stays spent."""
        self._shelf.forget(name)
        if self._made_learner is not None:
            self._made_learner.forget(name)

    def reset_personalisation(self) -> None:
        """Erase all feedback, and score with the shared heads again."""
        self._learner().forget(None)

    def opt_in(self, plan: Plan | None = None, days: tuple[float, float] = (30, 90)) -> None:
        """Record the user's consent to share, from a date drawn within `days` from now."""
        from heedful.privacy.plans import WholeDevice

        self.device.opt_in(WholeDevice() if plan is None else plan, days)

    def opt_out(self) -> None:
        """Share nothing more, not even an update that is waiting."""
        self.device.opt_out()

    def privacy(self) -> PrivacyStatus:
        return self.device.status(self._learner().feedback.count())

    def preview(self) -> Preview:
        """What an update holds, to show the user. This spends nothing."""
        return self.device.preview()

    def contribute(self, server: Server, now: bool = False) -> Outcome:
        """Take new heads, and send an update if one is due. `now` does not wait for its date."""
        from heedful.sharing import contribute

        return contribute(self.device, server, now=now)

    def refresh(self, server: Server) -> Outcome:
        """Take new heads, and send no update. This needs no opt-in."""
        from heedful.sharing import refresh

        return refresh(self.device, server)

    @property
    def device(self) -> Device:
        """What a client of the server needs, for an app that brings its own transport."""
        from heedful.learning.device import Device

        return Device(self._learner())

    def flush(self) -> None:
        """Write the windows now. Call this when the app is paused."""
        self._shelf.save()

    def close(self) -> None:
        self.flush()
        if self._made_learner is not None:
            self._made_learner.folder.close()

    def __enter__(self) -> Detector:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _learner(self) -> Learner:
        from heedful.learning.learner import Learner
        from heedful.state.folder import Folder

        with self._lock:
            if self._made_learner is None:
                folder = Folder(self._state_dir)
                self._made_learner = Learner(self.model, folder, self._retention_days)
            return self._made_learner

    def _stored_shelf(self, folder: Path) -> Shelf:
        import logging

        from heedful.state.archive import Archive
        from heedful.state.stored_shelf import StoredShelf

        archive = Archive(folder, lambda: self._learner().folder.database, self._retention_days)
        try:
            database = archive.database
        except Unavailable as error:  # every later use tries again
            logging.getLogger("heedful").warning("the state is not loaded yet: %s", error)
        else:
            with suppress(StateError):  # later writes prune too
                database.atomically(archive.prune)
        return StoredShelf(self.model, self.settings, archive)
