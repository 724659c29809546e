"""One simulated deployment, and how good the head is before and after it."""

from dataclasses import dataclass

import numpy as np

from heedful.errors import InputError
from heedful_research.simulation.dealing import deal
from heedful_research.simulation.fleet import run_fleet, train_centrally
from heedful_research.simulation.messages import Messages
from heedful_server.rounds import Training


@dataclass(frozen=True)
class Fleet:
    devices: int = 10_000
    rounds: int = 20
    rows_each: int = 4  # where the data names no users
    feedback: float = 1.0  # the share of devices that hold any. The others take part all the same


@dataclass(frozen=True)
class Forecast:
    """Each AUC is on rows that no device held. `unseen` also leaves out copies of their texts."""

    auc_before: float
    auc_after: float
    auc_without_privacy: float | None
    auc_unseen_before: float | None
    auc_unseen_after: float | None
    auc_by_round: list[float]
    rows_held: int  # counted once each
    rows_dealt: int  # more than `rows_held` if the data is too small for the fleet
    rows_tested: int


def forecast(
    messages: Messages, training: Training, fleet: Fleet, seed: int, central: bool = True
) -> Forecast:
    hands, test = deal(messages, fleet.devices, fleet.rows_each, np.random.default_rng(seed))
    givers = round(fleet.feedback * fleet.devices)
    hands = [hand if device < givers else hand[:0] for device, hand in enumerate(hands)]
    before = messages.auc(training.start, test)
    if before is None:
        raise InputError("the held-out rows need both labels: give more rows, or users, of each")
    held = np.unique(np.concatenate(hands))
    unseen = messages.unseen(test, held)
    run = run_fleet(training, lambda n: messages.take(hands[n]), fleet.devices, fleet.rounds, seed)
    heads = list(run)
    curve = [messages.auc(head, test) or 0.0 for head in heads]
    pooled = train_centrally(training, messages.take(held)) if central else None
    return Forecast(
        auc_before=before,
        auc_after=curve[-1],
        auc_without_privacy=None if pooled is None else messages.auc(pooled, test),
        auc_unseen_before=messages.auc(training.start, unseen),
        auc_unseen_after=messages.auc(heads[-1], unseen),
        auc_by_round=curve,
        rows_held=len(held),
        rows_dealt=sum(map(len, hands)),
        rows_tested=len(test),
    )
