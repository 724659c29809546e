"""What fleets learn from GameTox, beside Gaussian noise and central training."""

import math
from collections.abc import Iterator
from functools import cache, cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.stats import norm

from heedful import WholeDevice
from heedful.model import Model
from heedful_export.data import suites
from heedful_research.simulation.dealing import deal
from heedful_research.simulation.fleet import run_fleet, train_centrally
from heedful_research.simulation.forecast import Fleet, forecast
from heedful_research.simulation.messages import Messages
from heedful_server.rounds import STRATEGIES, Training

CENTRAL = "No privacy, trained centrally"


class Gaussian(WholeDevice):
    """The usual way to protect a whole device: noise on its clipped gradient, at δ = 1e-6."""

    @cached_property
    def deviation(self) -> float:
        """The least that suffices (Balle and Wang 2018). Two gradients are at most 2 apart."""

        def excess(sigma: float) -> float:
            near, far = (norm.cdf(side / sigma - self.epsilon * sigma / 2) for side in (1, -1))
            return near - math.exp(self.epsilon) * far - 1e-6

        return brentq(excess, 0.01, 1000)

    def privatise(self, gradient, seed, random) -> bytes:
        clipped = gradient / max(np.linalg.norm(gradient), self.clip)
        return (clipped + self.deviation * random.normal(len(gradient))).tobytes()

    def decode(self, payload, seed, width):
        return -np.frombuffer(payload)

    def variance(self, width: int) -> float:
        return width * self.deviation**2


@cache
def gametox(model: Model) -> Messages:
    return Messages.read(model, suites.gametox(), "abuse")


def gain(model: Model, seeds: int) -> Iterator[tuple]:
    messages, training = gametox(model), Training(model.bundle, "abuse")
    noisy = Training(model.bundle, "abuse", Gaussian())
    aucs: dict[str, list[tuple]] = {}
    for seed in range(seeds):
        hands, test = deal(messages, 10_000, 4, np.random.default_rng(seed))
        held = np.concatenate(hands)
        unseen = messages.unseen(test, held)
        heads = {
            "Before": training.start,
            "Default plan, ε = 4": last_head(messages, training, hands, seed),
            "Gaussian noise, ε = 4": last_head(messages, noisy, hands, seed),
            CENTRAL: train_centrally(training, messages.take(held)),
            "500 labelled rows, trained centrally": train_centrally(
                training, messages.take(held[:500])
            ),
        }
        for name, head in heads.items():
            aucs.setdefault(name, []).append((messages.auc(head, test), messages.auc(head, unseen)))
    yield "Head", "AUC", "Gain", "Its deviation", "Share", "AUC on new texts", "Gain on new texts"
    most = np.subtract(aucs[CENTRAL], aucs["Before"])[:, 0].mean()
    for name, found in aucs.items():
        mean, gains = np.mean(found, axis=0), np.subtract(found, aucs["Before"])
        gain, on_new = gains.mean(axis=0)
        yield name, mean[0], gain, gains[:, 0].std(), gain / most, mean[1], on_new


def last_head(messages: Messages, training: Training, hands: list, seed: int):
    return [*run_fleet(training, lambda n: messages.take(hands[n]), len(hands), 20, seed)][-1]


def curves(model: Model, seeds: int) -> Iterator[tuple]:
    yield "Devices", "ε", "With feedback", "Strategy", "Gain", "Least gain", "Gain on new texts"
    for devices, epsilon, feedback, strategy in (
        *((10_000, epsilon, 1, "fedavg") for epsilon in (0.5, 1, 2, 4, 8, 20)),
        *((devices, 4, 1, "fedavg") for devices in (1_000, 3_000, 30_000, 100_000)),
        *((devices, 4, 0.1, "fedavg") for devices in (10_000, 100_000)),
        *((10_000, 4, 1, strategy) for strategy in STRATEGIES[1:]),
    ):
        training = Training(model.bundle, "abuse", WholeDevice(epsilon), strategy)
        fleet = Fleet(devices, feedback=feedback)
        runs = [forecast(gametox(model), training, fleet, s, central=False) for s in range(seeds)]
        gains = [run.auc_after - run.auc_before for run in runs]
        new = np.mean([run.auc_unseen_after - run.auc_unseen_before for run in runs])
        settings = f"{devices:,}", f"{epsilon:g}", f"{feedback:.0%}", strategy
        yield *settings, np.mean(gains), min(gains), new
