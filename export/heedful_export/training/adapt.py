"""Moving a bundle's message heads towards new labels, without losing the warnings that it gave.

A head fitted to the new rows alone fires twice as often on ordinary chat. Thresholds then rise to
keep false warnings rare, and half the true warnings go. So each head is also held to its own
earlier scores, on ordinary chat and on the bundle's public examples.
"""

import logging
from collections.abc import Sequence

import numpy as np
from rich.progress import track

from heedful.errors import InputError
from heedful.heads import Floats, sigmoid
from heedful.model import Model
from heedful.scan import read_whole
from heedful_export.data.rows import draw
from heedful_export.training.anchored import FOLDS, Rows, cross_validated
from heedful_export.training.corpus import Corpus, Example

_MOST_UNREAD = 0.2
_PUBLIC_WEIGHT = 4  # of a public example, where an ordinary message weighs 1
_NEW_WEIGHT = 1000  # of the new rows together, so that no number of them outweighs the rest
_CLEAR, _LEAST_CHANCE = 0.03, 0.08  # an ordinary message that scores less is only sampled


def adapt(model: Model, corpus: Corpus, ordinary: Floats) -> dict[str, Floats]:
    """A new head for each of the corpus's signals. Its validation part is never read."""
    read, heads = _read(model, corpus.train), {}
    for signal in track(corpus.signals, "Fitting heads"):
        if not (own := [(e, pieces) for e, pieces in read if signal in e.labels]):
            raise InputError(f"the encoder reads no row that labels {signal}: pass an --encoder")
        head, draws = model.heads[signal], np.array([example.draws for example, _ in own])
        anchors, pulls = _anchors(head, model.bundle.warmup(signal)[0], ordinary)
        rows = Rows(
            np.concatenate([*(pieces for _, pieces in own), anchors]),
            np.array([len(pieces) for _, pieces in own] + [1] * len(anchors)),
            np.append([example.labels[signal] for example, _ in own], _scores(head, anchors)),
        )
        weights = np.append(draws, pulls * draws.sum() / _NEW_WEIGHT)
        folds = [int(FOLDS * draw(e.text.lower())) for e, _ in own] + [-1] * len(anchors)
        heads[signal] = cross_validated(head, rows, weights, np.array(folds))
    return heads


def _read(model: Model, examples: Sequence[Example]) -> list[tuple[Example, Floats]]:
    """Those with tokens, and their features. The SDK scores the others 0, whatever the heads."""
    readings, read, unread = read_whole(model, [example.text for example in examples]), [], 0
    for example, reading in zip(track(examples, "Reading messages"), readings, strict=True):
        unread += not reading.understood
        if reading.tokens:
            read.append((example, reading.features))
    if unread > _MOST_UNREAD * len(examples):
        logging.getLogger(__name__).warning(
            f"The encoder cannot read {unread / len(examples):.0%} of the rows. For other "
            "languages, pass --encoder google-bert/bert-base-multilingual-cased."
        )
    return read


def _anchors(head: Floats, public: Floats, ordinary: Floats) -> tuple[Floats, np.ndarray]:
    """Features whose scores should stay, and their weights. A sample stands for the quiet ones."""
    chances = np.clip(_scores(head, ordinary) / _CLEAR, _LEAST_CHANCE, 1)
    drawn = np.random.default_rng(0).random(len(ordinary)) < chances
    weights = np.append(np.full(len(public), _PUBLIC_WEIGHT), 1 / chances[drawn])
    return np.concatenate([public, ordinary[drawn]]), weights


def _scores(head: Floats, features: Floats) -> Floats:
    return sigmoid(features @ head[:-1] + head[-1])
