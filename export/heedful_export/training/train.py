"""From labelled data to a finished bundle."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from heedful.bundle import HEADS, Bundle, seal
from heedful.errors import InputError
from heedful.model import Model
from heedful.signals import KINDS, URGENT
from heedful_export.building.folder import check_replaceable, copy_bundle
from heedful_export.data.rows import Chat, Row, draw
from heedful_export.training.adapt import adapt
from heedful_export.training.compose import can_compose
from heedful_export.training.corpus import USER, Corpus, gather
from heedful_export.training.finish import add_warnings
from heedful_export.training.ordinary import Ordinary
from heedful_export.training.recipe import Recipe

_TESTED_CHATS = 0.2


@dataclass(frozen=True)
class HeldOut:
    """The user's data that no weight was fitted on. The chats set no threshold either."""

    rows: list[Row]
    chats: list[Chat]


def train(
    recipe: Recipe,
    out: Path,
    work: Path,
    rows: Sequence[Row] = (),
    chats: Sequence[Chat] = (),
    base: Bundle | None = None,
) -> HeldOut:
    """Write a bundle to `out`. Run again with the same `work`, it goes on where it stopped.

    Unless the recipe names an encoder, whatever the data does not label stays as `base` has it.
    """
    check_replaceable(out)
    chats = [chat for chat in chats if chat.labels]
    if not (rows or recipe.sources or chats):
        raise InputError("there is nothing to train on: pass a data file, or a recipe with sources")
    if recipe.encoder and base:
        raise InputError("--base keeps its encoder, but a new one is asked for too: choose one")
    if recipe.encoder and not (rows or recipe.sources):
        raise InputError("a new encoder needs labelled messages: add some, or --public lines")
    fitting, validation, test = split_chats(chats, recipe.validation)
    unseen = _texts(test) - _texts([*fitting, *validation])
    corpus = Corpus([], [], [])
    if rows or recipe.sources:
        corpus = gather(recipe, [row for row in rows if row.text not in unseen], work)
    with TemporaryDirectory(prefix="heedful-") as temporary:
        staged, ordinary = Path(temporary), Ordinary(recipe.ordinary_chats, work)
        if recipe.encoder:
            _say_what_is_lost(corpus.signals, fitting)
            from heedful_export.training.draft import build_new  # only this needs PyTorch

            build_new(recipe, corpus, staged, work, ordinary.reading_ahead)
            add_warnings(staged, recipe, corpus.validation, fitting, validation, ordinary)
        else:
            _adapt(base or Bundle(), corpus, ordinary, staged)
            add_warnings(staged, recipe, [], fitting, validation, ordinary, changed=corpus.signals)
        copy_bundle(staged, out)
    held_out = [Row(e.text, e.labels) for e in corpus.validation if e.source == USER]
    return HeldOut(held_out + [row for row in rows if row.text in unseen], test)


def split_chats(chats: Sequence[Chat], validation: float) -> tuple[list[Chat], ...]:
    """Training, validation and test parts, each with its share of the chats that should warn."""
    parts: tuple[list[Chat], ...] = [], [], []
    for positive in (False, True):
        alike = [chat for chat in chats if any(chat.labels.values()) == positive]
        names = sorted({chat.family or chat.name for chat in alike}, key=draw)
        places = {name: (at + 0.5) / len(names) for at, name in enumerate(names)}
        for chat in alike:
            place = places[chat.family or chat.name]
            parts[(place < _TESTED_CHATS) + (place < _TESTED_CHATS + validation)].append(chat)
    return parts


def _texts(chats: Sequence[Chat]) -> set[str]:
    return {message.text for chat in chats for message in chat.messages}


def _adapt(base: Bundle, corpus: Corpus, ordinary: Ordinary, staged: Path) -> None:
    """Put `base` in `staged`, with the heads that the corpus labels moved."""
    if missing := [name for name in corpus.signals if name not in base.manifest.signals]:
        raise InputError(f"the base bundle has no {missing[0]}: remove that label, or --base")
    for name in base.manifest.files:
        base.path(name)  # what is damaged must not be sealed afresh
    copy_bundle(base.folder, staged)
    if corpus.signals:
        model = Model(base)
        heads = adapt(model, corpus, ordinary.features(model))
        np.savez(staged / HEADS, allow_pickle=False, **model.heads | heads)
        seal(staged, base.manifest)


def _say_what_is_lost(signals: Sequence[str], chats: Sequence[Chat]) -> None:
    labelled = {kind for chat in chats for kind in chat.labels}
    kinds = [kind for kind in KINDS if kind not in labelled and not can_compose(kind, signals)]
    if lost := kinds + [signal for signal in URGENT if signal not in signals]:
        logging.getLogger(__name__).warning(
            "A new encoder knows only what its data labels, so this bundle will NOT warn of %s. "
            "To keep those, add --public lines or --recipe default, or ask for no new encoder.",
            ", ".join(lost),
        )
