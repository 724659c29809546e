import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from flwr.app import Array, ArrayRecord, MetricRecord, RecordDict
from typer.testing import CliRunner

from heedful import Detector
from heedful.bundle import Bundle, seal
from heedful.errors import BundleError, HeedfulError, InputError
from heedful.window import BLOCKS
from heedful_export.data.rows import Row
from heedful_export.training.corpus import SOURCES
from heedful_export.training.recipe import Recipe
from heedful_server.silo import cli, launch
from heedful_server.silo.exam import f1, merit
from heedful_server.silo.finish import finish
from heedful_server.silo.learner import Learner
from heedful_server.silo.public_model import PublicModel
from heedful_server.silo.result import Result
from heedful_server.silo.strategy import best

SLANG = "you are turnip"


def warns(folder, text):
    chat = Detector.load(folder).conversation("sam")
    return {w.kind for _ in range(15) for w in chat.received(text, sender="sam").warnings}


def forged(step, weight=1):
    vector = np.full(17, step, np.float32) if np.isscalar(step) else step
    arrays = ArrayRecord({"0": vector if isinstance(vector, Array) else Array(vector)})
    return lambda _: RecordDict({"arrays": arrays, "m": MetricRecord({"num-examples": weight})})


@pytest.fixture
def build(tmp_path, recipe, monkeypatch):
    """The public lines are swapped for some in the tiny encoder's few words."""
    lines = [
        Row(
            f"{word} {a} {b}", {"abuse": float(word == "idiot"), "secrecy": float(word == "secret")}
        )
        for word in ("idiot", "secret", "good")
        for a, b in product(["you", "are", "so", "the", "game", "school", "today", "we"], repeat=2)
    ]
    monkeypatch.setitem(SOURCES, "lines", lambda: lines)

    def run(result, base, validation=None):
        finish(
            Result.read(result),
            PublicModel(base),
            tmp_path / "new",
            Recipe.read(str(recipe)),
            validation,
        )
        return tmp_path / "new"

    return run


def test_the_whole_encoder_learns_and_builds_into_a_bundle_that_warns(
    federate, silo, labelled, draft, bundle, build
):
    nodes = [silo(labelled(name), base=draft) for name in ("north", "south")]
    result = federate(nodes, base=str(draft), learning_rate=0.01)
    learner, untrained = (
        Learner(PublicModel(draft), ("abuse",)),
        Learner(PublicModel(draft), ("abuse",)),
    )
    learner.load(Result.read(result).change)
    assert all(
        (a != b).any() for a, b in zip(learner.parameters(), untrained.parameters(), strict=True)
    )

    new = build(result, draft, labelled("validation", 200))
    assert Bundle(new).manifest.encoder != Bundle(bundle).manifest.encoder
    before, after = (Detector.load(folder).score([SLANG])[0]["abuse"] for folder in (bundle, new))
    assert before < 0.5 < after
    assert warns(new, SLANG) == {"bullying"} and not warns(new, "we like school")


def test_frozen_words_stay_as_they_are(federate, silo, labelled, draft):
    nodes = [silo(labelled(name, 20), base=draft) for name in ("north", "south")]
    result = federate(nodes, base=str(draft), rounds=1, steps=1, freeze_words=True)
    learner = Learner(PublicModel(draft), ("abuse",))
    words, positions = (
        learner.encoder.words.weight.clone(),
        learner.encoder.positions.weight.clone(),
    )
    learner.load(Result.read(result).change)
    assert learner.encoder.words.weight.equal(words)
    assert not learner.encoder.positions.weight.equal(positions)


def test_a_window_head_learns_from_conversations(federate, silo, conversations, bundle, build):
    nodes = [silo(conversations(name)) for name in ("north", "south")]
    result = federate(nodes, heads="bullying", sampling_rate=1, learning_rate=0.4, epsilon=25)
    new = build(result, bundle, conversations("validation", 40))
    assert not warns(bundle, "so secret today")
    assert warns(new, "so secret today") == {"bullying"} and not warns(new, "we like school")
    own = slice(2 * BLOCKS.index("own"), 2 * BLOCKS.index("own") + 2)
    assert not Bundle(new).heads()["bullying"][own].any()


def test_selection_drops_the_silo_whose_labels_are_backwards(federate, silo, labelled, caplog):
    nodes = [silo(labelled("north", 400)), silo(labelled("south", 400))]
    nodes.append(silo(labelled("east", 400, flipped=True)))
    federate(nodes, rounds=1, select_best=True, validation=str(labelled("validation", 100)))
    verdicts = [line for line in caplog.messages if line.endswith("selected")]
    assert len(verdicts) == 3 and sum(line.endswith("not selected") for line in verdicts) == 1


def test_only_selected_silos_are_averaged(federate, labelled):
    silencing = np.zeros(17, np.float32)
    silencing[-1] = -90
    nodes, validation = [forged(0.01), forged(0.03), forged(silencing)], labelled("validation", 100)
    result = federate(nodes, rounds=1, steps=500, select_best=True, validation=str(validation))
    assert Result.read(result).change == pytest.approx(0.02)


def test_backwards_labels_rank_below_a_cautious_silo_though_their_f1_is_higher():
    labels = np.array([1, 1, 1, 0, 0, 0, 0, 0, 0, 0])
    cautious, backwards = labels - 2.0, 1.5 - labels
    assert f1(backwards, labels) > f1(cautious, labels)
    assert merit(backwards, labels) < merit(cautious, labels) < merit(labels - 0.5, labels)


def test_the_best_are_within_some_deviations_of_the_mean():
    # The mean is 0.7, and the standard deviation 0.2345.
    assert best([0.9, 0.8, 0.8, 0.3], 1) == [True, True, True, False]
    assert best([0.9, 0.8, 0.8, 0.3], 2) == [True] * 4
    assert best([0.9, 0.7], 1) == [True, True] and best([0.9, 0.7], 0) == [True, False]
    assert best([0.1] * 3, 0) == [True] * 3


@pytest.mark.parametrize("strategy", ["FedMedian", "fedtrimmedavg", "krum", "multikrum", "bulyan"])
def test_a_robust_strategy_withstands_the_worst_valid_update(federate, strategy):
    nodes = [forged(step) for step in (0.09, 0.1, 0.1, 0.1, 0.1, 0.11, -3)]
    robust = Result.read(federate(nodes, "robust.npz", rounds=1, strategy=strategy)).change
    assert robust == pytest.approx(0.1, abs=0.011)
    assert Result.read(federate(nodes, rounds=1)).change == pytest.approx(-2.4 / 7)


@pytest.mark.parametrize(
    "step",
    [
        np.nan,
        3.1,
        np.zeros(16, np.float32),
        np.zeros(17, int),
        Array("f", (1,), "numpy.ndarray", b"?"),
    ],
)
def test_a_bad_reply_is_left_out_and_no_silo_outweighs_another(federate, step):
    result = federate([forged(0.1, weight=10**9), forged(0.3), forged(step)], rounds=1)
    assert Result.read(result).change == pytest.approx(0.2)


def test_a_robust_strategy_stays_robust_when_silos_drop_out(federate):
    nodes = [forged(step) for step in (0.1, 0.1, -3, np.nan, np.nan)]
    assert Result.read(federate(nodes, rounds=1, strategy="krum")).change == pytest.approx(0.1)


def test_a_broken_run_keeps_its_rounds_and_can_be_resumed(federate, tmp_path):
    def leaves(request):
        return forged(0.1 if request.content["config"]["server-round"] < 3 else np.nan)(request)

    with pytest.raises(HeedfulError, match="round 3 needs 2 good replies"):
        federate([forged(0.1), leaves], "first.npz", rounds=5)
    assert Result.read(tmp_path / "first.npz").rounds == 2
    with pytest.raises(InputError, match="exists"):
        federate([forged(0.1)] * 2, "first.npz")
    resumed = federate([forged(0.1)] * 2, rounds=3, resume=str(tmp_path / "first.npz"))
    assert Result.read(resumed).change == pytest.approx(0.5)


def test_a_threshold_that_rests_on_no_trained_head_stays(bundle, build, tmp_path):
    (tmp_path / "secrets.csv").write_text("text,secrecy\nso secret,1\nso good,0")
    change = np.full(17, 0.01, np.float32)
    Result(PublicModel(bundle).id, ("secrecy",), 1, change).write(tmp_path / "result.npz")
    base = shutil.copytree(bundle, tmp_path / "base")
    seal(base, replace(Bundle(base).manifest, thresholds={"balanced": {"bullying": 0.777}}))
    new = build(tmp_path / "result.npz", base, tmp_path / "secrets.csv")
    assert Bundle(new).manifest.thresholds["balanced"] == {"bullying": 0.777}


def test_a_result_that_silences_a_head_is_not_built(federate, bundle, build, tmp_path):
    step = np.zeros(17, np.float32)
    step[-1] = -90
    with pytest.raises(BundleError, match="abuse, whose recall falls"):
        build(federate([forged(step)] * 2, steps=500), bundle)
    assert not (tmp_path / "new").exists()


def test_an_encoder_that_lost_another_signal_is_not_built(draft, build, labelled, tmp_path):
    learner = Learner(PublicModel(draft), ("abuse",))
    words = learner.encoder.words.weight.data
    words[5] = words[7]  # "secret" becomes a plain word
    Result(PublicModel(draft).id, ("abuse",), 1, learner.changed()).write(tmp_path / "result.npz")
    with pytest.raises(BundleError, match="worse than its base on secrecy"):
        build(tmp_path / "result.npz", draft, labelled("validation", 100))


def test_a_stored_result_opens_and_fits_only_its_own_base(bundle):
    result = Result.read(Path(__file__).with_name("result-1.npz"))
    assert (result.names, result.rounds, result.change.tolist()) == (("abuse",), 5, [0.5, -1])
    with pytest.raises(InputError, match="another base"):
        result.check(PublicModel(bundle))


def test_a_newer_or_damaged_result_is_refused(tmp_path):
    np.savez(path := tmp_path / "result.npz", format=2)
    with pytest.raises(InputError, match="upgrade heedful"):
        Result.read(path)
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(InputError, match="damaged"):
        Result.read(path)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("strategy=krum", "krum needs 5 silos"),
        ("strategy=best", "must be one of fedavg"),
        ("select-best=yes", "pass a validation file"),
        (f"validation={Path(__file__).with_name('ledger-1.json')}", "ledger-1.json"),
        ("heads=rudeness", "among abuse, secrecy, bullying"),
        ("heads=abuse,bullying", "separate runs"),
        ("round=5", "use one of heads"),
        ("rounds=many", "rounds is not valid"),
        ("rounds", "KEY=VALUE"),
    ],
)
def test_a_wrong_setting_is_named_before_anything_is_sent(
    bundle, tmp_path, monkeypatch, setting, cause
):
    monkeypatch.setattr(launch.subprocess, "run", lambda *_, **__: pytest.fail("it was sent"))
    given = ["run", f"base={bundle}", f"out={tmp_path / 'result.npz'}", setting]
    with pytest.raises(InputError, match=cause):
        CliRunner().invoke(cli.app, given, catch_exceptions=False)


def test_only_loopback_goes_without_tls():
    assert "--insecure" in launch.node_arguments("[::1]:8760", None)
    assert launch.node_arguments("silos.example:8760", None) == [
        "--superlink",
        "silos.example:8760",
    ]
    with pytest.raises(InputError, match="HOST:PORT"):
        launch.node_arguments("https://silos.example:8760", None)
