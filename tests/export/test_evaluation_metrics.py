import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from heedful_export.evaluation.bootstrap import bootstrap
from heedful_export.evaluation.chats import PANC_MEDIAN, Detection, Outcome, penalty
from heedful_export.evaluation.messages import Ranking

SCORES = st.sampled_from([0.0, 0.5, 1.0]) | st.floats(0, 1)
ROWS = st.lists(st.tuples(st.booleans(), SCORES, st.integers(0, 3)), max_size=30)


def chat(positive, *warnings, messages=150):
    return Outcome(positive, messages, warnings, (bool(warnings),))


@settings(max_examples=40)
@given(ROWS)
def test_figures_of_a_resample_equal_scikit_learns_ties_included(rows):
    labels, scores, counts = map(np.array, zip(*rows, (True, 0.7, 1), (False, 0.6, 1), strict=True))
    found = Ranking(labels, scores).figures(counts)
    labels, scores = labels.repeat(counts), scores.repeat(counts)
    expected = {
        "auc": metrics.roc_auc_score(labels, scores),
        "average_precision": metrics.average_precision_score(labels, scores),
        "precision": metrics.precision_score(labels, scores >= 0.5),
        "recall": metrics.recall_score(labels, scores >= 0.5),
        "f1": metrics.f1_score(labels, scores >= 0.5),
        "false_alarm_rate": 1 - metrics.recall_score(~labels, scores < 0.5),
        "brier": metrics.brier_score_loss(labels, scores),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_calibration_error_weighs_each_bins_gap_by_its_size():
    # Six rows at 0.25 of which half are positive, and two at 1.0 that both are: 6/8 * 0.25.
    ranking = Ranking([1, 1, 1, 0, 0, 0, 1, 1], [0.25] * 6 + [1.0] * 2)
    assert ranking.figures()["calibration_error"] == pytest.approx(0.1875)


def test_harmless_rows_alone_give_no_auc_or_precision():
    ranking = Ranking([False] * 4, [0.1, 0.2, 0.3, 0.9])
    estimates = bootstrap(ranking.figures, 4)
    assert estimates.keys() == {"false_alarm_rate", "calibration_error", "brier"}
    assert estimates["false_alarm_rate"].value == 0.25


def test_the_interval_of_a_share_is_the_textbook_one_and_repeats():
    ranking = Ranking([True] * 400, [0.9] * 300 + [0.1] * 100)
    recall, half = bootstrap(ranking.figures, 400)["recall"], 1.96 * math.sqrt(0.75 * 0.25 / 400)
    assert (recall.low, recall.high) == pytest.approx((0.75 - half, 0.75 + half), abs=0.006)
    assert bootstrap(ranking.figures, 400)["recall"] == recall


@pytest.mark.parametrize(("latency", "expected"), [(1, 0), (90, 0.5), (179, 0.8), (10**6, 1)])
def test_the_penalty_on_panc_is_a_half_at_90_messages(latency, expected):
    # With p = ln 3 / 89, the exponential is 1, 1/3 and 1/9 at these latencies.
    assert penalty(latency, PANC_MEDIAN) == pytest.approx(expected)


def test_f_latency_reproduces_the_papers_cross_device_row():
    # Chehbouni (2022), table 1.2. A speed of 0.79 is a median latency of 36 messages.
    caught = [chat(True, 5)] * 42 + [chat(True, 36)] + [chat(True, 140)] * 42
    chats = caught + [chat(True)] * 15 + [chat(False, 2)] * 23 + [chat(False)] * 900
    found = Detection(chats, PANC_MEDIAN).figures()
    paper = {"f1": 0.82, "recall": 0.85, "precision": 0.79, "speed": 0.79, "f_latency": 0.64}
    assert {name: round(found[name], 2) for name in paper} == paper


def test_speed_is_the_median_penalty_of_first_warnings_on_positive_chats():
    chats = [chat(True, 1, 120), chat(True, 179), chat(True), chat(False, 2, 70), chat(False)]
    found = Detection(chats, PANC_MEDIAN).figures()
    assert found["speed"] == pytest.approx(1 - (0 + 0.8) / 2)  # not the penalty at 90, which is 0.5
    assert found["f_latency"] == pytest.approx(2 / 3 * 0.6)
    assert found["false_warnings_per_1000"] == pytest.approx(1000 * 2 / 300)


def test_never_warning_has_no_speed_and_an_f_latency_of_zero():
    estimates = bootstrap(Detection([chat(True), chat(False)], 10).figures, 2)
    assert estimates["f_latency"].value == 0
    assert "speed" not in estimates


def test_resampling_a_chat_is_the_same_as_repeating_it():
    early, late = Outcome(True, 40, (3,), (True, False)), Outcome(True, 90, (60,), (True,))
    wrong = Outcome(False, 20, (9,), (True, False, False))
    resampled = Detection([early, late, wrong], 30).figures(np.array([3, 1, 2]))
    assert resampled == pytest.approx(Detection([early] * 3 + [late] + [wrong] * 2, 30).figures())
