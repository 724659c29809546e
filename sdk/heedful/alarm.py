"""Deciding when risks become a warning, and keeping one episode to one warning."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from heedful.results import ChatWarning, Evidence
from heedful.settings import Settings
from heedful.signals import EVIDENCE, SEEN, URGENT
from heedful.window import Entry, Window, Windows

MAX_WARNINGS = 100

Topic = tuple[str, str | None]  # a kind or an urgent signal, and a sender


class Alarm:
    """One conversation's warnings. The model never withdraws one; only the user dismisses it."""

    def __init__(self, settings: Settings, signals: Sequence[str]) -> None:
        self._settings, self._signals = settings, signals
        self.warnings: dict[int, ChatWarning] = {}
        self.dismissed: set[int] = set()
        self.standing: set[Topic] = set()  # what the user has been warned of in this episode
        self.told: dict[Topic, int] = {}  # evidence up to this position is not new

    def check(
        self, entry: Entry, scores: Mapping[str, float], windows: Windows
    ) -> tuple[ChatWarning, ...]:
        """Cast the newest entry's votes from its signals and risks. Return what they raise."""
        over = [name for name, level in self._settings.thresholds.items() if scores[name] >= level]
        if not over:
            return ()
        entry.causes = tuple(dict.fromkeys(over + [URGENT[c] for c in over if c in URGENT]))
        window = windows.senders[entry.sender]
        for cause in entry.causes:
            if not any(cause in older.causes for older in islice(window.entries, 1, None)):
                self.standing.discard((cause, entry.sender))  # a quiet window ends an episode
        return tuple(self._raise(entry, window, windows.room))

    def dismiss(self, id: int, position: int) -> None:
        """Stay quiet about this warning's senders until evidence comes after `position`."""
        if id in self.dismissed:
            return
        warning = self.warnings[id]
        self.dismissed.add(id)
        causes = [warning.kind, *(s for s, kind in URGENT.items() if kind == warning.kind)]
        for sender in warning.evidence.senders:
            self.standing -= {(cause, sender) for cause in causes}
            self.told[warning.kind, sender] = position

    def summarise(self, merged: Sequence[ChatWarning], after: int) -> None:
        """Put merged warnings in the place of all those raised since the id `after`."""
        kept = [warning for warning in self.warnings.values() if warning.id <= after]
        self.warnings = {w.id: w for w in sorted([*kept, *merged], key=lambda w: w.id)}

    def _raise(self, entry: Entry, window: Window, room: Window) -> Iterator[ChatWarning]:
        for kind in EVIDENCE:
            if kind not in entry.causes:
                continue
            urgent = {(c, entry.sender) for c in entry.causes if URGENT.get(c) == kind}
            if urgent - self.standing:
                self.standing |= urgent
                cited = self._showing(kind, window) or [entry]
                yield self._warn(kind, cited, entry.position, urgent=True)
            elif (kind, entry.sender) not in self.standing and (
                cited := self._voted(kind, window, room) or self._pile_on(kind, room)
            ):
                yield self._warn(kind, cited, entry.position, urgent=False)

    def _pile_on(self, kind: str, room: Window) -> list[Entry]:
        """Many senders, each too little to warn of alone. Contact risk is never added up so."""
        cited = self._voted(kind, room, room) if kind == "bullying" else []
        others = [entry for entry in cited if (kind, entry.sender) not in self.standing]
        enough = len(others) >= min(len(cited), self._settings.vote.skepticism)
        return others if enough else []

    def _voted(self, kind: str, window: Window, room: Window) -> list[Entry]:
        """The evidence, if the window's vote passes and some of that evidence is new."""
        vote = self._settings.vote
        voters = list(islice(window.entries, vote.span))[::-1]
        if not vote.level([kind in entry.causes for entry in voters]):
            return []
        if showing := self._showing(kind, window):
            return showing if any(self._is_new(kind, entry) for entry in showing) else []
        if self._showing(kind, room) and kind == "bullying":
            return []  # a bystander, whose windows were raised by what others wrote
        # No single message is clear, so the votes themselves are the evidence.
        cited = [entry for entry in voters if kind in entry.causes and self._is_new(kind, entry)]
        return cited if len(cited) >= vote.skepticism else []

    def _is_new(self, kind: str, entry: Entry) -> bool:
        return entry.position > self.told.get((kind, entry.sender), 0)

    def _showing(self, kind: str, window: Window) -> list[Entry]:
        return [entry for entry in window.witnesses() if self._shown(kind, entry)]

    def _shown(self, kind: str, entry: Entry) -> list[str]:
        pairs = zip(self._signals, entry.signals.tolist(), strict=True)
        return [name for name, p in pairs if p >= SEEN and name in EVIDENCE[kind]]

    def _warn(self, kind: str, cited: list[Entry], position: int, urgent: bool) -> ChatWarning:
        evidence = Evidence(
            tuple(dict.fromkeys(entry.id for entry in cited)),
            tuple(dict.fromkeys(name for entry in cited for name in self._shown(kind, entry))),
            tuple(dict.fromkeys(entry.sender for entry in cited)),
        )
        for sender in evidence.senders:
            self.standing.add((kind, sender))
            self.told[kind, sender] = position
        warning = ChatWarning(max(self.warnings, default=0) + 1, kind, evidence, urgent)
        self.warnings[warning.id] = warning
        self.warnings.pop(warning.id - MAX_WARNINGS, None)
        self.dismissed.discard(warning.id - MAX_WARNINGS)
        return warning
