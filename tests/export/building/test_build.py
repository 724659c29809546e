import json
from dataclasses import replace

import numpy as np
import pytest

from heedful import BundleError, Detector, InputError
from heedful.bundle import Bundle
from heedful.manifest import Manifest
from heedful.signals import SIGNALS
from heedful_export.building.build import build
from heedful_export.building.drift import drift, sample_texts

TEXTS = ["hi there", "Are you coming?", "no way!", "what a long day it has been"]


def quick(encoder, heads, out, texts=TEXTS):
    return build(encoder, heads, out, runtimes=["onnx"], texts=texts)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_drift_is_the_worst_signal_of_the_99th_message_in_100():
    exact, found = np.zeros((100, 3)), np.zeros((100, 3))
    found[7] = 0.9, 0, 0
    found[8] = 0.01, -0.03, 0
    assert drift(found, exact) == pytest.approx(0.03)


def test_a_drifting_bundle_is_refused_and_the_earlier_one_kept(drafter, draft, tmp_path):
    quick(draft, draft, tmp_path / "out")
    before = contents(tmp_path / "out")
    drafter(tmp_path / "steep", steepness=30)
    for out in ("out", "new"):
        with pytest.raises(BundleError, match="drift from float32"):
            quick(tmp_path / "steep", tmp_path / "steep", tmp_path / out, sample_texts(200))
    assert contents(tmp_path / "out") == before
    assert not (tmp_path / "new").exists()


def test_softening_scales_only_the_head_that_drifts_and_says_so(draft, tmp_path, caplog):
    texts, heads = sample_texts(100), dict(np.load(draft / "heads.npz"))
    quick(draft, draft, tmp_path / "out")
    model = Detector.load(tmp_path / "out").model
    middle = np.mean([model.read(text).features[0] for text in texts], axis=0)
    heads["threat"][-1] = -middle @ heads["threat"][:-1]
    with pytest.raises(BundleError, match="drift from float32"):
        for _ in range(20):  # steeper, until it is just refused
            heads["threat"] *= 1.5
            np.savez(draft / "heads.npz", **heads)
            quick(draft, draft, tmp_path / "out", texts)
    build(draft, draft, tmp_path / "out", runtimes=["onnx"], texts=texts, soften=True)
    softened = Bundle(tmp_path / "out").heads()
    factor = softened["threat"][0] / heads["threat"][0]
    assert 0.5 < factor < 0.9
    np.testing.assert_allclose(softened["threat"], factor * heads["threat"], rtol=1e-5)
    np.testing.assert_allclose(softened["insult"], heads["insult"], rtol=1e-5)
    assert f"scaled threat by {factor:.2f}" in caplog.text


def test_drift_in_the_joined_window_alone_is_refused(drafter, tmp_path):
    drafter(tmp_path, window="joined")
    heads = dict(np.load(tmp_path / "heads.npz"))
    quick(tmp_path, tmp_path, tmp_path / "out")
    model = Detector.load(tmp_path / "out").model
    features, weights = model.read(TEXTS[0]).features[0], 3000 * heads["grooming"][:-1]
    heads["grooming"] = np.append(weights, -features @ weights)  # undecided, and very steep
    np.savez(tmp_path / "heads.npz", **heads)
    with pytest.raises(BundleError, match="drift from float32"):
        quick(tmp_path, tmp_path, tmp_path / "out")


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json"])
def test_a_folder_that_is_not_a_bundle_is_left_alone(draft, tmp_path, name):
    out = tmp_path / "site"
    out.mkdir()
    (out / name).write_text(json.dumps({"name": "my web app"}))
    before = contents(out)
    for target in (out, out / name):
        with pytest.raises(InputError, match="not a bundle"):
            quick(draft, draft, target)
    assert contents(out) == before


def test_building_in_place_keeps_the_float_encoder_and_drops_a_stale_one(draft):
    (draft / "encoder.pte").write_bytes(b"from other weights")
    quick(draft, draft, draft)
    assert (draft / "model.safetensors").exists()
    assert not (draft / "encoder.pte").exists()
    assert len(Detector.load(draft).score(TEXTS)) == len(TEXTS)


def test_a_finished_bundle_builds_again_to_the_same_bytes(draft, tmp_path):
    quick(draft, draft, tmp_path / "first")
    quick(draft, tmp_path / "first", tmp_path / "second")
    assert contents(tmp_path / "first") == contents(tmp_path / "second")


def test_heads_are_refused_with_an_encoder_that_they_do_not_name(drafter, draft, tmp_path):
    quick(draft, draft, tmp_path / "out")
    drafter(tmp_path / "other", seed=1)
    with pytest.raises(InputError, match="another encoder"):
        quick(tmp_path / "other", tmp_path / "out", tmp_path / "mixed")


def test_damaged_heads_are_not_sealed_afresh(draft, tmp_path):
    quick(draft, draft, tmp_path / "out")
    (tmp_path / "out" / "vocab.txt").write_text("[UNK]\n[CLS]\n[SEP]")
    with pytest.raises(BundleError, match="wrong SHA-256"):
        quick(draft, tmp_path / "out", tmp_path / "again")


@pytest.mark.parametrize(
    ("change", "message"),
    [({"dimension": 64}, "another encoder"), ({"max_tokens": 513}, "from 42 to 512")],
)
def test_a_draft_that_does_not_fit_the_encoder_is_refused(draft, tmp_path, change, message):
    replace(Manifest.read(draft), **change).write(draft)
    with pytest.raises(InputError, match=message):
        quick(draft, draft, tmp_path / "out")


def test_an_unknown_runtime_or_nothing_to_check_is_refused(draft, tmp_path):
    with pytest.raises(InputError, match="onnx or executorch"):
        build(draft, draft, tmp_path / "out", runtimes=["tflite"])
    with pytest.raises(InputError, match="no texts"):
        quick(draft, draft, tmp_path / "out", ["", " "])


def test_the_command_says_when_a_drafts_heads_give_no_warning(export, draft, tmp_path):
    np.savez(draft / "heads.npz", **{name: np.zeros(33) for name in SIGNALS})
    replace(Manifest.read(draft), thresholds={}).write(draft)
    printed = export("build", draft, draft, "--out", tmp_path / "out", "--runtime", "onnx")
    assert "of float32" in printed
    assert "NO warnings" in printed
    assert list(Bundle(tmp_path / "out").manifest.runtimes) == ["onnx"]
    assert Detector.load(tmp_path / "out").score(["hi"])[0]["abuse"] == 0.5
