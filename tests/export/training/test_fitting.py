import copy
import random

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression

from heedful.signals import BULLYING, CONTACT_RISK
from heedful_export.data import chitchat, lines
from heedful_export.encoder import Encoder, load_pretrained
from heedful_export.training import message_heads, thresholds, window_heads
from heedful_export.training.batches import Batch
from heedful_export.training.corpus import Example, gather
from heedful_export.training.groups import Groups
from heedful_export.training.prune import narrow
from heedful_export.training.recipe import Recipe, Source


def test_the_lean_encoder_computes_what_transformers_does(tiny_encoder):
    model, batch = load_pretrained(tiny_encoder), Batch.of([[[2, 9, 3]], [[2, 7, 8, 60, 3]]])
    states = model(batch.tokens, ~batch.padding).last_hidden_state
    means = torch.stack([states[0, :3].mean(0), states[1].mean(0)])
    for pooling, expected in {"cls": states[:, 0], "mean": means}.items():
        found = Encoder(model, pooling)(batch.tokens, batch.padding)
        torch.testing.assert_close(found, expected, atol=1e-5, rtol=0)


def test_padding_does_not_change_a_querys_features(tiny_encoder):
    encoder = Encoder(load_pretrained(tiny_encoder), "query")
    batch = Batch.of([[[2, 9, 3]], [[2, 7, 8, 60, 3]]])
    alone = encoder(torch.tensor([2, 9, 3]))
    torch.testing.assert_close(encoder(batch.tokens, batch.padding)[0], alone, atol=1e-5, rtol=0)


def test_calibration_recovers_the_true_probabilities():
    torch.manual_seed(0)
    features = torch.randn(4000, 1)
    labels = torch.bernoulli(torch.sigmoid(2 * features[:, 0] - 1))
    examples = [Example("", {"abuse": label}, "", 1.0) for label in labels.tolist()]
    overconfident = torch.tensor([[9.0, 3.0]])
    heads = message_heads.calibrate(
        overconfident, features, torch.arange(4000), examples, ["abuse"]
    )
    assert heads["abuse"] == pytest.approx([2, -1], abs=0.15)


def test_a_window_head_is_scikit_learns_regression_within_its_bounds():
    random = np.random.default_rng(0)
    features = random.normal(size=(2000, 2))
    labels = (features @ [1, -1] + random.logistic(size=2000) > 1).astype(np.float32)
    reference = LogisticRegression(class_weight="balanced").fit(features, labels)
    free = window_heads.fit(features, labels, [(None, None)] * 2)
    assert free == pytest.approx([*reference.coef_[0], *reference.intercept_], abs=0.02)
    assert window_heads.fit(features, labels, [(0, None)] * 2)[1] == 0


def test_thresholds_hold_the_stated_rate_on_other_harmless_chats():
    random = np.random.default_rng(0)
    names = ["bullying", "grooming", "threat"]
    seen, unseen = random.uniform(size=(2, 20_000, 3))
    presets = thresholds.choose([dict(zip(names, chat, strict=True)) for chat in seen], 0.02)
    rates = [(unseen >= list(p.values())).any(axis=1).mean() for p in presets.values()]
    for rate, stated in zip(rates, [0.01, 0.02, 0.08], strict=True):
        assert 0.6 * stated < rate <= stated


def test_our_lines_use_only_known_signals_and_fill_every_slot():
    for path in [*lines.FOLDER.glob("*.tsv"), chitchat.LABELS]:
        header, *rows = (line.split("\t") for line in path.read_text("utf-8").splitlines())
        used = {name for row in rows for name in row[header.index("signals")].split(",")}
        assert used <= {*BULLYING, *CONTACT_RISK, "none", "unsure"}, path.name
    assert not any("{" in row.text for row in lines.identity())


def test_a_line_with_a_slot_is_held_out_with_all_its_fillings(tmp_path):
    corpus = gather(Recipe(teacher="not needed", sources={"identity": Source()}), [], tmp_path)
    families = {row.text: row.family for row in lines.identity()}
    held_out = {families[example.text] for example in corpus.validation}
    assert held_out
    assert held_out.isdisjoint(families[example.text] for example in corpus.train)


@torch.no_grad()
def test_a_pruned_neurons_twin_takes_over_its_work(tiny_encoder, tmp_path):
    model, chance = load_pretrained(tiny_encoder), random.Random(0)
    layers = Encoder(model, "mean").layers
    for layer in layers:
        layer.widen.weight[:] = 20 * layer.widen.weight[:32].repeat(2, 1)
        layer.narrow.weight[:, 32:] *= 0.2
    samples = [chance.choices(range(60), k=12) for _ in range(101)]
    unseen = torch.tensor(samples.pop())
    whole, pruned = Encoder(model, "mean")(unseen), copy.deepcopy(model)
    narrow(pruned, 32, samples)
    pruned.save_pretrained(tmp_path)
    reloaded = Encoder(load_pretrained(tmp_path), "mean")
    for layer in layers:
        layer.narrow.weight[:, 32:] = 0
    assert [len(layer.widen.weight) for layer in reloaded.layers] == [32, 32]
    assert (reloaded(unseen) - whole).norm() < 0.1 * (Encoder(model, "mean")(unseen) - whole).norm()


def test_swapping_evens_out_how_often_each_group_is_named_in_abuse():
    rows = [("i dislike gay people", 1)] * 900 + [("my gay uncle", 0)] * 100
    rows += [("i dislike Deaf people", 1)] * 100 + [("my Hindu uncle", 0)] * 900
    groups, chance = Groups(text for text, _ in rows), random.Random(0)
    swapped = [(groups.swap(text, chance).lower(), label) for text, label in rows]
    assert np.mean([label for text, label in swapped if "gay" in text]) < 0.7  # 0.9 before
    assert {text for text, _ in swapped} == {
        *(f"i dislike {group} people" for group in ("gay", "hindu", "deaf")),
        *(f"my {group} uncle" for group in ("gay", "hindu")),
    }
