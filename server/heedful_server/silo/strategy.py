"""Flower's stock strategies, behind a check of each reply and the selection of the best silos."""

import logging
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from flwr.app import ArrayRecord, Message
from flwr.serverapp.strategy import Bulyan, FedAvg, FedMedian, FedTrimmedAvg, Krum, MultiKrum

from heedful.command import printable
from heedful.errors import HeedfulError, InputError
from heedful.heads import Floats
from heedful_server.silo import vectors
from heedful_server.silo.settings import Run

log = logging.getLogger("flwr")


class Stock(NamedTuple):
    fewest: Callable[[int], int]  # the silos that it needs, to withstand f hostile ones
    new: Callable[[int, int], FedAvg]  # for n silos, of which f are hostile


STRATEGIES = {
    "fedavg": Stock(lambda f: 1, lambda n, f: FedAvg()),
    "fedmedian": Stock(lambda f: 2 * f + 1, lambda n, f: FedMedian()),
    # Flower rounds beta * n down, so f / n could trim one too few.
    "fedtrimmedavg": Stock(lambda f: 2 * f + 1, lambda n, f: FedTrimmedAvg(beta=(f + 0.1) / n)),
    "krum": Stock(lambda f: 2 * f + 3, lambda n, f: Krum(num_malicious_nodes=f)),
    "multikrum": Stock(
        lambda f: 2 * f + 3,
        lambda n, f: MultiKrum(num_malicious_nodes=f, num_nodes_to_select=n - f),
    ),
    "bulyan": Stock(lambda f: 4 * f + 3, lambda n, f: Bulyan(num_malicious_nodes=f)),
}


def best(scores: Sequence[float], deviations: float) -> list[bool]:
    """Samee et al. (2023) select "by normal distribution" and give no formula: this is a z-test."""
    least = np.mean(scores) - deviations * np.std(scores)
    return [bool(score >= least - 1e-9) for score in scores]


class Screened(FedAvg):
    """Stock strategies trust a reply's numbers, shape and weight. This one checks them first."""

    def __init__(self, run: Run, start: Floats, score: Callable[[Floats], float]) -> None:
        super().__init__(fraction_evaluate=0.0, min_available_nodes=run.silos)
        self.run, self.change, self.score = run, start, score

    def aggregate_train(
        self, server_round: int, replies: Iterable[Message]
    ) -> tuple[ArrayRecord, None]:
        steps = [(reply, step) for reply in replies if (step := self._step(reply)) is not None]
        if len(steps) < 2:
            raise HeedfulError(f"round {server_round} needs 2 good replies, and got {len(steps)}")
        if self.run.select_best:
            steps = self._select(steps)
        for reply, step in steps:
            reply.content = vectors.reply(step)
        moved, _ = self._stock(len(steps)).aggregate_train(server_round, [r for r, _ in steps])
        assert moved is not None
        self.change = self.change + moved.to_numpy_ndarrays()[0].astype(np.float32)
        self.min_available_nodes = 2  # from here on, a silo that left is not waited for
        return vectors.packed(self.change), None

    def _step(self, reply: Message) -> Floats | None:
        try:
            if reply.has_error():
                raise InputError(printable(reply.error.reason or "")[:300])
            step = vectors.unpacked(reply.content, len(self.change))
            if np.abs(step).max() > vectors.reach(self.run):
                raise InputError("it moves a weight further than a round can")
        except InputError as error:
            log.warning("Silo %d is left out: %s", reply.metadata.src_node_id, error)
            return None
        return step

    def _select(self, steps: list[tuple[Message, Floats]]) -> list[tuple[Message, Floats]]:
        scores = [self.score(self.change + step) for _, step in steps]
        chosen = best(scores, self.run.deviations)
        for (reply, _), score, kept in zip(steps, scores, chosen, strict=True):
            verdict = "selected" if kept else "not selected"
            log.info(
                "Silo %d: mean of F1 and AUC %.3f, %s", reply.metadata.src_node_id, score, verdict
            )
        return [step for step, kept in zip(steps, chosen, strict=True) if kept]

    def _stock(self, silos: int) -> FedAvg:
        """With too few replies for the strategy asked for, the median withstands the most."""
        stock, hostile = STRATEGIES[self.run.strategy], self.run.hostile
        if silos >= stock.fewest(hostile):
            return stock.new(silos, hostile)
        log.warning("Too few replies for %s: taking their median", self.run.strategy)
        return FedMedian()
