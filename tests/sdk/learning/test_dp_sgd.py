"""DP-SGD, against Opacus."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from opacus import GradSampleModule
from opacus.accountants import RDPAccountant
from opacus.optimizers import DPOptimizer

from heedful import DpSgd, WholeDevice
from heedful.privacy import accountant
from heedful.privacy.dp_sgd import Batch
from heedful.privacy.randomness import Randomness

pytestmark = pytest.mark.filterwarnings("ignore:Full backward hook", "ignore:Optimal order")

SILENT = Randomness(bytes)  # all zeros: every row is sampled, and the noise is 0


def batch(rows, width=12):
    chance = np.random.default_rng(rows)
    inputs = chance.normal(size=(rows, width)) * chance.uniform(0.05, 2, (rows, 1))
    parts = inputs, chance.normal(size=rows), chance.integers(0, 2, rows)
    return Batch(*(part.astype(np.float32) for part in parts))


def test_clipped_steps_match_opacus():
    plan, rows = DpSgd(steps=5, clip=0.7, learning_rate=0.3, batch=8), batch(20)
    layer = torch.nn.Linear(12, 1, bias=False)
    torch.nn.init.zeros_(layer.weight)
    module = GradSampleModule(layer)
    optimiser = DPOptimizer(
        torch.optim.SGD(module.parameters(), 0.3),
        noise_multiplier=0,
        max_grad_norm=0.7,
        expected_batch_size=8,
    )
    inputs, offsets, labels = map(torch.tensor, rows)
    for _ in range(5):
        optimiser.zero_grad()
        torch.nn.BCEWithLogitsLoss()(module(inputs)[:, 0] + offsets, labels).backward()
        norms = layer.weight.grad_sample.norm(dim=2)
        assert norms.min() < 0.7 < norms.max()
        optimiser.step()
    expected = layer.weight.detach().numpy()[0]
    assert plan.fit(rows, batch(0), SILENT) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "history",
    [
        [(1.1, 0.01, 5000)],
        [(14.5, 0.25, 200)],
        [(0.6, 0.2, 40)],
        [(3.0, 1.0, 10)],
        [(2.0, 0.1, 20), (0.9, 0.05, 300)],
    ],
)
def test_epsilon_matches_opacus(history):
    theirs = RDPAccountant()
    theirs.history = history
    assert accountant.epsilon(history, 1e-5) == pytest.approx(theirs.get_epsilon(1e-5), abs=1e-3)


@settings(max_examples=12)
@given(st.floats(0.3, 20), st.integers(1, 100), st.integers(1, 50), st.floats(0.01, 1))
def test_all_of_a_plans_fits_stay_within_its_epsilon(epsilon, fits, steps, rate):
    plan, theirs = DpSgd(epsilon, fits=fits, steps=steps, sampling_rate=rate), RDPAccountant()
    theirs.history = [(plan.noise, rate, fits * steps)]
    assert theirs.get_epsilon(plan.delta, alphas=accountant.ORDERS.tolist()) <= epsilon + 1e-6
    assert plan.allows(plan, [plan] * (fits - 1))


def test_the_budget_adds_up_over_fits_and_plans():
    plan = DpSgd()
    assert 0.99 < plan.spent([plan] * plan.fits) <= 1
    assert not plan.allows(plan, [plan] * plan.fits)
    assert not plan.allows(plan, [WholeDevice(1)])
    assert not plan.allows(DpSgd(steps=200), [])
    assert not WholeDevice().allows(WholeDevice(), [plan])


def test_the_noise_is_as_large_as_the_accountant_assumes():
    plan = DpSgd(clip=0.5, learning_rate=0.2, batch=4)
    change = plan.fit(batch(0, 20_000), batch(0, 20_000), Randomness.for_simulation(0))
    assert change.std() == pytest.approx(plan.noise * 0.5 * 0.2 / 4 * plan.steps**0.5, rel=0.02)


def test_rows_are_sampled_at_the_rate_that_the_accountant_assumes():
    class Quiet(DpSgd):
        noise = 0.0

    plan = Quiet(steps=1, clip=1, learning_rate=1, sampling_rate=0.25)
    rows = Batch(np.ones((8000, 1), np.float32), np.full(8000, -50, np.float32), np.ones(8000))
    change = plan.fit(rows, batch(0, 1), Randomness.for_simulation(0))
    assert change[0] == pytest.approx(2000, rel=0.06)


def test_public_rows_are_not_clipped():
    plan, public = DpSgd(steps=1, clip=1e-4, learning_rate=1), batch(6)
    errors = 1 / (1 + np.exp(-public.offsets)) - public.labels
    expected = -errors @ public.inputs / 6
    assert plan.fit(batch(0), public, SILENT) == pytest.approx(expected, abs=1e-5)
