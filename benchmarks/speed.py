"""The cost of `chat.received()` on one thread, beside the peers: python benchmarks/speed.py"""

import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import peers
import typer
from rich.console import Console
from rich.table import Table

from heedful import Detector
from heedful_export.data.chitchat import conversations

WINDOW = 50
TURN = 50  # contestants take turns of this many messages, so that all meet the same machine


class Line(NamedTuple):
    chat: str
    id: int
    sender: str
    text: str
    window: str  # the last messages up to this one, joined


def real_chat(messages: int) -> list[Line]:
    """ChitChat's test chats that fill a window, in order, cut to 200 messages each."""
    chats = (chat[:200] for chat in conversations("test") if len(chat) >= WINDOW)
    lines = (
        Line(str(n), at, sender, text, " ".join(t for _, t in chat[: at + 1][-WINDOW:]))
        for n, chat in enumerate(chats)
        for at, (sender, text) in enumerate(chat)
    )
    return list(islice(lines, messages))


def receiver(detector: Detector) -> Callable[[Line], object]:
    return lambda line: detector.conversation(line.chat).received(line.text, line.sender, line.id)


def on_text(peer: peers.Peer) -> Callable[[Line], object]:
    return lambda line: peer([line.text])


def milliseconds(run: Callable[[Line], object], line: Line) -> float:
    """The whole process's CPU time, so that a thread that saves state counts too."""
    start = time.process_time()
    run(line)
    return 1000 * (time.process_time() - start)


def race(runs: dict[str, Callable[[Line], object]], lines: list[Line]) -> dict[str, list[float]]:
    bert, times = peers.float_bert(), {name: [] for name in [*runs, "BERT float32, joined window"]}
    for at in range(0, len(lines), TURN):
        turn = lines[at : at + TURN]
        for name, run in runs.items():
            run(Line("warm-up", at, "sam", "hello there", ""))
            times[name] += [milliseconds(run, line) for line in turn]
        # BERT is too slow to run after every message, so it takes one window from each turn.
        window = turn[np.random.default_rng(at).integers(len(turn))]
        times["BERT float32, joined window"].append(
            milliseconds(lambda line: bert([line.window]), window)
        )
    return times


def main(bundle: Path | None = None, messages: int = 3000) -> None:
    with tempfile.TemporaryDirectory() as state, Detector.load(bundle, state_dir=state) as saving:
        ours = {
            "heedful": receiver(Detector.load(bundle)),
            "heedful, state_dir": receiver(saving),
            "heedful, ExecuTorch": receiver(Detector.load(bundle, runtime="executorch")),
        }
        theirs = {
            "Xenova MiniLM-L6 int8": on_text(peers.xenova()),
            "stock MiniLM-L6, ExecuTorch": on_text(peers.executorch_minilm()),
            "toxic-bert int8": on_text(peers.toxic_bert()),
        }
        times = race(ours | theirs, real_chat(messages))
    table = Table("ms a message", "mean", "median", "99%", *(f"mean ÷ {name}" for name in ours))
    for name, taken in times.items():
        figures = [np.mean(taken), *np.percentile(taken, [50, 99])]
        ratios = [np.mean(taken) / np.mean(times[our]) for our in ours]
        table.add_row(name, *(f"{f:.3f}" for f in figures), *(f"{r:.2f}" for r in ratios))
    Console(width=130).print(table)


if __name__ == "__main__":
    typer.run(main)
