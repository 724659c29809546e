"""Running a stock Flower strategy on updates that have already arrived.

Flower's private names are used here and nowhere else.
"""

import io
import logging
from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np
from flwr.app import ArrayRecord, ConfigRecord, Message, MetricRecord, RecordDict
from flwr.serverapp import Grid
from flwr.serverapp.strategy import FedAdam, FedAvg, FedAvgM
from flwr.supercore.task_identity import TaskIdentity

from heedful.privacy.randomness import Doubles

logging.getLogger("flwr").setLevel(logging.ERROR)


class CohortGrid(Grid):
    """A cohort as one node, which replies with its devices' mean and their number.

    These strategies begin by averaging, so they give what they would for a reply from each device,
    in constant memory.
    """

    def __init__(self, mean: Doubles, count: int) -> None:
        metrics = MetricRecord({"num-examples": count})
        self._reply = RecordDict({"arrays": ArrayRecord([mean]), "metrics": metrics})

    def get_node_ids(self) -> list[int]:
        return [1]

    def send_and_receive(
        self, messages: Iterable[Message], *, timeout: float | None = None
    ) -> list[Message]:
        return [Message(self._reply, reply_to=message) for message in messages]

    def _unused(self, *arguments: object, **options: object) -> NoReturn:
        raise NotImplementedError("a strategy only sends a round's messages and reads the replies")

    set_run = create_message = push_messages = pull_messages = _unused
    run = property(_unused)


def new_strategy(name: str) -> FedAvg:
    """Each is scaled to move about as far in a round as FedAvg does."""
    if TaskIdentity._run_id is None:  # Flower's own runtime sets these, and a message needs them
        TaskIdentity.run_id = TaskIdentity.node_id = TaskIdentity.task_id = 0
    nodes: dict[str, Any] = {"min_train_nodes": 1, "min_available_nodes": 1}
    if name == "fedavgm":
        return FedAvgM(server_learning_rate=0.5, server_momentum=0.5, **nodes)
    if name == "fedadam":
        return FedAdam(eta=0.03, beta_1=0.5, **nodes)
    return FedAvg(**nodes)


def run_round(name: str, mean: Doubles, count: int, state: bytes) -> tuple[Doubles, bytes]:
    """The strategy's move away from the current head, and its state for the next round."""
    strategy, grid = new_strategy(name), CohortGrid(mean, count)
    number = _restore(strategy, state) + 1
    origin = ArrayRecord([np.zeros_like(mean)])
    replies = grid.send_and_receive(strategy.configure_train(number, origin, ConfigRecord(), grid))
    arrays, _ = strategy.aggregate_train(number, replies)
    assert arrays is not None
    return arrays.to_numpy_ndarrays()[0], _save(strategy, number)


def _save(strategy: FedAvg, rounds: int) -> bytes:
    arrays: dict[str, Any] = {"rounds": rounds}
    if isinstance(strategy, FedAvgM) and strategy.momentum_vector:
        arrays["momentum"] = strategy.momentum_vector[0]
    if isinstance(strategy, FedAdam) and strategy.m_t and strategy.v_t:
        arrays |= {"m": strategy.m_t["0"], "v": strategy.v_t["0"]}
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def _restore(strategy: FedAvg, state: bytes) -> int:
    """The number of rounds so far. State that another strategy left is passed over."""
    arrays = dict(np.load(io.BytesIO(state))) if state else {}
    if isinstance(strategy, FedAvgM) and "momentum" in arrays:
        strategy.momentum_vector = [arrays["momentum"]]
    if isinstance(strategy, FedAdam) and "m" in arrays:
        strategy.m_t, strategy.v_t = {"0": arrays["m"]}, {"0": arrays["v"]}
    return int(arrays.get("rounds", 0))
