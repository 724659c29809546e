"""A new encoder: from labelled messages to a float32 draft with calibrated heads, then to int8."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from heedful.bundle import HEADS
from heedful.manifest import MANIFEST, Manifest
from heedful.text.tokeniser import PIECE
from heedful_export.building.build import build
from heedful_export.building.exports import Beside
from heedful_export.data import lines
from heedful_export.data.rows import digest
from heedful_export.encoder import Encoder, load_pretrained
from heedful_export.training import message_heads
from heedful_export.training.corpus import USER, Corpus
from heedful_export.training.fine_tune import fine_tune
from heedful_export.training.hardware import DEVICE
from heedful_export.training.prune import narrow
from heedful_export.training.recipe import Recipe
from heedful_export.training.teachers import meanings
from heedful_export.training.vocabulary import write_tokeniser

_PRUNING_ROWS = 1000
_DRIFT_TEXTS = 2000
_CHECKPOINT = "checkpoint.pt"


def build_new(recipe: Recipe, corpus: Corpus, out: Path, work: Path, beside: Beside) -> None:
    """Write a bundle that has message heads only. Whatever `work` has of it is not done again."""
    # Named by all that it depends on, so that other data or settings never resume from it.
    same = replace(recipe, ordinary_chats=1, composed_chats=1, false_warnings=None)
    draft = work / f"encoder-{digest(repr((replace(same, runtimes=Recipe.runtimes), corpus)))}"
    if not (draft / MANIFEST).exists():
        write_draft(recipe, corpus, draft, work)
        (draft / _CHECKPOINT).unlink(missing_ok=True)
    texts = [example.text for example in corpus.validation]
    texts = random.Random(recipe.seed).sample(texts, min(len(texts), _DRIFT_TEXTS))
    build(
        draft,
        draft,
        out,
        runtimes=recipe.runtimes,
        texts=texts,
        soften=True,
        cache=work,
        beside=beside,
    )


def write_draft(recipe: Recipe, corpus: Corpus, folder: Path, cache: Path) -> None:
    """Fill `folder` with a Hugging Face encoder and its heads. The manifest comes last."""
    model = load_pretrained(recipe.encoder, recipe.layers)
    folder.mkdir(parents=True, exist_ok=True)
    # Word lists ship in the bundle as plain text, so the user's rows stay out of them.
    public = [e.text for e in corpus.train if e.source not in (USER, "foreign")]
    public += [row.text for row in lines.english()]
    tokeniser = write_tokeniser(recipe.encoder, model, public, recipe.vocabulary, folder)
    if recipe.feed_forward:
        sampled = corpus.train[:: 1 + len(corpus.train) // _PRUNING_ROWS]
        pieces = [p for e in sampled for p in tokeniser.read(e.text).pieces]
        narrow(model, recipe.feed_forward, pieces)
    pooling = recipe.pooling or ("mean" if recipe.freeze else "query")
    encoder = Encoder(model, pooling).to(DEVICE)
    if recipe.freeze:
        features, owners = message_heads.encode(encoder, tokeniser, corpus.train)
        heads = message_heads.fit(features, owners, corpus.train, corpus.signals)
    else:
        wanted = None
        if recipe.keep_meaning:
            texts = [example.text for example in corpus.train]
            wanted = torch.from_numpy(meanings(texts, recipe.encoder, cache)).to(DEVICE)
        heads = fine_tune(encoder, tokeniser, corpus, wanted, recipe, folder / _CHECKPOINT)
    features, owners = message_heads.encode(encoder, tokeniser, corpus.validation)
    calibrated = message_heads.calibrate(heads, features, owners, corpus.validation, corpus.signals)
    np.savez(folder / HEADS, allow_pickle=False, **calibrated)
    model.save_pretrained(folder)
    joined = recipe.window_features == "joined"
    Manifest(
        pooling=pooling,
        dimension=model.config.hidden_size,
        max_tokens=model.config.max_position_embeddings if joined else PIECE + 2,
        window_features=recipe.window_features,
        signals=corpus.signals,
    ).write(folder)
