"""Training with no new encoder, on the bundled model."""

import random
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from heedful import Detector, InputError, Message
from heedful.bundle import DEFAULT, Bundle
from heedful_export.data import chitchat
from heedful_export.data.rows import Chat, Row
from heedful_export.training import anchored
from heedful_export.training.ordinary import Ordinary
from heedful_export.training.recipe import MINILM, Recipe
from heedful_export.training.train import train

KEEP = Recipe(ordinary_chats=12)
SLANG = ["you are such a {}", "what a {}", "typical {} move", "here comes the {}", "ok {}"]


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


@pytest.fixture(scope="module")
def small_talk():
    texts = [text for chat in chitchat.conversations("train")[:60] for _, text in chat]
    return random.Random(0).sample(texts, 900)


@pytest.fixture(scope="module")
def adapted(small_talk, work):
    """One community's own insult, among labels of which a tenth are wrong."""
    rows = [
        Row(f"{form.format('teapot')} {n}", {"abuse": 1.0}) for form in SLANG for n in range(20)
    ]
    rows += [Row(text, {"abuse": float(n % 10 == 0)}) for n, text in enumerate(small_talk[:300])]
    (work / "bundle").mkdir()
    (work / "bundle" / "notes.txt").write_text("the user's own")
    train(KEEP, work / "adapted", work, rows)
    return Detector.load(work / "adapted")


def abuse(detector, texts):
    return np.array([scores["abuse"] for scores in detector.score(texts)])


def changed(old, new):
    return [name for name in old if not np.array_equal(old[name], new[name])]


def test_a_new_insult_is_learned_and_small_talk_left_alone(adapted, pristine, small_talk):
    unseen = ["nice one, teapot", "this teapot again"]
    assert abuse(pristine, unseen).mean() + 0.1 < abuse(adapted, unseen).mean()
    assert abuse(adapted, small_talk[300:]).mean() < abuse(pristine, small_talk[300:]).mean() + 0.03


def test_what_the_rows_do_not_label_stays_as_it_was(adapted, pristine, threat, work):
    old, new = pristine.model, adapted.model
    assert changed(old.heads, new.heads) == ["abuse"]
    assert set(changed(old.manifest.files, new.manifest.files)) <= {"heads.npz", "warmup.npz"}
    np.testing.assert_array_equal(old.bundle.warmup("abuse")[0], new.bundle.warmup("abuse")[0])
    for preset, thresholds in old.manifest.thresholds.items():
        assert changed(thresholds, new.manifest.thresholds[preset]) == ["bullying"]
    assert adapted.conversation("sam").received(threat).warnings
    assert (work / "bundle" / "notes.txt").exists()


def test_chats_refit_their_own_kind_and_move_no_other_threshold(pristine, threat, work, capsys):
    """The chats without grooming are full of threats, which must not be taken as harmless."""
    endings = [threat, "do you want to meet up at the park"]
    chats = [
        Chat(f"c{n}", [Message(f"{endings[n % 2]} {at}") for at in range(10)], {"grooming": n % 2})
        for n in range(40)
    ]
    train(KEEP, work / "chats", work, chats=chats)
    new = Detector.load(work / "chats")
    summary = new.conversation("sam").replay([Message(endings[1])] * 10)
    assert [warning.kind for warning in summary.warnings] == ["grooming"]
    assert changed(pristine.model.heads, new.model.heads) == ["grooming"]
    assert set(changed(pristine.settings.thresholds, new.settings.thresholds)) <= {"grooming"}
    assert "of 12 ordinary chats" in capsys.readouterr().out  # two of the user's show no rate


def test_chats_that_teach_nothing_better_leave_the_bundles_head(pristine, small_talk, threat, work):
    """A head fitted to these alone would warn of the small talk in the positive chats."""
    chats = [
        Chat(
            f"c{n}",
            [*map(Message, small_talk[20 * n : 20 * n + 20] + [threat] * 6 * (n % 2))],
            {"bullying": n % 2},
        )
        for n in range(20)
    ]
    train(KEEP, work / "kept", work, chats=chats)
    new = Detector.load(work / "kept")
    assert changed(pristine.model.heads, new.model.heads) == []
    assert new.settings == pristine.settings


def test_rows_of_the_tested_chats_are_held_out_too(work, small_talk, caplog):
    texts = [[f"{text} {n}" for text in small_talk[3 * n : 3 * n + 3]] for n in range(20)]
    chats = [
        Chat(f"c{n}", [*map(Message, said)], {"bullying": n % 2}) for n, said in enumerate(texts)
    ]
    rows = [
        Row(text, {"abuse": n % 2, "threat": 0}) for n, said in enumerate(texts) for text in said
    ]
    held_out = train(KEEP, work / "both", work, rows, chats)
    tested = {message.text for chat in held_out.chats for message in chat.messages}
    assert len(tested) == 12
    assert tested <= {row.text for row in held_out.rows}
    assert "to learn threat" in caplog.text


def test_rows_in_another_language_get_advice(work, caplog):
    rows = [Row("你好" * (n + 1), {"abuse": n % 2}) for n in range(20)]
    with pytest.raises(InputError, match="reads no row"):
        train(KEEP, work / "out", work, rows)
    assert "multilingual" in caplog.text


def test_an_option_that_would_be_ignored_is_refused(rows, work):
    new, chats = replace(KEEP, encoder=MINILM), [Chat("a", [Message("hi")], {"grooming": True})]
    with pytest.raises(InputError, match="choose one"):
        train(new, work / "out", work, rows, base=Bundle())
    with pytest.raises(InputError, match="needs labelled messages"):
        train(new, work / "out", work, chats=chats)


def test_what_another_process_read_ahead_is_not_encoded_again(pristine, load, tmp_path):
    with Ordinary(1, tmp_path).reading_ahead(DEFAULT) as reader:
        assert reader.wait() == 0
    model = load(state_dir=None).model
    model.runtime = None
    found = Ordinary(1, tmp_path).features(model)
    np.testing.assert_array_equal(found, Ordinary(1).features(pristine.model))


def test_an_anchored_fit_runs_from_scikit_learns_to_the_earlier_head():
    chance = np.random.default_rng(0)
    features = chance.normal(1, 2, (2000, 2)).astype(np.float32)
    labels = features @ [1, -1] + chance.logistic(size=2000) > 1
    earlier, weights = np.array([0.3, 0.2, -0.5], np.float32), np.ones(2000)
    fit = anchored.fitter(earlier, anchored.Rows(features, np.ones(2000, int), labels), weights)
    free = LogisticRegression(C=1e6).fit(features, labels)
    assert fit(weights, 1e-3) == pytest.approx([*free.coef_[0], *free.intercept_], abs=0.02)
    assert fit(weights, 1e7) == pytest.approx(earlier, abs=0.01)
