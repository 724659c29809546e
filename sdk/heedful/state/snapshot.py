"""A conversation's history as JSON, and back. A joined window's tokens are text, and stay out."""

import base64
import hashlib
import json
from dataclasses import astuple
from typing import Any

import numpy as np

from heedful.heads import Floats
from heedful.history import DIGEST_SIZE, History, Moment
from heedful.model import Model
from heedful.results import ChatWarning, Evidence
from heedful.settings import Settings
from heedful.window import Entry, Window


def encoding(model: Model) -> str:
    """Stored features are only valid with a model for which this is the same."""
    manifest = model.manifest
    parts = [manifest.encoder, manifest.dimension, manifest.window_features, manifest.signals]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def dump(history: History, model: Model) -> str:
    alarm, senders = history.alarm, history.windows.senders
    windows = [history.windows.room, history.windows.own, *senders.values()]
    entries = history.entries()
    fields = {
        "encoding": encoding(model),
        "columns": model.scoring.columns,
        "position": history.position,
        "risks": history.risks,
        "entries": [[e.id, e.sender, e.position, e.causes] for e in entries],
        "signals": _text(np.array([entry.signals for entry in entries])),
        "senders": list(senders),
        "windows": [_dump_window(window) for window in windows],
        "warnings": [astuple(warning) for warning in alarm.warnings.values()],
        "dismissed": list(alarm.dismissed),
        "standing": list(alarm.standing),
        "told": list(alarm.told.items()),
        "salt": history.salt.hex(),
        "ids": list(history.seen),
        "digests": b"".join(history.seen.values()).hex(),
        "milestones": [_dump_moment(moment) for moment in history.milestones],
        "warned": [[id, _dump_moment(moment)] for id, moment in history.warned.items()],
    }
    return json.dumps(fields, separators=(",", ":"))


def restore(snapshot: str, model: Model, settings: Settings) -> History:
    """Signals are probabilities, and carry over to a new encoder by name. Features do not."""
    fields, history = json.loads(snapshot), History(model, settings)
    history.position, history.salt = fields["position"], bytes.fromhex(fields["salt"])
    history.risks = {kind: fields["risks"].get(kind, 0.0) for kind in history.risks}
    digests = np.frombuffer(bytes.fromhex(fields["digests"]), f"V{DIGEST_SIZE}").tolist()
    history.seen = dict(zip(fields["ids"], digests, strict=True))
    _restore_windows(history, fields, model.scoring.columns, settings.window)
    alarm = history.alarm
    for id, kind, evidence, urgent in fields["warnings"]:
        alarm.warnings[id] = ChatWarning(id, kind, Evidence(*map(tuple, evidence)), urgent)
    alarm.dismissed = set(fields["dismissed"])
    alarm.standing = {(cause, sender) for cause, sender in fields["standing"]}
    alarm.told = {(kind, sender): position for (kind, sender), position in fields["told"]}
    if fields["encoding"] == encoding(model):
        history.milestones = [_moment(*moment) for moment in fields["milestones"]]
        history.warned = {id: _moment(*moment) for id, moment in fields["warned"]}
    return history


def _dump_window(window: Window) -> list[object]:
    remembered = [[signal, entry.position] for signal, entry in window.remembered.items()]
    return [[e.position for e in window.entries], remembered, _text(window.strengths[-1])]


def _restore_windows(
    history: History, fields: dict[str, Any], columns: tuple[str, ...], size: int
) -> None:
    stored = fields["columns"]
    rename = (np.array(stored)[:, None] == np.array(columns)).astype(np.float32)
    signals = _floats(fields["signals"]).reshape(-1, len(stored)) @ rename
    entries = {
        position: Entry(id, sender, position, row, tuple(causes))
        for (id, sender, position, causes), row in zip(fields["entries"], signals, strict=True)
    }
    senders = {sender: Window(size, len(columns)) for sender in fields["senders"]}
    history.windows.senders = senders
    windows = [history.windows.room, history.windows.own, *senders.values()]
    for window, (positions, remembered, memory) in zip(windows, fields["windows"], strict=True):
        window.entries.extend(entries[position] for position in positions[:size])
        if window.entries:
            window.strengths[: len(window.entries)] = np.square([e.signals for e in window.entries])
        window.strengths[-1] = _floats(memory) @ rename
        window.remembered = {
            columns.index(stored[signal]): entries[position]
            for signal, position in remembered
            if stored[signal] in columns
        }


def _dump_moment(moment: Moment) -> list[object]:
    return [moment.position, moment.sender, _text(moment.features)]


def _moment(position: int, sender: str | None, features: str) -> Moment:
    return Moment(position, sender, _floats(features))


def _text(array: Floats) -> str:
    return base64.b64encode(array.astype("<f4").tobytes()).decode()


def _floats(text: str) -> Floats:
    return np.frombuffer(base64.b64decode(text), "<f4")
