"""The appendix's Table 2: an encoder trained on joined windows, with and without oversampling."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path

from heedful.message import Message
from heedful.text.tokeniser import Tokenised, Tokeniser
from heedful_export.encoder import Encoder, load_pretrained
from heedful_export.training import corpus as examples
from heedful_export.training.fine_tune import fine_tune
from heedful_export.training.hardware import DEVICE
from heedful_export.training.message_heads import encode
from heedful_export.training.recipe import Recipe
from heedful_research.experiment.cache import Cache, fingerprint
from heedful_research.experiment.results import Line, Table
from heedful_research.grooming import bert, features, judging, paper
from heedful_research.grooming.corpus import Case, Corpus
from heedful_research.grooming.main_tables import EARLY
from heedful_research.grooming.scale import Scale

WINDOW = 50
_CHUNK = 250  # test chats whose windows are held at once


class Joined(Tokeniser):
    """A window is one piece, of its newest tokens."""

    room: int

    def read(self, text: str) -> Tokenised:
        tokens, understood = self._tokens(text)
        return Tokenised(tokens, understood, [self.frame(tokens[-self.room :])])


def fine_tuned(corpus: Corpus, scale: Scale, cache: Cache) -> Table:
    recipe = Recipe(scale.tuned_encoder, scale.tuned_layers, epochs=scale.tuned_epochs)
    shared, lines = fingerprint(corpus, bert.identity(recipe.encoder)), []
    for prefixes, label in (("none", "Without"), ("positives", "With")):
        runs = []
        for seed in range(scale.tuned_seeds):
            own = replace(recipe, learning_rate=scale.tuned_rate, seed=seed)
            key = fingerprint(shared, own, prefixes)
            run = partial(_run, corpus, own, prefixes != "none", cache.folder / f"{key}.pt")
            with redirect_stdout(sys.stderr):  # training's progress bars
                runs.append(cache.run("fine-tuned", key, run))
        lines.append(Line(label, runs, paper.figures(paper.EARLY, paper.FINE_TUNED[prefixes])))
    departs = (
        f"{recipe.encoder}, layers: {recipe.layers or 'all'}, seeds: {scale.tuned_seeds}, epochs: "
        f"{recipe.epochs}, with the augmentation of heedful-export train. The paper trains all "
        "of BERT, three times."
    )
    columns = {**EARLY, "auc": "AUC"}
    return Table("A fine-tuned encoder (Table 2)", "Oversampling", columns, lines, departs)


def _run(corpus: Corpus, recipe: Recipe, oversample: bool, checkpoint: Path) -> dict[str, float]:
    model = load_pretrained(recipe.encoder, recipe.layers)
    with tempfile.TemporaryDirectory() as folder:
        plain = bert.plain_tokeniser(recipe.encoder, model, Path(folder))
    tokeniser = Joined(plain.normaliser, plain.wordpiece)
    tokeniser.room = model.config.max_position_embeddings - 2
    encoder = Encoder(model, "query" if recipe.layers else "cls").to(DEVICE)
    split = corpus.split(recipe.seed)
    rows = [row for i in split.warmup + split.train for row in _rows(corpus.cases[i], oversample)]
    training = examples.Corpus(rows, [], ["positive"])
    (head,) = fine_tune(encoder, tokeniser, training, None, recipe, checkpoint).cpu().numpy()
    judged = []
    for start in range(0, len(corpus.test), _CHUNK):
        cases = [corpus.cases[index] for index in corpus.test[start : start + _CHUNK]]
        seen, part = _see(encoder, tokeniser, cases), replace(corpus, cases=cases)
        judged += judging.judge(part, seen, range(len(cases)), judging.by_head(head))
    checkpoint.unlink()
    return {**judging.early(corpus, judged, judging.THRESHOLD), "auc": judging.ranking(judged)}


def _rows(case: Case, oversample: bool) -> Iterator[examples.Example]:
    lengths = features.prefix_lengths(case.messages) if oversample and case.positive else []
    for messages in case.segments + [case.messages[:length][-WINDOW:] for length in lengths]:
        yield _example(messages, case.positive)


def _see(encoder: Encoder, tokeniser: Tokeniser, cases: list[Case]) -> list[features.Seen]:
    streams = [messages for case in cases for messages in features.streams(case)]
    # `features.see` expects one more row than messages. Here it is the last window again.
    ends = [(m, min(end, len(m))) for m in streams for end in range(1, len(m) + 2)]
    windows = [_example(messages[max(0, end - WINDOW) : end]) for messages, end in ends]
    rows, owners = encode(encoder, tokeniser, windows)
    parts = rows[owners.argsort()].cpu().split([len(messages) + 1 for messages in streams])
    encoded = (part.numpy() for part in parts)
    return [features.see(case, encoded, None) for case in cases]


def _example(messages: Sequence[Message], positive: bool = False) -> examples.Example:
    text = " ".join(message.text for message in messages)
    return examples.Example(text, {"positive": float(positive)}, examples.USER, 1.0)
