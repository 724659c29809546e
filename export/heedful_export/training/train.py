"""From labelled data to a finished bundle."""

import random
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from heedful.bundle import Bundle
from heedful.errors import InputError
from heedful.manifest import MANIFEST
from heedful_export.building.build import build
from heedful_export.building.folder import check_replaceable, copy_bundle
from heedful_export.data.rows import Chat, Row, digest, draw
from heedful_export.training.corpus import USER, Example, gather
from heedful_export.training.draft import write_draft
from heedful_export.training.finish import add_warnings
from heedful_export.training.recipe import Recipe

_DRIFT_TEXTS = 2000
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
    base: Path | None = None,
) -> HeldOut:
    """Write a bundle to `out`. Run again with the same `work`, it goes on where it stopped.

    Given chats alone, it keeps the encoder and signals of `base` and fits window heads.
    """
    check_replaceable(out)
    staged = work / "bundle"
    shutil.rmtree(staged, ignore_errors=True)
    held_out: list[Example] = []
    if rows or recipe.sources:
        held_out = _train_messages(recipe, rows, work, staged)
    elif not chats:
        raise InputError("there is nothing to train on: pass a data file, or a recipe with sources")
    else:
        kept = Bundle(base)
        if kept.manifest.window_features != recipe.window_features:
            raise InputError("other window features need a new encoder: pass a --recipe")
        copy_bundle(kept.folder, staged)
    fitting, validation, test = split_chats(chats, recipe.validation)
    add_warnings(staged, recipe, held_out, fitting, validation)
    copy_bundle(staged, out)
    return HeldOut([Row(e.text, e.labels) for e in held_out if e.source == USER], test)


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


def _train_messages(recipe: Recipe, rows: Sequence[Row], work: Path, staged: Path) -> list[Example]:
    corpus = gather(recipe, rows, work)
    # Named by all that it depends on, so that other data or settings never resume from it.
    later = {"ordinary_chats": 1, "composed_chats": 1, "false_warnings": 0.5, "runtimes": ()}
    draft = work / f"encoder-{digest(repr((replace(recipe, **later), corpus)))}"  # type: ignore[arg-type]
    if not (draft / MANIFEST).exists():
        write_draft(recipe, corpus, draft, work)
    texts = [example.text for example in corpus.validation]
    texts = random.Random(recipe.seed).sample(texts, min(len(texts), _DRIFT_TEXTS))
    build(draft, draft, staged, runtimes=recipe.runtimes, texts=texts, soften=True)
    return corpus.validation
