"""How far an int8 encoder's scores are from float32's."""

import random
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, islice

import numpy as np
import torch

from heedful.bundle import Bundle
from heedful.errors import BundleError
from heedful.heads import Floats, sigmoid
from heedful.joined import JoinedWindow
from heedful.model import Model
from heedful.runtimes import Runtime
from heedful.text.tokeniser import Tokeniser
from heedful_export.caches import Remembering, running_on
from heedful_export.data import lines
from heedful_export.encoder import Encoder

TOLERANCE, SHARE = 0.02, 0.99
_BATCH = 32
_JOINED_WINDOWS = 100  # each is up to 512 tokens, so fewer are checked than messages


class FloatRuntime:
    """The encoder as it was trained, behind the SDK's runtime interface."""

    def __init__(self, encoder: Encoder, ahead: Iterable[list[int]] = ()) -> None:
        """Sequences named `ahead` are encoded now, in batches, which is several times faster."""
        self._encoder = encoder.eval()
        self._known: dict[tuple[int, ...], Floats] = {}
        for _, group in groupby(sorted(ahead, key=len), len):
            while batch := list(islice(group, _BATCH)):
                self._known.update(zip(map(tuple, batch), self._run(batch), strict=True))

    def encode(self, tokens: list[int]) -> Floats:
        known = self._known.get(tuple(tokens))
        return self._run([tokens])[0] if known is None else known

    @torch.no_grad()
    def _run(self, batch: list[list[int]]) -> Floats:
        return self._encoder(torch.tensor(batch)).numpy()


def scores(model: Model, texts: Sequence[str], runtime: Runtime | None = None) -> Floats:
    """A row of signals for each text, from the model's own runtime or from `runtime`."""
    readings = running_on(runtime or model.runtime, model).read_all(texts)
    return np.array([reading.signals for reading in readings])


def joined_risks(model: Model, texts: Sequence[str], runtime: Runtime | None = None) -> Floats:
    """A row of risks after each text, for a bundle whose window heads read the encoder."""
    reader = running_on(runtime or model.runtime, model)
    window, risks = JoinedWindow(model.manifest.window, reader), []
    for position, text in enumerate(texts):
        window.push(position, model.tokeniser.read(text).tokens)
        risks.append(sigmoid(model.window_heads.logits(window.features())))
    return np.array(risks)


def drift(found: Floats, exact: Floats) -> float:
    """The difference that `SHARE` of the rows stay within, on every one of their scores."""
    largest = np.abs(found - exact).max(axis=1, initial=0)
    return float(np.quantile(largest, SHARE, method="inverted_cdf"))


def sample_texts(count: int = 1000, seed: int = 0) -> list[str]:
    """Some of our training lines. Most show a signal, so they drift more than ordinary chat."""
    files = (path.read_text(encoding="utf-8") for path in sorted(lines.FOLDER.glob("*.tsv")))
    texts = [line.split("\t")[-1] for file in files for line in file.splitlines()[1:]]
    return random.Random(seed).sample(texts, count)


def pieces(tokeniser: Tokeniser, texts: Sequence[str]) -> list[list[int]]:
    return [piece for text in texts for piece in tokeniser.read(text).pieces]


def open_models(bundle: Bundle) -> dict[str, Model]:
    models = {name: Model(bundle, name) for name in bundle.manifest.runtimes}
    return {name: running_on(Remembering(model.runtime), model) for name, model in models.items()}


def check(
    models: Mapping[str, Model], reference: Runtime, texts: Sequence[str]
) -> dict[str, float]:
    """Each runtime's drift on `texts`, if all are within the tolerance."""
    first, drifts = next(iter(models.values())), dict.fromkeys(models, 0.0)
    checks = [(scores, texts)]
    if first.manifest.window_features == "joined" and first.window_heads.names:
        checks.append((joined_risks, texts[:_JOINED_WINDOWS]))
    for measure, sample in checks:
        expected = measure(first, sample, reference)
        for name, model in models.items():
            found = drift(measure(model, sample), expected)
            if not found <= TOLERANCE:
                raise BundleError(
                    f"on {name}, scores drift from float32 by {found:.3f}, and the limit is "
                    f"{TOLERANCE}: train the heads with more regularisation"
                )
            drifts[name] = max(drifts[name], found)
    return drifts
