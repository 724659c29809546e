"""A round's logic, against Flower's strategies used directly."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from heedful import DpSgd, InputError, WholeDevice
from heedful.bundle import Bundle
from heedful.learning.rows import Rows
from heedful.learning.space import fixed
from heedful.learning.update import make_update
from heedful.privacy.randomness import Randomness
from heedful_server.rounds import STRATEGIES, Refusal, Training, flower


@pytest.fixture(scope="module")
def bundle():
    return Bundle()


@pytest.mark.parametrize("name", STRATEGIES)
def test_pooled_rounds_equal_one_stock_strategy_given_a_reply_from_each_device(name):
    strategy, chance = flower.new_strategy(name), np.random.default_rng(0)
    arrays, ours, state = flower.ArrayRecord([np.zeros(5)]), np.zeros(5), b""
    for round in (1, 2, 3):
        changes, here = chance.normal(size=(7, 5)), arrays.to_numpy_ndarrays()[0]
        grids = [flower.CohortGrid(here + change, 1) for change in changes]
        asked = list(strategy.configure_train(round, arrays, flower.ConfigRecord(), grids[0]))
        replies = [reply for grid in grids for reply in grid.send_and_receive(asked)]
        arrays, _ = strategy.aggregate_train(round, replies)
        move, state = flower.run_round(name, changes.mean(axis=0), 7, state)
        ours += move
        assert ours == pytest.approx(arrays.to_numpy_ndarrays()[0])


def loss(rows, weights):
    logits = rows.logits(weights)
    return np.mean(np.logaddexp(0, logits) - rows.labels * logits)


@pytest.mark.parametrize("plan", [WholeDevice(), DpSgd(8, fits=1)])
@pytest.mark.parametrize("head", ["abuse", "secrecy", "bullying", "grooming"])
def test_either_plan_teaches_any_head_what_the_devices_know(bundle, plan, head):
    training, random = Training(bundle, head, plan), Randomness.for_simulation(0)
    features, labels = bundle.warmup(head)
    rows = Rows(features[labels == 0][:4], np.ones(4, np.float32))  # harm that the head misses
    tasks = [training.task(1, training.start, str(n).encode()) for n in range(200)]
    changes = [training.decode(make_update(t, rows, training.space, random), t.seed) for t in tasks]
    weights, _ = training.aggregate(training.start, changes)
    assert loss(rows, weights) < loss(rows, training.start) - 0.05
    own = fixed(bundle, head, len(weights))
    assert (weights[own] == training.start[own]).all()


@pytest.mark.parametrize(("head", "least", "most"), [("abuse", 0.6, 1), ("bullying", 0, 0.3)])
def test_a_score_that_was_nearly_right_counts_in_full_for_messages_and_little_for_windows(
    bundle, head, least, most
):
    training, random = Training(bundle, head), Randomness.for_simulation(0)
    rows, weights = Rows(*(part[-1:] for part in bundle.warmup(head))), training.start.copy()
    weights[-1] += 3 + training.space.handicap - rows.logits(weights)[0]  # an error of 0.05
    task = training.task(1, weights, b"seed")
    sent = [make_update(task, rows, training.space, random)[0] for _ in range(500)]
    assert least < np.bincount(sent).max() / 500 < most


@pytest.mark.parametrize("threshold", [0.5, 0.95, 0.99, 1])
def test_a_window_just_under_the_threshold_is_a_miss_however_high_that_is(bundle, threshold):
    strict = copy.copy(bundle)
    strict.manifest = replace(bundle.manifest, thresholds={"balanced": {"bullying": threshold}})
    training, random = Training(strict, "bullying"), Randomness.for_simulation(0)
    features, labels = bundle.warmup("bullying")
    rows, weights = Rows(features[labels == 1][:1], np.ones(1, np.float32)), training.start.copy()
    weights[-1] += logit(min(threshold, 0.999)) - 1 - rows.logits(weights)[0]
    task = training.task(1, weights, b"seed")
    sent = [make_update(task, rows, training.space, random)[0] for _ in range(500)]
    assert np.bincount(sent).max() / 500 > 0.4


def test_a_small_cohort_moves_the_head_less_and_an_empty_one_not_at_all(bundle):
    training = Training(bundle, "abuse")
    start, change = training.start, training.decode(b"\0", b"seed")
    none, few, many = (training.aggregate(start, [change] * n)[0] - start for n in (0, 2, 500))
    assert not none.any()
    assert 0 < np.linalg.norm(few) < np.linalg.norm(many) / 10


@pytest.mark.parametrize(
    ("plan", "payload", "reason"),
    [
        (WholeDevice(), lambda start: b"", "shape"),
        (WholeDevice(), lambda start: b"\0\0", "shape"),
        (WholeDevice(), lambda start: bytes([16]), "range"),
        (DpSgd(), lambda start: start[1:].tobytes(), "shape"),
        (DpSgd(), lambda start: np.full_like(start, np.nan).tobytes(), "finite"),
        (DpSgd(), lambda start: np.full_like(start, 3e38).tobytes(), "norm"),
    ],
)
def test_an_impossible_update_is_refused_with_its_reason(bundle, plan, payload, reason):
    training = Training(bundle, "abuse", plan)
    with pytest.raises(Refusal) as refusal:
        training.decode(payload(training.start), b"seed")
    assert refusal.value.reason == reason


@pytest.mark.parametrize("options", [{"head": "spam"}, {"head": "abuse", "strategy": "krum"}])
def test_an_unknown_head_or_strategy_names_the_choices(bundle, options):
    with pytest.raises(InputError, match="must be one of"):
        Training(bundle, **options)
