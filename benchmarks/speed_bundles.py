"""Bundles' sizes and speeds, side by side: python benchmarks/speed_bundles.py BUNDLE..."""

from pathlib import Path

import typer
from speed import milliseconds, real_chat, receiver

from heedful import Detector
from heedful.runtimes import ENCODERS


def main(bundles: list[Path], messages: int = 500) -> None:
    lines = real_chat(messages)
    for runtime, file in ENCODERS.items():
        for bundle in bundles:
            run = receiver(Detector.load(bundle, runtime=runtime))
            mean = sum(milliseconds(run, line) for line in lines) / len(lines)
            size = (bundle / file).stat().st_size / 1e6
            print(f"{bundle}, {runtime}: {size:.1f} MB, {mean:.2f} ms a message")


if __name__ == "__main__":
    typer.run(main)
