"""Building a bundle: export, seal, check against float32, and only then write it out."""

import hashlib
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from heedful.bundle import HEADS, WARMUP, Bundle, seal
from heedful.errors import InputError
from heedful.manifest import Manifest
from heedful.runtimes import ENCODERS
from heedful.settings import SENSITIVITIES
from heedful.text.tokeniser import PIECE, SPELLING, VOCABULARY
from heedful_export.building import drift
from heedful_export.building.exports import Beside, export_all
from heedful_export.building.folder import check_replaceable, copy_bundle
from heedful_export.building.soften import soften_heads
from heedful_export.encoder import Encoder, load_pretrained

_PROBE = "Nobody likes you, so don't come to school tomorrow!"


def build(
    encoder: str | Path,
    heads: Path,
    out: Path,
    *,
    runtimes: Sequence[str] = tuple(ENCODERS),
    texts: Sequence[str] | None = None,
    soften: bool = False,
    cache: Path | None = None,
    beside: Beside = nullcontext,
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
        seal(folder, _describe(exact, draft))
        export_all(exact, Bundle(folder), runtimes, cache, beside)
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
        manifest,
        encoder=digest.hexdigest(),
        thresholds=manifest.thresholds or {name: {} for name in SENSITIVITIES},
        probe_tokens=probe,
        probe_features=features,
    )
