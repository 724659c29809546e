"""Building a bundle: export, seal, check against float32, and only then write it out."""

import hashlib
import logging
import shutil
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from heedful.bundle import HEADS, WARMUP, Bundle, seal
from heedful.errors import InputError
from heedful.manifest import Manifest
from heedful.runtimes import ENCODERS
from heedful.text.tokeniser import PIECE, SPELLING, VOCABULARY
from heedful_export.building import drift
from heedful_export.building.folder import check_replaceable, copy_bundle
from heedful_export.building.smoothed import SmoothedEncoder
from heedful_export.building.soften import soften_heads
from heedful_export.encoder import Encoder, load_pretrained

_PROBE = "Nobody likes you, so don't come to school tomorrow!"
_PACKAGES = {"onnx": "onnxruntime", "executorch": "executorch"}
_SMOOTHING_TEXTS = 300


def build(
    encoder: str | Path,
    heads: Path,
    out: Path,
    *,
    runtimes: Sequence[str] = tuple(ENCODERS),
    texts: Sequence[str] | None = None,
    soften: bool = False,
) -> dict[str, float]:
    """Write a bundle, or raise and write nothing. Returns each runtime's drift on `texts`.

    `heads` is a bundle, or a draft of one that is not sealed. It may also be `out`.
    Training, which fits thresholds afterwards, may `soften` heads that drift a little too far.
    """
    if not runtimes or set(runtimes) - set(ENCODERS):
        raise InputError(f"a runtime is {' or '.join(ENCODERS)}, got {', '.join(runtimes)!r}")
    texts = drift.sample_texts() if texts is None else [text for text in texts if text.strip()]
    if not texts:
        raise InputError("there are no texts to check drift on: pass some messages")
    check_replaceable(out)
    with tempfile.TemporaryDirectory(prefix="heedful-") as temporary:
        folder = Path(temporary)
        draft = _copy_heads(Bundle(heads), folder)
        exact = Encoder(load_pretrained(encoder), draft.manifest.pooling).eval()
        manifest = _describe(exact, draft)
        # Always our own lines: nothing of the caller's texts may end up in the weights.
        samples = drift.pieces(draft.tokeniser(), drift.sample_texts(_SMOOTHING_TEXTS, seed=1))
        smoothed = SmoothedEncoder(exact, manifest.max_tokens, samples)
        with _quiet():
            for name in runtimes:
                exporter = import_module(f"heedful_export.building.{name}")
                exporter.export(smoothed, folder / ENCODERS[name])
        seal(folder, replace(manifest, runtimes={n: version(_PACKAGES[n]) for n in runtimes}))
        reference = drift.FloatRuntime(exact, ahead=drift.pieces(draft.tokeniser(), texts))
        models = drift.open_models(Bundle(folder))
        if soften:
            soften_heads(list(models.values()), reference, texts)
        drifts = drift.check(models, reference, texts)
        copy_bundle(folder, out)
    return drifts


def _copy_heads(source: Bundle, folder: Path) -> Bundle:
    """All of `source` but its encoders. What is sealed is checked, and never sealed afresh."""
    for name in (VOCABULARY, SPELLING, HEADS, WARMUP):
        if name in source.manifest.files:
            shutil.copyfile(source.path(name), folder / name)
        elif (source.folder / name).is_file():
            shutil.copyfile(source.folder / name, folder / name)
    seal(folder, source.manifest)
    return Bundle(folder)


def _describe(exact: Encoder, draft: Bundle) -> Manifest:
    """The draft's manifest with the encoder's digest and probe, if the two belong together."""
    manifest, tokeniser = draft.manifest, draft.tokeniser()
    digest = hashlib.sha256(manifest.pooling.encode() + draft.path(VOCABULARY).read_bytes())
    for weights in exact.parameters():
        digest.update(weights.detach().numpy().tobytes())
    if (
        manifest.encoder not in ("", digest.hexdigest())
        or manifest.dimension != exact.words.embedding_dim
        or max(tokeniser.wordpiece.ids.values()) >= exact.words.num_embeddings
    ):
        raise InputError("the heads were trained on another encoder: pass that one, or train again")
    longest = exact.positions.num_embeddings
    if not PIECE + 2 <= manifest.max_tokens <= longest:
        raise InputError(
            f"max_tokens must be from {PIECE + 2} to {longest}, got {manifest.max_tokens}"
        )
    probe = drift.pieces(tokeniser, [_PROBE])[0]
    features = drift.FloatRuntime(exact).encode(probe).tolist()
    return replace(
        manifest, encoder=digest.hexdigest(), probe_tokens=probe, probe_features=features
    )


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporters warn at length about their own insides. The drift check is the real test."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
