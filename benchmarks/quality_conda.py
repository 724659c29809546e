"""Early detection on CONDA's matches: the same vote over each model's scores."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from quality_bench import TOXIC_BERT, Bench, Scores, cut

from heedful.settings import Settings
from heedful_export.data import suites
from heedful_export.data.rows import Chat
from heedful_export.evaluation.bootstrap import bootstrap
from heedful_export.evaluation.chats import Detection, Outcome, replay
from heedful_export.evaluation.measure import detect

MEDIAN = 14  # lines in a CONDA match
FOLDS = 5
RATES = (0.01, 0.05, 0.1)
COLUMNS = ("false_alarm_rate", "recall", "f1", "speed")


def matches(bench: Bench) -> list[Chat]:
    chats = suites.CHATS["conda-matches"]()
    pairs = list(zip(chats[::2], chats[1::2], strict=True))
    return [chat for pair in bench.sample(pairs) for chat in pair]


def early_detection(bench: Bench) -> None:
    chats, settings = matches(bench), bench.detector.settings
    toxic = bench.abuse(TOXIC_BERT, [message.text for chat in chats for message in chat.messages])
    toxic = np.split(toxic, np.cumsum([len(chat.messages) for chat in chats])[:-1])
    risks = {
        "heedful": [
            [r.risks["bullying"] for r in replay(bench.detector, c.messages)] for c in chats
        ],
        "toxic-bert": toxic,
        "toxic-bert, summed": [_summed(*pair, settings) for pair in zip(chats, toxic, strict=True)],
        "length alone": [range(len(chat.messages)) for chat in chats],
    }
    levels = {
        name: [_levels(*pair, settings) for pair in zip(chats, scores, strict=True)]
        for name, scores in risks.items()
    }
    shipped, rows = detect(bench.detector, chats, MEDIAN)["bullying"], []
    aims = {"as shipped": shipped.figures()["false_alarm_rate"]} | {f"{r:.0%}": r for r in RATES}
    for aim, rate in aims.items():
        found = {name: _cross_validated(chats, levels[name], rate) for name in levels}
        found |= {"heedful": shipped} if aim == "as shipped" else {}
        for name, detection in found.items():
            figures = detection.figures()
            score = bootstrap(detection.figures, len(chats))["f_latency"]
            cells = [f"{figures[column]:.3f}".replace("nan", "") for column in COLUMNS]
            rows.append(
                [aim, name, *cells, f"{score.value:.3f} ({score.low:.3f}-{score.high:.3f})"]
            )
        ours, theirs = (found[name].figures()["f_latency"] for name in ("heedful", "toxic-bert"))
        name = f"F-latency above toxic-bert's, false warnings {aim}"
        bench.target(name, f"{ours:.3f}, {theirs:.3f}", ours > theirs)
    header = ["Rate aimed at", "Scores", "Negatives warned", "Recall", "F1", "Speed", "F-latency"]
    bench.table(f"CONDA, {len(chats)} matches paired by length", header, rows)


def _summed(chat: Chat, scores: Scores, settings: Settings) -> list[float]:
    """A stronger peer: the sum of its scores over the sender's window."""
    pasts, sums = defaultdict(list), []
    for message, score in zip(chat.messages, scores, strict=True):
        pasts[message.sender].append(score)
        sums.append(sum(pasts[message.sender][-settings.window :]))
    return sums


def _levels(chat: Chat, risks: Sequence[float], settings: Settings) -> Scores:
    """At each message, the highest threshold that would warn, of its sender or of a pile-on."""
    return np.array([*settings.vote.levels(risks, (m.sender for m in chat.messages))])


def _cross_validated(chats: list[Chat], levels: list[Scores], rate: float) -> Detection:
    """Each match is judged at a threshold set on the other folds' negatives."""
    outcomes, folds = [], np.arange(len(chats)) // 2 % FOLDS
    positive = np.array([chat.labels["bullying"] for chat in chats])
    peaks = np.array([level.max() for level in levels])
    for level, label, fold in zip(levels, positive, folds, strict=True):
        threshold = cut(peaks[~positive & (folds != fold)], rate)
        first = tuple(np.flatnonzero(level > threshold)[:1] + 1)
        outcomes.append(Outcome(label, len(level), first, (bool(first),)))
    return Detection(outcomes, MEDIAN)
