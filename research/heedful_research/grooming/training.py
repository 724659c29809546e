"""Logistic regression in one place, across five silos, or across devices."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression

from heedful.heads import Floats
from heedful.learning.rows import Rows
from heedful.learning.space import Space
from heedful.privacy.dp_sgd import Batch, DpSgd
from heedful.privacy.randomness import Randomness
from heedful_research.grooming.clients import Indexes, Pool, devices, silos
from heedful_research.grooming.corpus import Split
from heedful_research.grooming.setups import Setup
from heedful_server.rounds.flower import run_round

CHECKPOINT = 10  # rounds between the heads that are kept


def train(pool: Pool, split: Split, setup: Setup, seed: int) -> dict[str, Any]:
    """`heads`, of which the last is the result, and with DP-SGD the ε that each device `spent`."""
    features, labels = pool.rows
    warmup, width = pool.of(split.warmup), features.shape[1] + 1
    basis = np.eye(width, dtype=np.float32)
    if setup.whitened:
        basis = Space.around(Rows(features[warmup], labels[warmup]), np.zeros(width, bool)).basis
    inputs = Rows(features @ basis[:-1] + basis[-1], labels)
    if setup.place in ("warm-up", "centralised"):
        used = warmup if setup.place == "warm-up" else pool.of(split.warmup + split.train)
        model = LogisticRegression(C=1 / setup.penalty, max_iter=2000)
        model.fit(inputs.features[used, :-1], labels[used])
        weights = np.append(model.coef_, model.intercept_ / basis[-1, -1])
        return {"heads": np.array([basis @ weights], np.float32), "spent": np.zeros(0)}
    random = np.random.default_rng(seed)
    deal = silos if setup.place == "silos" else devices
    history, spent = federate(inputs, deal(pool, split, setup, random), setup, random)
    return {"heads": np.array(history) @ basis.T, "spent": np.array(spent)}


def federate(
    rows: Rows, clients: Sequence[Indexes], setup: Setup, random: Generator
) -> tuple[list[Floats], list[float]]:
    """FedAvg from zero, weighing clients by their rows. `rows` has the bias's input in it."""
    weights, history, state = np.zeros(rows.features.shape[1], np.float32), [], b""
    noise = Randomness.for_simulation(int(random.integers(2**32)))
    plans = [plan(setup, len(own)) for own in clients] if setup.epsilon else []
    cohort = len(clients) if setup.place == "silos" else math.ceil(setup.fraction * len(clients))
    fits: Counter[int] = Counter()
    for number in range(1, setup.rounds + 1):
        total, count = np.zeros(len(weights)), 0
        for client in random.choice(len(clients), cohort, replace=False).tolist():
            if fits[client] == setup.fits:
                continue
            inputs = rows.features[clients[client]]
            batch = Batch(inputs, inputs @ weights, rows.labels[clients[client]])
            if plans:  # the paper clips and noises the warm-up rows too, so none is public
                change = plans[client].fit(batch, Batch(*(part[:0] for part in batch)), noise)
            else:
                change = sgd(batch, setup, random)
            total += len(inputs) * change
            count += len(inputs)
            fits[client] += 1
        if count:
            move, state = run_round("fedavg", total / count, count, state)
            weights = weights + move.astype(np.float32)
        if number % CHECKPOINT == 0 or number == setup.rounds:
            history.append(weights)
    return history, [own.spent([own] * fits[client]) for client, own in enumerate(plans)]


def plan(setup: Setup, rows: int) -> DpSgd:
    """What Opacus makes of a batch size and a number of epochs."""
    assert setup.epsilon
    batches = math.ceil(rows / setup.batch)
    return DpSgd(
        setup.epsilon,
        fits=setup.fits or 1,
        steps=min(200, setup.epochs * batches),
        sampling_rate=1 / batches,
        clip=setup.clip,
        learning_rate=setup.learning_rate,
        batch=rows / batches,
    )


def sgd(rows: Batch, setup: Setup, random: Generator) -> Floats:
    change, count = np.zeros(rows.inputs.shape[1], np.float32), len(rows.labels)
    for _ in range(setup.epochs):
        batches: Iterable[Batch] = [rows]
        if count > setup.batch:
            parts = np.array_split(random.permutation(count), math.ceil(count / setup.batch))
            batches = (Batch(*(column[part] for column in rows)) for part in parts)
        for batch in batches:
            change -= setup.learning_rate / len(batch.labels) * batch.errors(change) @ batch.inputs
    return change
