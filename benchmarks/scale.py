"""A million messages, in 10,000 open conversations or one scan: python benchmarks/scale.py

The encoder's cost does not depend on what came before, so it is left out: a few thousand texts are
read once, and their readings are used again. Each job has a process of its own, on Linux.
"""

import random
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

import typer

from heedful import Detector
from heedful.chats import read_chats
from heedful.scan import scan

TEXTS = 3000


def cached(texts: list[str], state_dir: str | None = None) -> Detector:
    detector = Detector.load(state_dir=state_dir)
    readings = {text: detector.model.read(text) for text in texts}
    # A copy, or every window would share the same few arrays, and memory would look too small.
    detector.model.read = lambda text: (r := readings[text])._replace(tracked=r.tracked.copy())
    return detector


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
        detector = cached(texts, folder if stored else None)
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
        if stored:
            print(f"  state: {sum(p.stat().st_size for p in Path(folder).iterdir()) / 1e6:.0f} MB")
        detector.close()


def one_scan(texts: list[str], messages: int) -> None:
    detector, draw = cached(texts), random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "chat.txt")).open("w", encoding="utf-8") as file:
            for n in range(messages):
                file.write(f"14/03/2024, 21:05 - Person {n % 7}: {draw.choice(texts)}\n")
        with measured("Reading and scanning one WhatsApp export", messages):
            (found,) = scan(detector, read_chats(path))
    assert len(found.messages) == messages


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
    for size in (messages // 10, messages):
        apart(one_scan, texts, size)


if __name__ == "__main__":
    typer.run(main)
