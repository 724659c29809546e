"""`heedful-research simulate`, on a game whose slang the model does not know."""

import csv
import itertools
import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from heedful import InputError
from heedful_export.data.rows import Row
from heedful_research.simulation.dealing import deal, enough
from heedful_research.simulation.messages import Messages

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


@pytest.fixture
def simulate(research):
    return lambda *arguments: research("simulate", *arguments)


@pytest.mark.parametrize(
    "options",
    [["--devices", 4000], ["--devices", 300, "--plan", "dp-sgd", "--epsilon", 20, "--rounds", 10]],
)
def test_a_fleet_learns_the_slang(simulate, data, options):
    result = json.loads(simulate("--data", data, *options, "--json"))
    assert 1 - result["auc_after"] <= (1 - result["auc_before"]) / 2
    assert result["auc_without_privacy"] > 0.95


def test_a_seed_repeats_a_run(simulate, data):
    first, again, other = (
        simulate("--data", data, "--devices", 50, "--rounds", 2, "--seed", seed, "--json")
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_the_manuals_example_gives_a_table_and_a_plot_with_no_torch(examples, tmp_path):
    write(tmp_path / "messages.csv", [*ROWS, ("not judged yet", "")])
    (arguments,) = examples("docs/simulation.md")
    absent = "import sys; sys.modules.update(torch=None, sklearn=None, pandas=None)"
    command = [sys.executable, "-c", f"{absent}; import heedful_research.cli as c; c.main()"]
    done = subprocess.run([*command, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Without privacy" in done.stdout
    assert "192 different" in done.stdout
    assert (tmp_path / "simulation.png").read_bytes().startswith(b"\x89PNG")


def test_the_auc_is_that_of_the_detectors_scores(pristine):
    messages = Messages.read(pristine.model, [Row(t, {"abuse": y}) for t, y in ROWS], "abuse")
    texts, labels = zip(*ROWS, strict=True)
    expected = roc_auc_score(labels, [signals["abuse"] for signals in pristine.score(texts)])
    auc = messages.auc(pristine.model.heads["abuse"], np.arange(len(ROWS)))
    assert auc == pytest.approx(expected, abs=1e-3)


def test_a_message_past_the_sdks_limit_does_not_stop_a_run(simulate, tmp_path):
    data = write(tmp_path / "long.csv", [*ROWS, ("go " * 22_000, 0)])
    assert json.loads(simulate("--data", data, "--devices", 10, "--json"))["rows_tested"] == 49


@pytest.mark.parametrize("users", [None, 20_000])
def test_a_large_file_is_sampled_down_to_what_the_fleet_can_hold(users):
    rows = [Row(str(n), {"abuse": 1}, users and f"u{n % users}") for n in range(60_000)]
    drawn = enough([*rows, Row("no label", {})], "abuse", 10_000, 4, seed=0)
    assert len(drawn) == pytest.approx(3 * 12_500 if users else 50_000, abs=6)
    assert len({row.user for row in drawn}) == (len(drawn) / 3 if users else 1)  # whole users
    assert np.mean([int(row.text) for row in drawn]) == pytest.approx(30_000, rel=0.01)


@pytest.mark.parametrize("users", [None, 20])
def test_no_device_holds_a_tested_row_or_a_tested_user(pristine, users):
    rows = [Row(t, {"abuse": y}, users and f"u{n % users}") for n, (t, y) in enumerate(ROWS)]
    messages = Messages.read(pristine.model, rows, "abuse")
    hands, test = deal(messages, 300, 4, np.random.default_rng(0))
    assert (len(hands), len(test)) == (300, 48)
    assert not np.isin(test, np.concatenate(hands)).any()
    if users:
        assert all(len(set(hand % users)) == 1 for hand in hands)
        assert len(set(test % users)) == 4


@pytest.mark.parametrize("rows", [ROWS[:1], ROWS[:12]])
def test_data_with_one_label_is_refused(simulate, tmp_path, rows):
    with pytest.raises(InputError, match="both labels"):
        simulate("--data", write(tmp_path / "rude.csv", rows), "--json")
