"""The command from end to end, and what it trains."""

import json
import random
import shutil
import string
from dataclasses import replace

import numpy as np
import pytest
import torch
from opacus.accountants import RDPAccountant
from sklearn import metrics
from transformers import BertConfig, BertModel, BertTokenizerFast

from heedful.errors import InputError
from heedful.signals import EMOTIONS
from heedful_export.data import public
from heedful_export.data.rows import Row
from heedful_research.cyberbullying import command, data, emotions, study
from heedful_research.cyberbullying.features import Features
from heedful_research.cyberbullying.federation import average, clients_of, federate
from heedful_research.cyberbullying.models import build
from heedful_research.cyberbullying.selection import by_rank
from heedful_research.cyberbullying.settings import FULL, MODELS, QUICK, Recipe, Trial
from heedful_research.cyberbullying.training import fit, in_order, spent
from heedful_research.experiment.cache import Cache

RUDE = ["idiot", "loser", "moron"]
PLAIN = ["bus", "late", "friend", "today", "cat", "lunch", "rain", "game", "music", "train"]
FELT = list(zip(["idiot", *PLAIN], EMOTIONS, strict=False))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Generated posts, a lexicon, word vectors and a tiny encoder."""
    folder, chance = tmp_path_factory.mktemp("cyberbullying"), random.Random(0)
    posts = [
        chance.choices(RUDE, k=2 * (n % 3 == 0)) + chance.choices(PLAIN, k=4 + n % 4)
        for n in range(600)
    ]
    lines = (f"{' '.join(words)},{int(words[0] in RUDE)}\n" for words in posts)
    (folder / "posts.csv").write_text("text,label\n" + "".join(lines))
    (folder / "nrc.txt").write_text("".join(f"{word}\t{name}\t1\n" for word, name in FELT))
    vectors = zip(RUDE + PLAIN, 3 * np.eye(13), strict=True)
    (folder / "glove.txt").write_text("".join(f"{w} {' '.join(map(str, v))}\n" for w, v in vectors))
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *string.ascii_lowercase, *RUDE, *PLAIN]
    (folder / "vocab.txt").write_text("\n".join(vocabulary))
    BertTokenizerFast(folder / "vocab.txt").save_pretrained(folder / "encoder")
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(64, num_hidden_layers=1, **shape)).save_pretrained(folder / "encoder")
    return folder


@pytest.fixture(scope="module")
def features(folder):
    posts = data.split(data.read_silos([folder / "posts.csv"]), None)
    lexicon = emotions.read_lexicon(folder / "nrc.txt")
    return Features(posts, lexicon, folder / "glove.txt", Cache(folder / "cache"))


@pytest.fixture(scope="module")
def recipe(folder):
    settings = QUICK.each("frozen", "bert", encoder=str(folder / "encoder"))
    return lambda model: replace(settings.recipe(model), learning_rate=0.02, shrink=16)


def auc(features, run):
    return metrics.roc_auc_score(
        features.posts.labels[features.posts.among(data.TEST)], run["test"]
    )


def test_the_manuals_runs_fill_every_table_and_resume(research, examples, folder, monkeypatch):
    # Every size is the smallest, and the public sets hold what the example's own files do.
    for size, settings in {"Settings": lambda: QUICK, "FULL": QUICK}.items():
        monkeypatch.setattr(command, size, settings)
    felt = [Row(word, {name: float(name == own) for name in EMOTIONS}) for word, own in FELT]
    monkeypatch.setattr(public, "xed", lambda: 3 * felt)
    monkeypatch.setattr(data, "stand_ins", lambda: data.read_silos([folder / "posts.csv"]))
    monkeypatch.chdir(folder)

    def run(arguments):
        research(*arguments, "--encoder", folder / "encoder")
        return json.loads((out(arguments) / "results.json").read_text())["tables"]

    def out(arguments):
        return folder / arguments[arguments.index("--out") + 1]

    first, *others = examples("docs/cyberbullying-paper.md")
    tables = run(first)
    assert [len(table["lines"]) for table in tables] == [4, 11, 10, 5, 6, 4, 7, 8]
    runs = [run for table in tables for line in table["lines"] for run in line["runs"]]
    assert all(value is not None for run in runs for value in run.values())
    (never,) = tables[1]["lines"][0]["runs"]
    assert never["f1"] == 0 and never["auc"] == 50 and never["accuracy"] == pytest.approx(67, abs=9)
    assert "(87.2)" in (out(first) / "report.md").read_text(encoding="utf-8")
    assert (out(first) / "rounds.png").exists()
    monkeypatch.delattr(study, "federate")
    for arguments in others:
        shutil.copytree(out(first) / "cache", out(arguments) / "cache")
        assert run(arguments) == tables


def test_two_sizes_at_once_are_refused(research):
    with pytest.raises(InputError, match="pass one of them"):
        research("cyberbullying", "--quick", "--full")


@pytest.mark.parametrize("model", MODELS)
def test_each_model_learns_from_the_text_alone(features, recipe, model):
    assert auc(features, federate(features, Trial(model, "none"), recipe(model), 12, 0)) > 0.9


@pytest.mark.parametrize("model", ["cnn", "lstm", "bert"])
def test_a_posts_logit_does_not_depend_on_its_batch(features, recipe, model):
    rows = features.rows(model, recipe(model), "product")[:12]
    torch.manual_seed(0)
    built = build(model, recipe(model), rows, lambda: features.vectors)
    fit(built, rows, torch.arange(12.0) % 2, replace(recipe(model), epochs=10), 0.02)
    alone = np.concatenate([in_order(built, row[None]) for row in rows])
    assert np.ptp(alone) > 0.5 and in_order(built, rows) == pytest.approx(alone, abs=0.1)


def test_the_full_dnn_has_the_widths_of_table_2():
    model = build("dnn", FULL.dnn, torch.zeros(1, 308), None)
    assert [tuple(w.shape) for w in model.parameters() if w.ndim == 2] == [
        *((1024, 308), (256, 1024), (128, 256), (1, 128))
    ]


def test_averaging_weighs_by_rows_and_has_no_extra_one_over_k():
    replies = [(np.array([1.0, 0.0]), 300), (np.array([5.0, 8.0]), 100)]
    assert average(replies) == pytest.approx([2, 2])


@pytest.mark.parametrize("dealt", [None, 1, 30])
def test_clients_share_out_exactly_the_training_rows(features, dealt):
    clients = clients_of(features.posts, Trial("dnn", dealt=dealt))
    held = sorted(np.concatenate([client.train for client in clients]))
    assert len(clients) == (dealt or 4) and held == list(features.posts.among(data.TRAIN))


def test_rank_keeps_the_best_three_quarters():
    assert by_rank([0.7, 0.2, 0.9, 0.5]) == [True, False, True, True]


def test_shared_rows_expose_a_silo_whose_labels_are_backwards(features, recipe):
    trial = Trial("dnn", selection="Normal, shared AUC", flipped=2)
    run = federate(features, trial, recipe("dnn"), 2, 0)
    assert run["kept"][0].tolist() == [True, True, False, True]
    assert (
        auc(features, federate(features, Trial("dnn", alone=2, flipped=2), recipe("dnn"), 3, 0))
        < 0.1
    )


def test_noise_drowns_what_private_training_learns_without_it(features, recipe):
    def learned(noise):
        trial = Trial("dnn", clip=1, noise=noise)
        return auc(features, federate(features, trial, recipe("dnn"), 3, 0))

    assert learned(0) > 0.95 and learned(1e4) < 0.8


def test_the_encoder_can_be_fine_tuned_privately_as_full_does(features, recipe):
    trial = Trial("bert", "none", clip=1, noise=0.1)
    assert auc(features, federate(features, trial, recipe("bert"), 3, 0)) > 0.9


@pytest.mark.parametrize("noise", [2, 4])
def test_epsilon_adds_up_over_rounds_as_opacus_counts_it(noise):
    accountant = RDPAccountant()
    accountant.history = [(noise, 0.05, 20 * 2 * 20)]
    ours = spent(2560, Recipe(0.1, epochs=2), rounds=20, noise=noise)
    assert ours == pytest.approx(accountant.get_epsilon(1e-4), abs=0.01)


def test_figures_are_scikit_learns():
    chance = np.random.default_rng(0)
    labels = chance.random(300) < 0.2
    logits = chance.normal(size=300) + labels - 1
    said = logits >= 0
    expected = {
        "precision": metrics.precision_score(labels, said),
        "recall": metrics.recall_score(labels, said),
        "f1": metrics.f1_score(labels, said),
        "weighted_f1": metrics.f1_score(labels, said, average="weighted"),
        "accuracy": metrics.accuracy_score(labels, said),
        "auc": metrics.roc_auc_score(labels, logits),
    }
    assert study.figures(logits, labels) == pytest.approx({k: 100 * v for k, v in expected.items()})
