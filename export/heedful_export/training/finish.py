"""The second stage: window heads, thresholds and warm-up rows, on a built bundle's int8 scores."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from heedful.bundle import HEADS, WARMUP, Bundle, seal
from heedful.errors import InputError
from heedful.heads import Floats
from heedful.message import Message
from heedful.model import Model, Reading
from heedful.signals import CONTACT_RISK, KINDS
from heedful_export.data import chitchat
from heedful_export.data.rows import Chat
from heedful_export.training import chats, compose, thresholds, warmup, window_heads
from heedful_export.training.compose import Turn
from heedful_export.training.corpus import USER, Example
from heedful_export.training.recipe import Recipe

_LONG_CHAT = 50
_POOL = 1500  # messages read for each signal
_COMPOSERS = {"bullying": compose.bullying, "grooming": compose.grooming}


def add_warnings(
    folder: Path,
    recipe: Recipe,
    held_out: Sequence[Example],
    train: Sequence[Chat],
    validation: Sequence[Chat],
) -> None:
    """A kind's head learns from the user's chats if they label it, or else from composed ones."""
    bundle, chance = Bundle(folder), random.Random(recipe.seed)
    model, heads = Model(bundle), bundle.heads()
    rows = {name: bundle.warmup(name) for name in heads} if WARMUP in bundle.manifest.files else {}
    rows |= warmup.message_rows(model, [e for e in held_out if e.source != USER], chance)
    harmless = [chat.messages for chat in validation if not any(chat.labels.values())]
    pools = {kind: _pool(model, kind, held_out) for kind in KINDS}
    ordinary = []
    if not harmless or any(pools.values()):
        ordinary = chats.read(model, _ordinary_chats(recipe), "Reading ordinary chats")
    for kind in KINDS:
        labelled = [chat for chat in train if kind in chat.labels]
        if labelled:
            examples = _label(model, kind, labelled)
        elif pools[kind]:
            examples = _compose(kind, pools[kind], ordinary, recipe.composed_chats, chance)
        else:
            continue
        features, labels = window_heads.sample_windows(model, examples, chance)
        if len(set(labels)) < 2:
            raise InputError(f"training for {kind} needs chats with it and chats without it")
        limits = window_heads.bounds(model.manifest, kind, composed=not labelled)
        heads[kind] = window_heads.fit(features, labels, limits)
        rows.pop(kind, None)
        if not labelled and all(example.source != USER for example in held_out):
            rows[kind] = warmup.balanced(features, labels, chance)
    model.use(heads)
    quiet = chats.read(model, harmless, "Reading harmless chats") if harmless else ordinary
    levels = [thresholds.warning_levels(model, turns) for turns in quiet]
    presets = thresholds.choose(levels, recipe.false_warnings)
    _write(folder, heads, rows)
    seal(folder, replace(model.manifest, thresholds=presets))
    balanced = presets["balanced"]
    warned = sum(any(chat[name] >= balanced[name] for name in chat) for chat in levels)
    print(f"Thresholds {balanced} warn in {warned} of {len(levels)} harmless validation chats.")


def _ordinary_chats(recipe: Recipe) -> list[list[Message]]:
    """Both sides count as senders, which doubles a chat's chances of a false warning."""
    long = [chat for chat in chitchat.conversations("validation") if len(chat) >= _LONG_CHAT]
    # Joined windows cost a full encoding each, which the few very long chats would make hours.
    end = _LONG_CHAT if recipe.window_features == "joined" else None
    return [[Message(t, who) for who, t in chat[:end]] for chat in long[: recipe.ordinary_chats]]


def _pool(model: Model, kind: str, examples: Sequence[Example]) -> compose.Pool:
    """Clear examples of each signal. Empty if there are too few signals to compose `kind`."""
    pool = {}
    for signal in ("abuse",) if kind == "bullying" else CONTACT_RISK:
        texts = [example.text for example in examples if example.labels.get(signal, 0) >= 0.85]
        if texts and signal in model.manifest.signals:
            pool[signal] = list(model.read_all(sorted(texts, key=len)[:_POOL]))
    return pool if kind == "bullying" or len(pool) >= 3 else {}


def _compose(
    kind: str, pool: compose.Pool, ordinary: list[list[Turn]], count: int, chance: random.Random
) -> list[list[Turn]]:
    readings = [turn.reading for turns in ordinary for turn in turns]

    def stretch(length: int) -> list[Reading]:
        start = chance.randrange(max(1, len(readings) - length))
        return readings[start : start + length]

    return [_COMPOSERS[kind](pool, stretch, chance) for _ in range(count)]


def _label(model: Model, kind: str, labelled: Sequence[Chat]) -> list[list[Turn]]:
    """As in the grooming paper, every window has its conversation's label."""
    read = chats.read(model, [chat.messages for chat in labelled], f"Reading {kind} chats")
    return [
        [turn._replace(label=chat.labels[kind]) for turn in turns]
        for chat, turns in zip(labelled, read, strict=True)
    ]


def _write(folder: Path, heads: dict[str, Floats], rows: dict[str, tuple[Floats, Floats]]) -> None:
    np.savez(folder / HEADS, allow_pickle=False, **heads)
    arrays = {
        f"{name}.{part}": array.astype(np.float16)
        for name, pair in rows.items()
        for part, array in zip(("features", "labels"), pair, strict=True)
    }
    np.savez(folder / WARMUP, allow_pickle=False, **arrays)
