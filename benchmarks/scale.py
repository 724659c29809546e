"""A million messages, in 10,000 conversations or one file: python benchmarks/scale.py

Each job has a process of its own, on Linux. All of them together take about half an hour.
"""

import os
import random
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, redirect_stdout
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

import typer

from heedful import Detector
from heedful.cli import app

TEXTS = 50_000


@contextmanager
def measured(job: str, messages: int) -> Iterator[None]:
    start = time.process_time()
    yield
    cost = (time.process_time() - start) / messages * 1e6
    # Not `ru_maxrss`, which would count what the parent held when it started this process.
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    print(f"| {job} | {messages:,} | {cost:.0f} | {peak / 1e6:.0f} |", flush=True)


def conversations(texts: list[str], messages: int, burst: int, stored: bool) -> None:
    """Each gets 100 messages, a fifth of them the user's own, in bursts in a random order."""
    count, draw, warned = messages // 100, random.Random(0), set()
    visits = list(range(count)) * (100 // burst)
    draw.shuffle(visits)
    with tempfile.TemporaryDirectory() as folder:
        detector = Detector.load(state_dir=folder if stored else None)
        job = f"{count:,} conversations, {burst} at a visit, {'on disk' if stored else 'in memory'}"
        with measured(job, messages):
            for visit, number in enumerate(visits):
                chat = detector.conversation(f"chat {number}")
                for id in range(visit * burst, (visit + 1) * burst):
                    if id % 5 == 0:
                        chat.sent(draw.choice(texts), f"m{id}")
                    elif chat.received(draw.choice(texts), "sam", f"m{id}").warnings:
                        warned.add(chat.name)
            detector.flush()
        assert len(detector.conversations()) == count
        assert all(detector.conversation(name).warnings for name in warned)
        detector.close()
        if stored:
            size, start = sum(p.stat().st_size for p in Path(folder).iterdir()), time.perf_counter()
            with Detector.load(state_dir=folder):
                print(f"  {size / 1e6:.0f} MB, loaded in {time.perf_counter() - start:.1f} s")


def command(texts: list[str], messages: int, name: str) -> None:
    """`heedful scan` of one WhatsApp export, or `heedful score` of bare lines."""
    draw, start = random.Random(0), "14/03/2024, 21:05 - Person {}: " if name == "scan" else ""
    with tempfile.TemporaryDirectory() as folder, Path(os.devnull).open("w") as nowhere:
        with (path := Path(folder, "chat.txt")).open("w", encoding="utf-8") as file:
            file.writelines(f"{start.format(n % 7)}{draw.choice(texts)}\n" for n in range(messages))
        with measured(f"heedful {name}", messages), redirect_stdout(nowhere):
            app([name, str(path)], standalone_mode=False)


def apart(job: Callable[..., None], *arguments: object) -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(job, *arguments).result()


def main(messages: int = 1_000_000) -> None:
    from heedful_export.data.chitchat import conversations as chitchat

    said = (" ".join(text.split()) for chat in chitchat("test") for _, text in chat)
    texts = list(islice(filter(None, said), TEXTS))
    print("| Job | Messages | CPU, µs a message | Peak memory, MB |\n|---|---|---|---|", flush=True)
    for stored in (False, True):
        for size, burst in ((messages // 10, 1), (messages // 10, 20), (messages, 20)):
            apart(conversations, texts, size, burst, stored)
    for name in ("scan", "score"):
        for size in (messages // 10, messages):
            apart(command, texts, size, name)


if __name__ == "__main__":
    typer.run(main)
