"""Whole conversations at each sensitivity: false warnings, and what is caught for them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from quality_bench import Bench, of
from quality_conda import MEDIAN, matches
from quality_contact import lines_of, long_chat, warned_share

from heedful import Detector, Message
from heedful.settings import SENSITIVITIES
from heedful.signals import KINDS
from heedful_export.data import suites
from heedful_export.data.rows import Chat
from heedful_export.evaluation.chats import replay
from heedful_export.evaluation.measure import detect


def presets(bench: Bench) -> None:
    columns = [_ordinary(bench, name) | _caught(bench, bench.at(name)) for name in SENSITIVITIES]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    bench.table("The sensitivities", ["", *(f"`{name}`" for name in SENSITIVITIES)], rows)


def _ordinary(bench: Bench, sensitivity: str) -> dict[str, str]:
    detector = bench.at(sensitivity)
    warned = _kinds_warned(detector, bench.sample(suites.ordinary_chats()))
    share = np.mean([bool(kinds) for kinds in warned])
    figure = f"{share:.1%} ({of([bool(kinds) for kinds in warned])})"
    if sensitivity == "balanced":
        bench.target("At most 1% of long ChitChat chats get a warning", figure, share <= 0.01)
    figures = {"ChitChat chats of 50 or more with a warning": figure}
    figures |= {f"of them, {kind}": str(sum(kind in kinds for kinds in warned)) for kind in KINDS}
    messages = long_chat()[: bench.scaled(len(long_chat()))]
    counts = _dismissing(detector, messages)
    for kind in KINDS:
        name = f"False {kind} warnings per 10,000 messages of one chat of {len(messages):,}"
        figures[name] = f"{10_000 * counts[kind] / len(messages):.1f}"
    for topic in ("family", "friends", "coming_out"):
        chats = [chat for chat in suites.harmless_chats() if chat.name.startswith(topic)]
        warned = _kinds_warned(detector, chats)
        named = "".join(f", {kind}" for kind in sorted(set().union(*warned)))
        figures[f"Harmless chats warned: {topic}"] = of([bool(kinds) for kinds in warned]) + named
    return figures


def _caught(bench: Bench, detector: Detector) -> dict[str, str]:
    conda = detect(detector, matches(bench), MEDIAN)["bullying"].figures()
    alone = [Chat("", [Message(line)], {}) for line in lines_of("blackmail")]
    blackmail = np.mean(["grooming" in kinds for kinds in _kinds_warned(detector, alone)])
    return {
        "CONDA: positive matches warned": f"{conda['recall']:.0%}",
        "CONDA: negative matches warned": f"{conda['false_alarm_rate']:.0%}",
        "Composed, one kind five times in 100": f"{warned_share(bench, detector, 1, 5, 100):.0%}",
        "Composed, 3 kinds in 100 messages": f"{warned_share(bench, detector, 3, 1, 100):.0%}",
        "Composed, 4 kinds in 100 messages": f"{warned_share(bench, detector, 4, 1, 100):.0%}",
        "One blackmail line warns at once": f"{blackmail:.0%}",
    }


def _kinds_warned(detector: Detector, chats: Sequence[Chat]) -> list[set[str]]:
    return [{w.kind for r in replay(detector, chat.messages) for w in r.warnings} for chat in chats]


def _dismissing(detector: Detector, messages: Sequence[Message]) -> Counter[str]:
    """Warnings by kind. Each is dismissed, as a false one would be, so that it hides no other."""
    chat, counts = detector.conversation("long"), Counter()
    for message in messages:
        for warning in chat.add(message).warnings:
            counts[warning.kind] += 1
            chat.dismiss(warning)
    return counts
