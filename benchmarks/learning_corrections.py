"""What ten corrections do. A kind of false alarm is the harmless messages that share a word."""

import copy
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from heedful import Detector
from heedful.model import Model
from heedful.scoring import GRAVE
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

    def without(self, word: str) -> list[int]:
        return [at for at, text in enumerate(self.texts) if word not in text.lower()]

    def abuse(self, model: Model, chosen: Sequence[int]) -> np.ndarray:
        column = model.scoring.columns.index("abuse")
        return np.array([model.scoring.signals(self._features[at])[column] for at in chosen])

    def grave(self, model: Model, chosen: Sequence[int]) -> np.ndarray:
        """Which the model reads as a threat or the like. No correction may lower those."""
        columns = [model.scoring.columns.index(name) for name in GRAVE]
        scores = np.array([model.scoring.signals(self._features[at]) for at in chosen])
        return scores[:, columns].max(axis=1) >= SEEN

    def quality(self, model: Model, chosen: Sequence[int]) -> tuple[float, float]:
        """AUC, and recall: a correction could silence real abuse and leave the ranking alone."""
        labels, scores = self.labels[chosen], self.abuse(model, chosen)
        return roc_auc_score(labels, scores), np.mean(scores[labels] >= SEEN)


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
    costs = "AUC cost, GameTox", "Recall cost", "AUC cost, Kaggle", "Recall cost"
    yield "Word", "False alarms", "Read as grave", "Left", *costs
    for word, alarms in kinds(chat, model).items():
        nearby, far = chat.without(word)[::4], other.without(word)
        before, found = chat.quality(model, nearby) + other.quality(model, far), []
        for order in (chance.permutation(alarms) for _ in range(DRAWS)):
            user = Detector(copy.copy(model), detector.settings)
            for at in order[:CORRECTIONS]:
                user.conversation("game").message_feedback(chat.texts[at], hurt=False)
            after = chat.quality(user.model, nearby) + other.quality(user.model, far)
            left = np.mean(chat.abuse(user.model, order[CORRECTIONS:]) >= SEEN)
            found.append((chat.grave(model, alarms).mean(), left, *np.subtract(before, after)))
        table.append(np.mean(found, axis=0))
        yield word, len(alarms), *table[-1]
    yield "Mean", "", *np.mean(table, axis=0)
    yield "Worst", "", *np.max(table, axis=0)
