"""Gather the SDK, the demo and a bundle's .pte into buildozer's source folder.

It needs only the standard library, so it runs in buildozer's environment.
"""

import argparse
import json
import re
import shutil
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SDK = HERE.parent / "sdk" / "heedful"
_MARK = ".staged"  # only a folder with this in it is ever emptied
_BUNDLE = ("manifest.json", "vocab.txt", "spelling.json", "heads.npz", "warmup.npz", "encoder.pte")
_DESKTOP_ONLY = shutil.ignore_patterns("__pycache__", "default_bundle", "cli.py", "onnx.py")


def stage(bundle: Path, out: Path, demo: bool = True) -> None:
    _check(bundle)
    if (out / _MARK).exists():
        shutil.rmtree(out)
    elif out.exists() and any(out.iterdir()):
        sys.exit(f"error: {out} holds other files: pass an empty folder as --out")
    staged_bundle = out / "heedful" / "default_bundle"
    staged_bundle.mkdir(parents=True)
    (out / _MARK).touch()
    shutil.copytree(SDK, out / "heedful", ignore=_DESKTOP_ONLY, dirs_exist_ok=True)
    for name in _BUNDLE:
        if (bundle / name).exists():
            shutil.copy(bundle / name, staged_bundle)
    if demo:
        shutil.copytree(HERE / "heedful_demo", out / "heedful_demo", ignore=_DESKTOP_ONLY)
        shutil.copy(HERE / "main.py", out)


def _check(bundle: Path) -> None:
    try:
        exporter = json.loads((bundle / "manifest.json").read_bytes())["runtimes"]["executorch"]
        (bundle / "encoder.pte").stat()
    except (OSError, ValueError, KeyError):
        sys.exit(f"error: {bundle} is not a bundle's folder with encoder.pte: pass one as --bundle")
    exporter = exporter.partition("+")[0]
    (aar,) = re.findall(r"executorch-android:(\S+)", (HERE / "buildozer.spec").read_text())
    if aar != exporter:
        sys.exit(
            f"error: ExecuTorch {exporter} exported this bundle, but buildozer.spec names the "
            f"{aar} AAR: change it to {exporter}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bundle", type=Path, default=SDK / "default_bundle", help="its folder")
    parser.add_argument("--out", type=Path, default=HERE / "staged")
    parser.add_argument("--sdk-only", action="store_true", help="for an app of your own")
    options = parser.parse_args()
    stage(options.bundle, options.out, demo=not options.sdk_only)
    print(f"staged in {options.out}")
