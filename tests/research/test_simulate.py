"""`heedful-research simulate`, on a game whose slang the model does not know."""

import csv
import itertools
import json

import numpy as np
import pytest
from typer.testing import CliRunner

from heedful import Detector, InputError
from heedful_export.data.rows import Row
from heedful_research.cli import app
from heedful_research.simulation.dealing import Messages, deal

OPENINGS = ["hey", "ok", "well", "so", "look", "right", "listen", "hmm", "yes", "now"]
SLANG = {"potato": 1, "turnip": 1, "cabbage": 1, "captain": 0, "pilot": 0, "driver": 0}
ROWS = [
    (f"{opening} {word} go {way}", label)
    for opening, (word, label), way in itertools.product(
        OPENINGS, SLANG.items(), ["left", "right", "back", "north"]
    )
]


def write(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    return path


@pytest.fixture
def data(tmp_path):
    return write(tmp_path / "slang.csv", ROWS)


def simulate(*arguments):
    return (
        CliRunner().invoke(app, ["simulate", *map(str, arguments)], catch_exceptions=False).stdout
    )


@pytest.mark.parametrize(
    "options",
    [["--devices", 4000], ["--devices", 300, "--plan", "dp-sgd", "--epsilon", 20, "--rounds", 10]],
)
def test_a_fleet_learns_the_slang(data, options):
    result = json.loads(simulate("--data", data, *options, "--json"))
    assert 1 - result["auc_after"] <= (1 - result["auc_before"]) / 2
    assert result["auc_without_privacy"] > 0.95


def test_a_seed_repeats_a_run(data):
    first, again, other = (
        simulate("--data", data, "--devices", 50, "--rounds", 2, "--seed", seed, "--json")
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_without_json_there_is_a_table_and_a_plot(data, tmp_path):
    output = simulate("--data", data, "--devices", 100, "--plot", tmp_path / "plot.png")
    assert "Without privacy" in output
    assert "different" in output  # 400 rows were dealt from 192
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("users", [None, 20])
def test_no_device_holds_a_tested_row_or_a_tested_user(users):
    rows = [Row(t, {"abuse": y}, users and f"u{n % users}") for n, (t, y) in enumerate(ROWS)]
    messages = Messages.read(Detector.load().model, rows, "abuse")
    hands, test = deal(messages, 300, 4, np.random.default_rng(0))
    assert (len(hands), len(test)) == (300, 48)
    assert not np.isin(test, np.concatenate(hands)).any()
    if users:
        assert all(len(set(hand % users)) == 1 for hand in hands)
        assert len(set(test % users)) == 4


@pytest.mark.parametrize("rows", [ROWS[:1], ROWS[:12]])
def test_data_with_one_label_is_refused(tmp_path, rows):
    with pytest.raises(InputError, match="both labels"):
        simulate("--data", write(tmp_path / "rude.csv", rows), "--json")
