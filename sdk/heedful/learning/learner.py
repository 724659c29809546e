"""Which heads a device scores with: the bundle's, then released ones, then the user's own."""

import hashlib
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np

from heedful.errors import InputError
from heedful.heads import Floats
from heedful.history import History, Moment
from heedful.learning.feedback import Example, Feedback
from heedful.learning.personal import MESSAGE_TRUST, WINDOW_TRUST, Correction, Trust, whitening
from heedful.learning.rows import PREFIXES, deciding
from heedful.learning.space import fixed
from heedful.learning.task import bundle_id
from heedful.learning.voters import voted_windows
from heedful.model import Model, Reading
from heedful.scoring import PERSONAL
from heedful.signals import BULLYING
from heedful.state import StateError, snapshot
from heedful.state.folder import Folder, Notes


class Learner:
    def __init__(self, model: Model, folder: Folder, retention_days: float) -> None:
        self.model, self.folder, self.notes = model, folder, Notes(folder.database)
        self.feedback = Feedback(folder.database, snapshot.encoding(model), retention_days)
        self.bundle_id = bundle_id(model.bundle)
        self._lock = threading.RLock()
        self.versions = dict.fromkeys(model.heads, 0)
        released = {}
        for head in model.heads:
            self.versions[head], released[head] = self._stored(head)
        with suppress(StateError):  # stale rows are never read, so a full disk can wait
            self.feedback.prune()
        self._refit(released)

    def judge_message(self, chat: str, reading: Reading, hurt: bool, named: Iterable[str]) -> None:
        signals, features = self.model.manifest.signals, reading.features
        named = [named] if isinstance(named, str) else list(named)
        if not set(named) <= set(signals):
            raise InputError(f"signals must be among {', '.join(signals)}")
        # A message that hurt is abuse of some kind. One that was fine is of no kind.
        heads = [head for head in signals if head in (*named, *(["abuse"] if hurt else BULLYING))]
        examples = [
            Example(head, deciding(features, self.model.heads[head]), bool(hurt))
            for head in (heads if reading.tokens else [])
        ]
        self.feedback.add(chat, hashlib.sha256(features.tobytes()).hexdigest()[:16], examples)
        self._refit()

    def judge_window(
        self, chat: str, item: str, kind: str, history: History, moment: Moment | None, harm: bool
    ) -> None:
        """There is no moment for a warning raised with an earlier encoder, and nothing to learn."""
        if moment is None:
            return
        examples = [Example(kind, moment.features, bool(harm))]
        for features in voted_windows(self.model, history, moment) if kind == "bullying" else ():
            examples.append(Example(kind, features, bool(harm), prefix=True))
        # Grooming is there from the start. Bullying is not: its first parts teach false warnings.
        # Harmless chats' first parts count too, or else a short window would itself look harmful.
        for share in PREFIXES if kind == "grooming" else ():
            earlier = history.near(share * moment.position, moment.sender)
            if earlier is not None and earlier.position < moment.position:
                examples.append(Example(kind, earlier.features, bool(harm), prefix=True))
        self.feedback.add(chat, item, examples)
        self._refit()

    def forget(self, chat: str | None) -> None:
        self.feedback.erase(chat)
        self._refit()

    def checked(self, head: str, weights: Floats) -> Floats:
        """`weights`, if they could be this head's."""
        if head not in self.model.heads:
            raise InputError(f"this bundle has no head named {head!r:.40}")
        weights, current = np.array(weights, np.float32), self.model.heads[head]
        if weights.shape != current.shape or not (np.abs(weights) < 1e6).all():
            raise InputError(
                f"the head {head} must be {len(current)} numbers, each under a million"
            )
        own = fixed(self.model.bundle, head, len(current))
        if (weights[own] != current[own]).any():
            raise InputError(f"the head {head} moves the weights on the user's own messages")
        return weights

    def install(self, head: str, weights: Floats, version: int) -> None:
        weights, key = self.checked(head, weights), self._key(head)

        def store() -> None:
            held = max(self.versions[head], self._stored(head)[0])
            if version <= self.versions[head] or version < held:
                raise InputError(f"version {version} of {head} is not newer than {held}")
            self.notes.set(key, {"version": version, "weights": weights.tolist()})

        with self._lock:
            self.folder.database.atomically(store)
            self.versions[head] = version
            self._refit({head: weights})

    def _stored(self, head: str) -> tuple[int, Floats]:
        """The released head and its version, or else the bundle's own."""
        if (release := self.notes.get(self._key(head))) is None:
            return 0, self.model.heads[head]
        return release["version"], np.array(release["weights"], np.float32)

    def _refit(self, released: Mapping[str, Floats] | None = None) -> None:
        with self._lock:
            shared, signals = {**self.model.heads, **(released or {})}, self.model.manifest.signals
            personal = [head for head in PERSONAL if head in shared]
            self.model.use(
                shared,
                self._correct([h for h in personal if h in signals], shared, MESSAGE_TRUST),
                self._correct([h for h in personal if h not in signals], shared, WINDOW_TRUST),
            )

    def _correct(
        self, heads: list[str], shared: Mapping[str, Floats], trust: Trust
    ) -> Correction | None:
        answers = {h: self.feedback.rows(h, len(shared[h]) - 1, prefixes=False) for h in heads}
        if not any(len(rows.labels) for rows in answers.values()):
            return None
        return Correction.fit(answers, shared, whitening(self.model.bundle, tuple(heads)), trust)

    def _key(self, head: str) -> str:
        return f"head {self.bundle_id} {head}"
