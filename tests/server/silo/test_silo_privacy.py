import contextlib
import json
import logging
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from flwr.app import ArrayRecord
from hypothesis import given, settings
from hypothesis import strategies as st
from opacus.accountants import RDPAccountant

from heedful.privacy.randomness import Randomness
from heedful_export.data.rows import Row
from heedful_server.silo import client, dp_sgd
from heedful_server.silo.learner import Learner
from heedful_server.silo.ledger import Declined, Ledger
from heedful_server.silo.public_model import PublicModel
from heedful_server.silo.rows import message_rows
from heedful_server.silo.settings import Budget, Training

ZEROS = ArrayRecord([np.zeros(17, np.float32)])


def by_opacus(ledger, delta=1e-6):
    accountant = RDPAccountant()
    accountant.history = json.loads(Path(ledger).read_text())["history"]
    return accountant.get_epsilon(delta)


@pytest.fixture
def order(bundle):
    return {"base": PublicModel(bundle).id, "server-round": 1, "rounds": 1, "learning-rate": 0.1}


def test_rounds_and_runs_add_up_as_opacus_counts_them(federate, silo, labelled, caplog):
    north, south = silo(labelled("north", 20), epsilon=3), silo(labelled("south", 20))
    federate([north, south], "first.npz", epsilon=2, rounds=3, steps=2)
    assert 1.98 < by_opacus(north["ledger"]) <= 2
    assert json.loads(Path(north["ledger"]).read_text())["history"][0][1:] == [0.3, 6]

    client.prepare.cache_clear()  # a restart
    federate([north, south], "second.npz", epsilon=2, rounds=3, steps=2)
    spent = by_opacus(north["ledger"])
    assert 2.5 < spent <= 3

    with pytest.raises(Exception, match="round 1 needs 2 good replies"):
        federate([north, south], "third.npz", epsilon=2, rounds=3, steps=2)
    assert "its budget is 3" in caplog.text
    assert by_opacus(north["ledger"]) == spent


def test_a_coordinator_that_repeats_a_round_cannot_overspend(ask, silo, labelled, order):
    node = silo(labelled("north", 20), epsilon=2)
    replies = [ask(node, ZEROS, **order, epsilon=1.9, steps=1) for _ in range(20)]
    assert not replies[0].has_error() and replies[-1].has_error()
    assert by_opacus(node["ledger"]) <= 2


@pytest.mark.parametrize(
    "change",
    [
        {"epsilon": 1e9},
        {"epsilon": float("nan")},
        {"noise": 0.0},
        {"delta": 0.5},
        {"ledger": "other.json"},
        {"server-round": 2},
        {"server-round": 0},
        {"steps": -1},
        {"clip": 0},
        {"heads": "abuse,bullying"},
        {"base": "another"},
    ],
)
def test_an_order_that_loosens_the_plan_is_declined_and_costs_nothing(
    ask, silo, labelled, order, change
):
    node = silo(labelled("north", 20))
    reply = ask(node, ZEROS, **(order | change))
    assert reply.has_error() and "own log" not in reply.error.reason
    assert not Path(node["ledger"]).exists()


def test_a_round_is_paid_for_even_if_training_dies(ask, silo, labelled, order, monkeypatch):
    monkeypatch.setattr(dp_sgd, "fit", lambda *_: 1 / 0)
    node = silo(labelled("north", 20))
    assert ask(node, ZEROS, **order).has_error()
    assert by_opacus(node["ledger"]) > 1.9


def test_replies_look_alike_whatever_a_silo_holds(ask, silo, labelled, conversations, order):
    files = labelled("one", 1), labelled("many", 900), conversations("no messages", 2)
    for file in files:
        reply = ask(silo(file), ZEROS, **order, steps=2).content
        assert set(reply) == {"arrays", "metrics"}
        assert dict(reply["metrics"]) == {"num-examples": 1}
        (step,) = reply["arrays"].to_numpy_ndarrays()
        assert step.shape == (17,) and step.all()
    assert len({file.with_suffix(".json").read_text() for file in files}) == 1


def test_a_fault_in_the_file_is_told_only_to_the_silo(ask, silo, tmp_path, order, caplog):
    (tmp_path / "odd.csv").write_text("text,label\nhello,1\nyou,perhaps\n")
    with caplog.at_level(logging.ERROR):
        reply = ask(silo(tmp_path / "odd.csv"), ZEROS, **order)
    assert reply.error.reason == "the silo could not train: its own log says why"
    assert "odd.csv" in caplog.text


@pytest.mark.parametrize(("took", "sent"), [(0.1, 10), (9.9, 10), (11, 20), (39, 40)])
def test_a_reply_keeps_to_the_pace(ask, silo, labelled, order, monkeypatch, took, sent):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: sum(clock))
    monkeypatch.setattr(time, "sleep", clock.append)
    monkeypatch.setattr(dp_sgd, "fit", lambda *_: clock.append(took))
    ask(silo(labelled("north", 20), pace=10), ZEROS, **order)
    assert sum(clock) == pytest.approx(sent)


@pytest.fixture
def noisy_sum(monkeypatch):
    """The gradient that one step of DP-SGD hands to Adam."""
    seen = []

    def step(adam):
        seen.append(torch.cat([p.grad.flatten() for p in adam.param_groups[0]["params"]]))

    monkeypatch.setattr(torch.optim.Adam, "step", step)

    def of(folder, rows, noise=0.0, change=0.0, random=dp_sgd.SYSTEM, **training):
        base = PublicModel(folder)
        learner = Learner(base, ("abuse", "secrecy"))
        learner.load(np.full(learner.size, change, np.float32))
        plan = Training.read({"steps": 1, "sampling-rate": 1} | training)
        dp_sgd.fit(learner, message_rows(base, rows), plan, noise, random)
        return seen.pop().numpy()

    return of


@pytest.mark.parametrize("kind", ["bundle", "draft"])
def test_one_row_moves_the_sum_by_the_clip_however_many_pieces_it_has(noisy_sum, request, kind):
    folder = request.getfixturevalue(kind)
    others = [Row("you are good", {"abuse": 1.0}), Row("so we like school", {"abuse": 0.0})] * 3
    long = Row("idiot " * 50 + "secret " * 50, {"abuse": 0.0, "secrecy": 0.0})
    moved = noisy_sum(folder, [*others, long], clip=0.01) - noisy_sum(folder, others, clip=0.01)
    assert np.linalg.norm(moved) == pytest.approx(0.01, rel=1e-3)


def test_weights_that_overflow_on_a_row_do_not_give_it_away(noisy_sum, draft):
    total = noisy_sum(draft, [Row("idiot", {"abuse": 0.0})], change=3e38)
    assert np.linalg.norm(total) <= 1.001


def test_the_noise_is_as_large_as_the_ledger_says_and_follows_no_seed(noisy_sum, draft):
    seeded = noisy_sum(draft, [], noise=3, clip=0.5, random=Randomness.for_simulation(0))
    assert seeded.std() == pytest.approx(1.5, rel=0.05) and abs(seeded.mean()) < 0.1
    draws = []
    for _ in range(2):
        torch.manual_seed(0)
        draws.append(noisy_sum(draft, [], noise=3))
    assert (draws[0] != draws[1]).all()


def test_rows_are_drawn_one_by_one_at_the_rate_and_not_averaged(noisy_sum, bundle):
    rows, random = [Row("idiot", {"abuse": 0.0})] * 400, Randomness.for_simulation(0)
    sums = [noisy_sum(bundle, rows, clip=0.01, sampling_rate=0.25, random=random) for _ in range(8)]
    drawn = np.linalg.norm(sums, axis=1) / 0.01
    assert drawn.mean() == pytest.approx(100, abs=10) and 3 < drawn.std() < 16


@settings(max_examples=10)
@given(st.lists(st.tuples(st.floats(0.8, 9), st.floats(0.01, 1), st.integers(1, 30)), max_size=4))
def test_no_order_of_charges_passes_the_budget(tmp_path_factory, charges):
    ledger = Ledger(tmp_path_factory.mktemp("ledger") / "ledger.json", 4, 1e-6)
    ledger.charge(5, 0.1, 10, 1)
    for charge in charges:
        with contextlib.suppress(Declined):
            ledger.charge(*charge, rounds_left=1)
    assert by_opacus(ledger.path) <= 4.01


def test_two_nodes_on_one_ledger_lose_no_charge(tmp_path):
    ledger = Ledger(tmp_path / "ledger.json", 30, 1e-6)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: ledger.charge(5, 0.1, 1, 1), range(12)))
    assert json.loads(ledger.path.read_text())["history"] == [[5, 0.1, 12]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "damaged"),
        ('{"format": 1, "history": [[2, 0.1', "damaged"),
        ('{"format": 1, "history": [[2, 0.1, -50]]}', "damaged"),
        ('{"format": 1, "history": [[NaN, 0.1, 50]]}', "damaged"),
        ('{"format": 2}', "newer"),
    ],
)
def test_an_unreadable_ledger_allows_nothing_and_is_left_alone(tmp_path, content, cause):
    (path := tmp_path / "ledger.json").write_text(content)
    with pytest.raises(Declined, match=cause):
        Ledger(path, 30, 1e-6).charge(5, 0.1, 1, 1)
    assert path.read_text() == content


def test_the_usual_ledger_is_the_same_from_any_folder(tmp_path, monkeypatch):
    before = Budget().ledger
    monkeypatch.chdir(tmp_path)
    assert Budget().ledger == before and before.is_absolute()


def test_a_stored_ledger_opens(tmp_path):
    path = Path(shutil.copy(Path(__file__).with_name("ledger-1.json"), tmp_path))
    assert Ledger(path, 4, 1e-6).spent() == pytest.approx(by_opacus(path), abs=0.01)
