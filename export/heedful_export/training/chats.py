"""Chats run through the SDK's own model and windows, so that training sees what a phone sees."""

from collections.abc import Iterator, Sequence

import numpy as np
from rich.progress import track

from heedful.heads import Floats
from heedful.joined import JoinedWindow
from heedful.message import Message
from heedful.model import Model, Reading
from heedful.scan import read_whole
from heedful.window import Entry, Windows
from heedful_export.training.compose import Turn

_NO_FEATURES = np.zeros((0, 0), np.float32)


def read(
    model: Model, chats: Sequence[Sequence[Message]], title: str, features: bool = False
) -> list[list[Turn]]:
    """Windows need no message's `features`, which are large."""
    readings = read_whole(model, [m.text for chat in chats for m in chat])
    if not features:
        readings = (reading._replace(features=_NO_FEATURES) for reading in readings)
    return [_turns(chat, readings) for chat in track(chats, title)]


def turns(model: Model, messages: Sequence[Message]) -> list[Turn]:
    return _turns(messages, read_whole(model, [message.text for message in messages]))


def _turns(messages: Sequence[Message], readings: Iterator[Reading]) -> list[Turn]:
    return [Turn(sender_of(message), next(readings)) for message in messages]


def sender_of(message: Message) -> str | None:
    """In a `Turn`, None is the user, so a sender with no name needs one."""
    return None if message.mine else message.sender or "them"


def window_features(model: Model, turns: Sequence[Turn], wanted: Sequence[int]) -> Iterator[Floats]:
    """The features after each of the received turns whose index is `wanted`, in order."""
    manifest, stops = model.manifest, set(wanted)
    windows = Windows(manifest.window, manifest.signals)
    joined = JoinedWindow(manifest.window, model) if manifest.window_features == "joined" else None
    for at, (sender, reading, _) in enumerate(turns):
        entry = Entry(at, sender, at, reading.signals)
        if joined:
            joined.push(at, reading.tokens)
        else:
            windows.add(entry, mine=sender is None)
        if at in stops:
            yield joined.features() if joined else windows.features(sender)
