from dataclasses import replace

import numpy as np
import pytest

from heedful import Detector, InputError, Message
from heedful.bundle import Bundle
from heedful_export.data.files import read_labelled
from heedful_export.data.rows import Chat, Row
from heedful_export.training import fine_tune
from heedful_export.training.recipe import Source
from heedful_export.training.train import split_chats, train


def warns(detector, texts):
    chat = detector.conversation(str(texts))
    return {warning.kind for text in texts for warning in chat.received(text).warnings}


@pytest.mark.parametrize(
    "options",
    [{}, {"freeze": True}, {"vocabulary": 70, "keep_meaning": 0.5, "layers": 1, "epochs": 5}],
)
def test_labelled_messages_become_a_bundle_that_warns(recipe, rows, tmp_path, options):
    held_out = train(replace(recipe, **options), tmp_path / "out", tmp_path / "work", rows)
    detector = Detector.load(tmp_path / "out")
    scores = detector.score([row.text for row in held_out.rows])
    right = [
        round(s["abuse"]) == row.labels["abuse"]
        for s, row in zip(scores, held_out.rows, strict=True)
    ]
    assert len(right) > 30
    assert np.mean(right) > 0.9
    assert warns(detector, ["you are a so idiot loser"] * 12) == {"bullying"}
    assert warns(detector, ["my cat so late"] * 12) == set()


def test_an_interrupted_run_resumes_to_the_same_weights(recipe, rows, tmp_path, monkeypatch):
    train(recipe, tmp_path / "unbroken", tmp_path / "first", rows)
    steps, forward = [], fine_tune.Student.forward

    def interrupted(student, batch):
        steps.append(batch)
        if len(steps) == 90:
            raise KeyboardInterrupt
        return forward(student, batch)

    monkeypatch.setattr(fine_tune, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(fine_tune.Student, "forward", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train(recipe, tmp_path / "resumed", tmp_path / "second", rows)
    train(recipe, tmp_path / "resumed", tmp_path / "second", rows)
    assert len(steps) < 90 + 60  # two epochs are about 135 steps
    assert Bundle(tmp_path / "resumed").manifest == Bundle(tmp_path / "unbroken").manifest


def test_the_users_words_and_features_stay_out_of_the_bundle(recipe, rows, tmp_path):
    private = [Row(f"{row.text} zanzibarella", row.labels) for row in rows]
    train(replace(recipe, vocabulary=70), tmp_path / "out", tmp_path / "work", private)
    assert not any(b"zanzibarella" in path.read_bytes() for path in (tmp_path / "out").iterdir())
    bundle = Bundle(tmp_path / "out")
    assert [len(bundle.warmup(head)[1]) for head in bundle.heads()] == [0, 0]


def test_the_papers_joined_window_is_trained_on_labelled_chats(recipe, rows, tmp_path):
    chats = [
        Chat(f"c{n}", [Message(row.text) for row in rows[n::60]], {"grooming": bool(n % 2)})
        for n in range(60)
    ]
    joined = replace(recipe, freeze=True, window_features="joined", composed_chats=10)
    held_out = train(joined, tmp_path / "out", tmp_path / "work", rows, chats)
    detector = Detector.load(tmp_path / "out")
    found = ["grooming" in warns(detector, [m.text for m in c.messages]) for c in held_out.chats]
    assert found == [chat.labels["grooming"] for chat in held_out.chats]


def test_a_new_encoder_says_first_which_warnings_it_will_lack(recipe, rows, tmp_path, caplog):
    with pytest.raises(InputError, match="cannot load"):
        train(replace(recipe, encoder=str(tmp_path)), tmp_path / "out", tmp_path / "work", rows)
    assert "NOT warn of grooming, threat, self_harm_urging, blackmail." in caplog.text


def test_a_second_run_on_a_frozen_encoder_repeats_no_export(recipe, rows, tmp_path, monkeypatch):
    frozen = replace(recipe, freeze=True)
    train(frozen, tmp_path / "fresh", tmp_path / "first", rows[:400])
    train(frozen, tmp_path / "again", tmp_path / "second", rows)
    monkeypatch.delattr("heedful_export.building.onnx.export")
    train(frozen, tmp_path / "again", tmp_path / "second", rows[:400])
    assert Bundle(tmp_path / "again").manifest == Bundle(tmp_path / "fresh").manifest


def test_chats_with_no_label_of_their_own_are_not_taken_as_harmless(recipe, rows, tmp_path, capsys):
    chats = [Chat(f"c{n}", [Message("you idiot loser")] * 12, {}) for n in range(20)]
    train(replace(recipe, freeze=True), tmp_path / "out", tmp_path / "work", rows, chats)
    assert "your harmless chats" not in capsys.readouterr().out


def test_chats_are_split_whole_with_both_labels_in_every_part():
    chats = [Chat(f"c{n}", [], {"grooming": n < 20}) for n in range(120)]
    parts = split_chats(chats, 0.1)
    assert [len(part) for part in parts] == [84, 12, 24]
    assert [sum(chat.labels["grooming"] for chat in part) for part in parts] == [14, 2, 4]


def test_the_segments_of_one_panc_chat_stay_in_one_part(tmp_path):
    lines = [f"non-predator,chat{n // 5}-{n % 5},hello there" for n in range(100)]
    (tmp_path / "panc.csv").write_text("\n".join(["label,chatName,segment", *lines]))
    parts = split_chats(read_labelled(tmp_path / "panc.csv").chats, 0.1)
    assert [len({chat.name[:-2] for chat in part}) for part in parts] == [14, 2, 4]


@pytest.mark.parametrize(
    ("options", "count", "message"),
    [
        ({}, 0, "nothing to train on"),
        ({}, 1, "to learn abuse: add rows"),
        ({"sources": {"gametox": Source()}}, 9, "cannot train on 'gametox'"),
        ({"encoder": "/no/such/folder"}, 600, "cannot load the encoder"),
    ],
)
def test_what_cannot_be_trained_is_refused(recipe, rows, tmp_path, options, count, message):
    with pytest.raises(InputError, match=message):
        train(replace(recipe, **options), tmp_path / "out", tmp_path / "work", rows[:count])
    assert not (tmp_path / "out").exists()
