"""The second stage: window heads, thresholds and warm-up rows, on a built bundle's int8 scores."""

import random
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from heedful.bundle import HEADS, WARMUP, Bundle, seal
from heedful.errors import InputError
from heedful.heads import Floats
from heedful.model import Model, Reading
from heedful.signals import KINDS, URGENT
from heedful_export.data.rows import Chat
from heedful_export.training import chats, compose, thresholds, warmup, window_heads
from heedful_export.training.blend import blended, new_share
from heedful_export.training.compose import Turn
from heedful_export.training.corpus import USER, Example
from heedful_export.training.ordinary import Ordinary
from heedful_export.training.recipe import Recipe

_POOL = 1500  # messages read for each signal
_COMPOSERS = {"bullying": compose.bullying, "grooming": compose.grooming}
_FALSE_WARNINGS = 0.01


def add_warnings(
    folder: Path,
    recipe: Recipe,
    held_out: Sequence[Example],
    train: Sequence[Chat],
    validation: Sequence[Chat],
    ordinary: Ordinary | None = None,
    changed: Collection[str] | None = None,
) -> None:
    """A kind's head learns from the user's chats if they label it, or else from composed ones.

    If only the `changed` signals are new, a threshold that rests on nothing new stays as it is.
    """
    bundle, chance = Bundle(folder), random.Random(recipe.seed)
    model, heads = Model(bundle), bundle.heads()
    rows = {name: bundle.warmup(name) for name in heads} if WARMUP in bundle.manifest.files else {}
    rows |= warmup.message_rows(model, [e for e in held_out if e.source != USER], chance)
    ordinary = ordinary or Ordinary(recipe.ordinary_chats)
    rate, refitted = recipe.false_warnings or _FALSE_WARNINGS, []
    harmless = [chat.messages for chat in validation if not any(chat.labels.values())]
    too_few = len(harmless) * rate < 1  # to show that rate, so ordinary chats must show it too
    for kind in KINDS:
        if labelled := [chat for chat in train if kind in chat.labels]:
            examples = _label(model, kind, labelled)
        elif pool := _pool(model, kind, held_out):
            examples = _compose(kind, pool, ordinary.turns(model), recipe.composed_chats, chance)
        else:
            continue
        features, labels = window_heads.sample_windows(model, examples, chance)
        if len(set(labels)) < 2:
            raise InputError(f"training for {kind} needs chats with it and chats without it")
        limits = window_heads.bounds(model.manifest, kind, composed=not labelled)
        head, share = window_heads.fit(features, labels, limits), 1.0
        # Comparing reads every window many times, which joined windows would make hours.
        if labelled and kind in heads and model.manifest.window_features == "signals":
            share = new_share(model, kind, examples, ordinary.turns(model) if too_few else [], rate)
            print(f"The {kind} head is {share:.0%} yours and {1 - share:.0%} the base bundle's.")
            head = blended(heads[kind], head, share)
        heads[kind] = head
        if share or not too_few:  # enough chats can set the threshold of a head that stays
            refitted.append(kind)
        if not labelled and all(example.source != USER for example in held_out):
            rows[kind] = warmup.balanced(features, labels, chance)
        elif share:
            rows.pop(kind, None)
    model.use(heads)
    quiet = {"ordinary chats": ordinary.turns(model)} if too_few else {}
    if harmless:
        quiet["of your harmless chats"] = chats.read(model, harmless, "Reading harmless chats")
    keep = changed is not None and recipe.false_warnings is None
    kept = _unaffected(model, {*(changed or ()), *refitted}) if keep else []
    _write(folder, heads, rows)
    seal(folder, replace(model.manifest, thresholds=thresholds.settle(model, quiet, rate, kept)))


def _unaffected(model: Model, changed: set[str]) -> list[str]:
    """The urgent signals and kinds of warning whose scores rest on none of the `changed` heads."""
    kinds = model.window_heads.names
    steady = [kind for kind in kinds if changed.isdisjoint(window_heads.signals_read(model, kind))]
    return [name for name in (*steady, *URGENT) if name not in changed]


def _pool(model: Model, kind: str, examples: Sequence[Example]) -> compose.Pool:
    """Clear examples of each signal. Empty if there are too few signals to compose `kind`."""
    pool = {}
    for signal in compose.PLACED[kind]:
        texts = [example.text for example in examples if example.labels.get(signal, 0) >= 0.85]
        if texts and signal in model.manifest.signals:
            pool[signal] = list(model.read_all(sorted(texts, key=len)[:_POOL]))
    return pool if compose.can_compose(kind, pool) else {}


def _compose(
    kind: str, pool: compose.Pool, quiet: list[list[Turn]], count: int, chance: random.Random
) -> list[list[Turn]]:
    readings = [turn.reading for turns in quiet for turn in turns]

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
