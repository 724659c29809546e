"""The windows that led up to a bullying warning.

The head was already sure of the window that warned, so a right warning teaches nothing there. What
it missed is in the windows just before, which voted no while the bullying went on.
"""

from itertools import dropwhile

import numpy as np

from heedful.heads import Floats
from heedful.history import History, Moment
from heedful.model import Model
from heedful.window import Entry, Window, Windows


def voted_windows(model: Model, history: History, moment: Moment) -> list[Floats]:
    """The features of the vote's windows, from its first yes to just before `moment`."""
    warned = (history.alarm.warnings.get(id) for id, m in history.warned.items() if m is moment)
    warning = next(warned, None)
    if history.joined or warning is None or warning.urgent:
        return []
    kept = (entry for window in history.windows.senders.values() for entry in window.entries)
    received = sorted((e for e in kept if e.position <= moment.position), key=_position)
    if not received or received[-1].position != moment.position:
        return []  # the chat has moved on too far
    pile_on = warning.evidence.senders != (moment.sender,)
    cast = [e for e in received if pile_on or e.sender == moment.sender][-model.manifest.span :]
    voters = list(dropwhile(lambda entry: warning.kind not in entry.causes, cast))
    rebuilt = _rebuild(model, received, history.windows.own, voters)
    # What the windows have dropped since then is missing from each of these about equally.
    return [np.maximum(features + moment.features - rebuilt[-1], 0) for features in rebuilt[:-1]]


def _rebuild(model: Model, received: list[Entry], own: Window, wanted: list[Entry]) -> list[Floats]:
    """Keeping every window's features would cost each chat memory, for an answer that is rare."""
    windows, found = Windows(own.entries.maxlen or 0, model.scoring.columns), []
    for entry in sorted([*received, *own.entries], key=_position):
        windows.add(entry, mine=entry in own.entries)
        if entry in wanted:
            found.append(model.scoring.shared_features(windows.features(entry.sender)))
    return found


def _position(entry: Entry) -> int:
    return entry.position
