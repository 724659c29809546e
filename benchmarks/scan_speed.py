"""What `heedful scan` and `score` add to the model's own work: python benchmarks/scan_speed.py"""

import csv
import json
import os
import tempfile
import time
from collections import deque
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import typer
from speed import Line, real_chat

from heedful import Detector, cli
from heedful.chats import read_chats


def save(lines: list[Line], folder: Path) -> None:
    """The same chat in each format."""
    pairs = [(line.sender, " ".join(line.text.split())) for line in lines]
    telegram = [{"type": "message", "from": s, "from_id": s, "text": t} for s, t in pairs]
    instagram = [{"sender_name": s, "timestamp_ms": 10**12, "content": t} for s, t in pairs]
    files = {
        "texts": [text for _, text in pairs],
        "chat.txt": [f"{sender}: {text}" for sender, text in pairs],
        "chat.jsonl": [json.dumps({"sender": sender, "text": text}) for sender, text in pairs],
        "chat-whatsapp.txt": [f"14/03/2024, 21:05 - {sender}: {text}" for sender, text in pairs],
        "chat-telegram.json": [json.dumps({"messages": telegram})],
        "chat-instagram.json": [json.dumps({"participants": [], "messages": instagram})],
    }
    for name, content in files.items():
        (folder / name).write_text("\n".join(content), encoding="utf-8")
    with (folder / "chat.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("sender", "text"), *pairs])


def seconds(job: Callable[[], object]) -> tuple[float, float]:
    """Of CPU, and on the clock."""
    cpu, clock = time.process_time(), time.perf_counter()
    with Path(os.devnull).open("w", encoding="utf-8") as nowhere, redirect_stdout(nowhere):
        job()
    return time.process_time() - cpu, time.perf_counter() - clock


def main(messages: int = 20_000) -> None:
    lines, model = real_chat(messages), Detector.load().model
    command = partial(cli.app, standalone_mode=False)
    with tempfile.TemporaryDirectory() as name:
        save(lines, folder := Path(name))
        alone = seconds(lambda: deque((model.read(line.text) for line in lines), maxlen=0))
        jobs = {f"read {p.name}": partial(read_chats, p) for p in sorted(folder.glob("chat*"))}
        jobs["score"] = partial(command, ["score", str(folder / "texts")])
        jobs["scan"] = partial(command, ["scan", str(folder / "chat-whatsapp.txt")])
        print(f"{len(lines):,} messages. The model alone, on one thread: {alone[1]:.1f} s")
        for label, job in jobs.items():
            cpu, clock = seconds(job)
            print(f"{label:<26} CPU {cpu / alone[0]:.3f}×   clock {clock / alone[1]:.3f}×")


if __name__ == "__main__":
    typer.run(main)
