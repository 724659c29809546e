"""The paper's features: frozen BERT's [CLS] of the joined window, built as a bundle like any."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from heedful.bundle import HEADS, Bundle
from heedful.heads import Floats
from heedful.joined import JoinedWindow
from heedful.manifest import Manifest
from heedful.message import Message
from heedful.model import MAX_CHARACTERS, Model
from heedful.text.tokeniser import SPELLING, Tokeniser
from heedful_export.building.build import build
from heedful_export.building.drift import FloatRuntime
from heedful_export.encoder import Encoder, load_pretrained
from heedful_export.training.vocabulary import write_tokeniser
from heedful_research.experiment.cache import Cache, encoder_source, fingerprint


def identity(encoder: str) -> str:
    return fingerprint(encoder_source(encoder))


def frozen(encoder: str, cache: Cache, int8: bool) -> Model:
    """The encoder in int8, as a phone would run it, or else in float32."""
    folder = cache.folder / f"bundle-{identity(encoder)}"
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)  # what a stopped run left
        _build(encoder, partial)
        partial.rename(folder)
    model = Model(Bundle(folder))
    if not int8:
        model.runtime = FloatRuntime(Encoder(load_pretrained(encoder), "cls"))
    return model


def plain_tokeniser(encoder: str, model: Any, folder: Path) -> Tokeniser:
    """The encoder's own vocabulary, with no lexicon: the paper undoes no disguised spellings."""
    write_tokeniser(encoder, model, [], None, folder)
    spelling = json.loads((folder / SPELLING).read_bytes()) | {"words": "", "lookalikes": {}}
    (folder / SPELLING).write_text(json.dumps(spelling), encoding="utf-8")
    return Tokeniser.load(folder)


def joined_windows(model: Model, messages: Sequence[Message]) -> Floats:
    """A row after each message, then one for all of them at once."""
    size, rows = model.manifest.window, []
    window, whole = JoinedWindow(size, model), JoinedWindow(len(messages), model)
    for at, message in enumerate(messages):
        tokens = model.tokeniser.read(message.text[-MAX_CHARACTERS:]).tokens
        window.push(at, tokens)
        whole.push(at, tokens)
        rows.append(window.features())
    return np.array([*rows, whole.features() if len(messages) > size else rows[-1]])


def _build(encoder: str, out: Path) -> None:
    model = load_pretrained(encoder)
    width, longest = model.config.hidden_size, model.config.max_position_embeddings
    with tempfile.TemporaryDirectory(prefix="heedful-") as temporary:
        draft = Path(temporary)
        plain_tokeniser(encoder, model, draft)
        # A bundle needs a signal. Only its features are read, so the head is blank.
        np.savez(draft / HEADS, abuse=np.zeros(width + 1, np.float32))
        Manifest(
            pooling="cls",
            dimension=width,
            max_tokens=longest,
            window_features="joined",
            signals=["abuse"],
        ).write(draft)
        build(encoder, draft, out, runtimes=["onnx"], texts=["Good game, everyone."])
