import pytest
from hypothesis import given
from hypothesis import strategies as st

from heedful import InputError
from heedful.vote import Vote


def first_warning(predictions, vote):
    steps = range(1, len(predictions) + 1)
    return next((step for step in steps if vote.level(predictions[:step]) >= 0.5), None)


@pytest.mark.parametrize(
    ("predictions", "expected"),
    [
        ("11111", 5),  # the vote starts as ten negatives, so none comes sooner
        ("1111", None),
        ("1010101010", 9),
        ("1000001111", 10),
        ("10000001111", None),  # the first positive has left the last ten
        ("100100100100100100100", None),
    ],
)
def test_five_of_the_last_ten_predictions_warn(predictions, expected):
    assert first_warning([int(p) for p in predictions], Vote()) == expected


@given(st.lists(st.floats(0, 1)), st.floats(0.01, 1), st.integers(1, 10))
def test_the_level_passes_a_threshold_just_when_enough_risks_do(risks, threshold, skepticism):
    positives = sum(risk >= threshold for risk in risks[-10:])
    assert (Vote(skepticism).level(risks) >= threshold) == (positives >= skepticism)


@pytest.mark.parametrize("skepticism", [0, 11])
def test_an_impossible_skepticism_is_refused(skepticism):
    with pytest.raises(InputError, match="from 1 to 10"):
        Vote(skepticism)
