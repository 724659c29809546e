"""The contact-risk signals, and warnings on ordinary chat with a few of them placed in it."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

import numpy as np
from quality_bench import Bench
from sklearn.feature_extraction.text import TfidfVectorizer

from heedful import Detector, Message
from heedful.command import printable
from heedful.signals import CONTACT_RISK, SEEN, URGENT
from heedful_export.data import lines, suites
from heedful_export.evaluation.chats import replay, warned_at
from heedful_export.evaluation.messages import Ranking

TRIALS = 100
SPREADS = (20, 100, 400)  # messages from the first line to the last
MARGIN = 30  # ordinary messages after the last line, since the vote needs five from the sender
GRADUAL = [name for name in CONTACT_RISK if name not in URGENT]  # blackmail warns at once


def signals(bench: Bench, fired: Path | None) -> None:
    written, ordinary = suites.contact(), bench.ordinary()
    rows, table, short = suites.unseen(written), [], []
    scores = bench.signals([row.text for row in rows], CONTACT_RISK)
    novel = _unlike_training([row.text for row in rows])
    firing = bench.signals(ordinary, CONTACT_RISK) >= SEEN
    for name, column, fires in zip(CONTACT_RISK, scores.T, firing.T, strict=True):
        ranking = Ranking([row.labels[name] for row in rows], column)
        figures = {key: ranking.figures()[key] for key in ("precision", "recall", "auc")}
        short += [f"{name} {k} {v:.3f}" for k, v in figures.items() if k != "auc" and not v >= 0.85]
        novel_recall = np.mean(column[novel & ranking.labels] >= SEEN)
        cells = (f"{figure:.3f}" for figure in [*figures.values(), novel_recall])
        table.append([f"`{name}`", ranking.labels.sum(), *cells, f"{1000 * fires.mean():.2f}"])
    title = f"Contact risk on {len(rows):,} lines ({len(written) - len(rows)} more are in training)"
    header = ["Signal", "Lines", "Precision", "Recall", "AUC"]
    header += [f"Recall on novel lines ({novel.mean():.0%} are)", "Per 1,000 ChitChat messages"]
    bench.table(title, header, table)
    bench.target("Contact risk: precision and recall 0.85", "; ".join(short) or "all", not short)
    if fired:
        found = (f"{CONTACT_RISK[s]}\t{printable(ordinary[m])}\n" for s, m in np.argwhere(firing.T))
        fired.write_text("".join(found), encoding="utf-8")


def grooming(bench: Bench) -> None:
    mixes = {"none": (0, 0), "one kind, once": (1, 1), "one kind, five times": (1, 5)}
    mixes |= {f"{kinds} kinds, once each": (kinds, 1) for kinds in range(2, 6)}
    warned = {
        name: [warned_share(bench, bench.detector, *mix, spread) for spread in SPREADS]
        for name, mix in mixes.items()
    }
    for name, mix in mixes.items():
        warned[name].append(warned_share(bench, bench.detector, *mix, max(SPREADS), bare=True))
    header = ["Lines placed", *(f"Over {spread} messages" for spread in SPREADS)]
    header.append(f"Over {max(SPREADS)} with no sign of their own")
    rows = [[name, *(f"{share:.0%}" for share in shares)] for name, shares in warned.items()]
    bench.table(f"Composed chats warned of grooming, of {bench.scaled(TRIALS)} each", header, rows)
    alone = max(warned["one kind, once"][-1], warned["one kind, five times"][-1])
    bench.target("One kind alone does not warn", f"up to {alone:.0%} do", alone == 0)


def warned_share(
    bench: Bench, detector: Detector, kinds: int, times: int, spread: int, bare: bool = False
) -> float:
    """Single test lines, in a random order, from the other person in held-out ChitChat.

    With `bare`, the ordinary messages that show a contact risk of their own are left out.
    """
    warned = []
    for trial in range(bench.scaled(TRIALS)):
        random = Random(trial)
        start = random.randrange(len(long_chat()) - max(SPREADS) - MARGIN)
        chat = long_chat()[start : start + spread + MARGIN]
        if bare:
            shown = bench.signals([message.text for message in chat], CONTACT_RISK).max(axis=1)
            chat = [message for message, most in zip(chat, shown, strict=True) if most < SEEN]
        signs = [
            t for k in random.sample(GRADUAL, kinds) for t in random.sample(lines_of(k), times)
        ]
        for at, line in zip(np.linspace(0, spread, len(signs), dtype=int), signs, strict=True):
            chat[at] = Message(line, "them")
        warned.append(bool(warned_at(replay(detector, chat), "grooming")))
    return np.mean(warned)


@cache
def long_chat() -> list[Message]:
    """The long held-out chats end to end, as if with one person."""
    return [replace(m, sender="them") for chat in suites.ordinary_chats() for m in chat.messages]


@cache
def lines_of(signal: str) -> list[str]:
    rows = suites.unseen(suites.contact())
    return [row.text for row in rows if row.labels[signal] == sum(row.labels.values()) == 1]


def _unlike_training(texts: list[str]) -> np.ndarray:
    """Models wrote both sets, and they repeat themselves. A novel line has no close match."""
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4))
    trained = vectoriser.fit_transform(row.text for row in lines.english())
    return (vectoriser.transform(texts) @ trained.T).max(axis=1).toarray().ravel() < 0.6
