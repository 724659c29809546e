"""Throughput, start-up, memory and long chats: python benchmarks/speed_scale.py

Run it on an idle Linux machine: throughput and start-up are measured by the wall clock.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import peers
import typer

from heedful import Detector
from heedful_export.data.chitchat import conversations

BATCH = 32
OUR_START = """
import sys, heedful
heedful.Detector.load(*sys.argv[1:]).score(["nobody likes you"])
"""
THEIR_START = f"""
from transformers import pipeline
pipeline("text-classification", "{peers.TOXIC_BERT}")("nobody likes you")
"""
LONG_CHAT = 60_000  # more ids than a conversation remembers


def python(code: str, bundle: Path | None = None, stdin: str = "") -> tuple[float, str]:
    """The seconds that a new process takes, and what it prints."""
    command = [sys.executable, "-c", code, *([bundle] if bundle else [])]
    # Offline, so that the peer is not charged for asking the hub about files that it has.
    env, start = os.environ | {"HF_HUB_OFFLINE": "1"}, time.perf_counter()
    done = subprocess.run(command, input=stdin, env=env, capture_output=True, text=True, check=True)
    return time.perf_counter() - start, done.stdout


def throughput(detector: Detector, texts: list[str]) -> None:
    start, cpu = time.perf_counter(), time.process_time()
    detector.score(texts)
    seconds = time.perf_counter() - start
    ours, cores = len(texts) / seconds, (time.process_time() - cpu) / seconds

    # The peer gets every core, and batches of similar length: a fortieth of the sorted batches.
    peer, ordered = peers.toxic_bert(threads=len(os.sched_getaffinity(0))), sorted(texts, key=len)
    batches = [ordered[at : at + BATCH] for at in range(20 * BATCH, len(texts), 40 * BATCH)]
    start = time.perf_counter()
    for batch in batches:
        peer(batch)
    theirs = sum(map(len, batches)) / (time.perf_counter() - start)
    print(f"score: {ours:,.0f} messages a second on {cores:.1f} cores")
    print(f"toxic-bert int8, batched: {theirs:,.0f} a second. Ratio {ours / theirs:.1f}")


def start_up(bundle: Path | None) -> None:
    from transformers import pipeline

    pipeline("text-classification", peers.TOXIC_BERT)  # downloads it
    pairs = [(python(OUR_START, bundle)[0], python(THEIR_START)[0]) for _ in range(3)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    print(f"first score: {ours:.2f} s, toxic-bert {theirs:.2f} s. Ratio {theirs / ours:.1f}")


def main(bundle: Path | None = None, messages: int = 100_000) -> None:
    test = [text for chat in conversations("test") for _, text in chat]
    texts, detector = list(islice(cycle(test), messages)), Detector.load(bundle)
    throughput(detector, texts)
    start_up(bundle)
    script = Path(__file__).with_name("speed_long_chat.py").read_text(encoding="utf-8")
    print(python(script, bundle, "\n".join(map(json.dumps, texts[:LONG_CHAT])))[1], end="")


if __name__ == "__main__":
    typer.run(main)
