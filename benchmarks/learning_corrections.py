"""What ten corrections do. A kind of false alarm is the harmless messages that share a word."""

import copy
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from heedful import Detector
from heedful.model import Model
from heedful.signals import SEEN
from heedful_export.data import suites
from heedful_export.data.rows import Row

CORRECTIONS, KINDS, DRAWS = 10, 12, 3


class Scored:
    """Distinct messages, encoded once, to be scored again as the heads change."""

    def __init__(self, model: Model, rows: Sequence[Row]) -> None:
        readings = model.read_all(row.text for row in rows)
        distinct = {
            tuple(r.tokens): (row, r.features) for row, r in zip(rows, readings, strict=True)
        }
        self.texts = [row.text for row, _ in distinct.values()]
        self.labels = np.array([row.labels["abuse"] > 0 for row, _ in distinct.values()])
        self._features = [features for _, features in distinct.values()]

    def abuse(self, model: Model, chosen: Sequence[int]) -> np.ndarray:
        column = model.scoring.columns.index("abuse")
        return np.array([model.scoring.signals(self._features[at])[column] for at in chosen])

    def auc(self, model: Model, chosen: Sequence[int]) -> float:
        return roc_auc_score(self.labels[chosen], self.abuse(model, chosen))


def kinds(chat: Scored, model: Model) -> dict[str, list[int]]:
    """The words with the most false alarms, of those that set off a third of their messages."""
    harmless, using = np.flatnonzero(~chat.labels), defaultdict(list)
    flagged = set(harmless[chat.abuse(model, harmless) >= SEEN].tolist())
    for at in harmless.tolist():
        for word in set(re.findall(r"[a-z]+", chat.texts[at].lower())):
            using[word].append(at)
    alarms = {word: [at for at in users if at in flagged] for word, users in using.items()}
    words = [w for w, found in alarms.items() if len(found) >= max(20, len(using[w]) / 3)]
    return {w: alarms[w] for w in sorted(words, key=lambda w: (-len(alarms[w]), w))[:KINDS]}


def repeats(detector: Detector, rows: Sequence[Row] = ()) -> Iterator[tuple]:
    model, chance, table = detector.model, np.random.default_rng(0), []
    chat = Scored(model, rows or suites.gametox())
    other = Scored(model, suites.sample(suites.cyberbullying("kaggle"), 3000))
    everything = list(range(len(other.texts)))
    yield "Word", "False alarms", "Share left", "AUC cost, same chat", "AUC cost, Kaggle"
    for word, alarms in kinds(chat, model).items():
        elsewhere = [at for at, text in enumerate(chat.texts) if word not in text.lower()][::4]
        before, found = (chat.auc(model, elsewhere), other.auc(model, everything)), []
        for order in (chance.permutation(alarms) for _ in range(DRAWS)):
            user = Detector(copy.copy(model), detector.settings)
            for at in order[:CORRECTIONS]:
                user.conversation("game").message_feedback(chat.texts[at], hurt=False)
            after = chat.auc(user.model, elsewhere), other.auc(user.model, everything)
            left = np.mean(chat.abuse(user.model, order[CORRECTIONS:]) >= SEEN)
            found.append((left, *np.subtract(before, after)))
        table.append(np.mean(found, axis=0))
        yield word, len(alarms), *table[-1]
    yield "Mean", "", *np.mean(table, axis=0)
    yield "Worst", "", *np.max(table, axis=0)
