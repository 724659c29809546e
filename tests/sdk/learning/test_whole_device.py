"""The default plan's mechanism, checked from its outputs."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import beta, chisquare, kstest

from heedful import InputError, WholeDevice
from heedful.privacy.plans import DpSgd, plan_from_dict, plan_to_dict
from heedful.privacy.randomness import SYSTEM, Randomness
from heedful.privacy.whole_device import directions

GRADIENT = np.linspace(-1, 2, 24, dtype=np.float32)


def counts(plan, gradient, trials, seed):
    random = Randomness.for_simulation(seed)
    sent = [plan.privatise(gradient, b"audit", random)[0] for _ in range(trials)]
    return np.bincount(sent, minlength=plan.choices)


def audit(plan, trials=30_000):
    """A lower bound on ε, at 99.8%, from telling two devices with opposite gradients apart."""
    tell = counts(plan, GRADIENT, 1000, 0).argmax()
    hits, slips = counts(plan, GRADIENT, trials, 1)[tell], counts(plan, -GRADIENT, trials, 2)[tell]
    return math.log(
        beta.ppf(0.001, hits, trials - hits + 1) / beta.ppf(0.999, slips + 1, trials - slips)
    )


@pytest.mark.parametrize("epsilon", [1, 4])
def test_an_audit_measures_nearly_the_claimed_epsilon_and_no_more(epsilon):
    assert epsilon - 0.3 < audit(WholeDevice(epsilon)) <= epsilon


def test_the_audit_catches_weakened_noise():
    class Weakened(WholeDevice):
        def _truthfulness(self, choices):
            return 1 - (1 - super()._truthfulness(choices)) / 2

    assert audit(Weakened(4)) > 4


@pytest.mark.parametrize("gradient", [0 * GRADIENT, np.nan * GRADIENT])
def test_a_device_with_nothing_to_say_sends_a_uniform_byte(gradient):
    assert chisquare(counts(WholeDevice(), gradient, 8000, 3)).pvalue > 0.001


@pytest.mark.parametrize("length", [0.5, 1, 30])
def test_decoded_updates_average_to_the_way_down_the_clipped_gradient(length):
    plan, random = WholeDevice(clip=1), Randomness.for_simulation(4)
    unit = GRADIENT / np.linalg.norm(GRADIENT)
    seeds = [str(n).encode() for n in range(6000)]
    decoded = np.array(
        [plan.decode(plan.privatise(length * unit, s, random), s, 24) for s in seeds]
    )
    assert decoded.mean(axis=0) == pytest.approx(-min(length, 1) * unit, abs=0.04)
    assert (decoded**2).sum(axis=1).mean() == pytest.approx(plan.variance(24), rel=0.15)


def test_the_number_of_directions_suits_epsilon():
    assert [WholeDevice(epsilon).choices for epsilon in (1, 4, 20)] == [4, 16, 256]


def test_directions_never_change_because_phones_and_servers_must_agree():
    assert directions(b"seed", 2, 2).ravel() == pytest.approx(
        [1.4081, 1.4349, -1.7005, 0.3246], abs=1e-4
    )


def test_noise_is_standard_normal():
    assert kstest(Randomness.for_simulation(5).normal(50_001), "norm").pvalue > 0.001


def test_seeding_numpy_does_not_repeat_the_system_noise():
    np.random.seed(0)
    first = SYSTEM.normal(4)
    np.random.seed(0)
    assert (first != SYSTEM.normal(4)).all()


@pytest.mark.parametrize("plan", [WholeDevice(2), DpSgd(3, fits=7)])
def test_a_plan_survives_the_wire(plan):
    assert plan_from_dict(plan_to_dict(plan)) == plan


@given(
    st.sampled_from(["whole-device", "dp-sgd", "other"]),
    st.sampled_from(["epsilon", "clip", "steps", "unknown"]),
    st.sampled_from([math.nan, math.inf, -1, 0, 10**400, True, None, "4", [4]]),
)
def test_a_senseless_plan_is_refused(name, setting, value):
    with pytest.raises(InputError):
        plan_from_dict({"name": name, setting: value})
