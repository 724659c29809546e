"""Each command from start to exit, on two sizes of input: python benchmarks/speed_commands.py

Other scripts time `scan` on each format, saved state, feedback, updates and the server.
"""

import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path

import typer
from typer.main import get_command

from heedful_export.data import suites

SIZES = (1000, 10_000)
COMMANDS = {
    "score": "heedful score texts.txt",
    "evaluate": "heedful-export evaluate rows.csv",
    "train, keeping the encoder": "heedful-export train rows.csv --out kept",
    "train --freeze": "heedful-export train rows.csv --layers 3 --freeze --out frozen",
    "train": "heedful-export train rows.csv --layers 3 --epochs 1 --out tuned",
    "simulate": "heedful-research simulate --data rows.csv --devices {size} --json",
    "demo": "heedful-demo --replay chat.jsonl --screenshot chat.png",
}


def seconds(words: list[str], folder: Path | None = None) -> tuple[float, float]:
    """By the wall clock, and of CPU."""
    program, before = Path(sys.executable).with_name(words[0]), _cpu()
    env, start = os.environ | {"SDL_VIDEODRIVER": "offscreen"}, time.perf_counter()
    subprocess.run([program, *words[1:]], cwd=folder, env=env, stdout=subprocess.PIPE, check=True)
    return time.perf_counter() - start, _cpu() - before


def _cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def write_inputs(folder: Path, size: int) -> None:
    rows = suites.sample(suites.MESSAGES["twitter"](), size)
    with (folder / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        cells = ((row.text, int(row.labels["abuse"])) for row in rows)
        csv.writer(file).writerows([("text", "label"), *cells])
    (folder / "texts.txt").write_text("\n".join(row.text for row in rows), encoding="utf-8")
    said = (json.dumps({"sender": f"user {n % 5}", "text": r.text}) for n, r in enumerate(rows))
    (folder / "chat.jsonl").write_text("\n".join(said), encoding="utf-8")


def helps() -> None:
    taken = {}
    for point in distribution("heedful").entry_points:
        for name in ["", *getattr(get_command(import_module(point.module).app), "commands", [])]:
            words = [point.name, *name.split(), "--help"]
            taken[" ".join(words)] = seconds(words)[0]
    slowest, bare = max(taken, key=taken.get), seconds(["python", "-c", "import typer.rich_utils"])
    print(
        f"Slowest of {len(taken)}: {slowest}, {taken[slowest]:.2f} s. typer alone {bare[0]:.2f} s"
    )


def main(only: list[str] | None = None) -> None:
    helps()
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            write_inputs(Path(folder), size)
            for name in only or COMMANDS:
                wall, cpu = seconds(COMMANDS[name].format(size=size).split(), Path(folder))
                print(f"{name}, {size:,} rows: {wall:.1f} s, {cpu:.1f} s of CPU", flush=True)


if __name__ == "__main__":
    typer.run(main)
