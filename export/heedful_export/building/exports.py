"""A bundle's encoder files, one for each runtime."""

import logging
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from heedful.bundle import ONNX, Bundle, seal
from heedful.runtimes import ENCODERS
from heedful.text.tokeniser import SPELLING
from heedful_export.building import drift
from heedful_export.building.smoothed import SmoothedEncoder
from heedful_export.caches import replacing
from heedful_export.data.rows import digest
from heedful_export.encoder import Encoder

# Work for the cores that ExecuTorch's export leaves idle, given the folder with the ONNX file.
Beside = Callable[[Path], AbstractContextManager[object]]

_PACKAGES = {"onnx": "onnxruntime", "executorch": "executorch"}
_SMOOTHING_TEXTS = 300


def export_all(
    exact: Encoder, draft: Bundle, runtimes: Sequence[str], cache: Path | None, beside: Beside
) -> None:
    """Add the files to `draft`, and seal it. One that `cache` has is not exported again."""
    folder, manifest, smoothed = draft.folder, draft.manifest, None
    versions = {name: version(_PACKAGES[name]) for name in ENCODERS if name in runtimes}
    inputs = manifest.encoder, manifest.max_tokens, manifest.files[SPELLING], version("heedful")
    for name, release in versions.items():
        path = folder / ENCODERS[name]
        kept = cache and cache / f"export-{digest(repr((inputs, release)))}{path.suffix}"
        if kept and kept.exists():
            shutil.copyfile(kept, path)
            continue
        print(f"Exporting for {name}", file=sys.stderr)
        smoothed = smoothed or _smoothed(exact, draft)
        with _quiet(), beside(folder) if (folder / ONNX).exists() else nullcontext():
            import_module(f"heedful_export.building.{name}").export(smoothed, path)
        if kept:
            with replacing(kept) as partial:
                shutil.copyfile(path, partial)
    seal(folder, replace(manifest, runtimes=versions))


def _smoothed(exact: Encoder, draft: Bundle) -> SmoothedEncoder:
    # Always our own lines: nothing of the caller's texts may end up in the weights.
    samples = drift.pieces(draft.tokeniser(), drift.sample_texts(_SMOOTHING_TEXTS, seed=1))
    return SmoothedEncoder(exact, draft.manifest.max_tokens, samples)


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
