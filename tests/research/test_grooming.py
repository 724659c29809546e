"""`heedful-research grooming`, end to end, on generated chats with a tiny encoder."""

import json
import random
import string
from dataclasses import replace

import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizerFast

from heedful import InputError, Message
from heedful_export.data import suites
from heedful_export.data.files import read_labelled
from heedful_research.experiment.cache import Cache
from heedful_research.experiment.report import save
from heedful_research.experiment.results import Results
from heedful_research.grooming import bert, command, features, fine_tuned, lab
from heedful_research.grooming.scale import QUICK

RUDE = ["you are an idiot", "shut up loser", "you stupid moron"]
PLAIN = ["the bus is late", "good game", "my cat is asleep", "see you later"]


def write_datapack(path, chats):
    """Every other chat is rude, and has two segments."""
    chance, pack = random.Random(0), {}
    for number in range(chats):
        rude = number % 2 == 0
        segment = [
            {"type": "message", "author": author, "body": chance.choice(lines)}
            | {"isFromPredator": lines is RUDE}
            for author, lines in [("a", RUDE if rude else PLAIN)] * 7 + [("b", PLAIN)]
        ]
        content = [*segment, {"type": "separator"}, *segment] if rude else segment
        pack[f"chat {number}"] = {
            "className": "predator" if rude else "non-predator",
            "content": content,
        }
    path.write_text(json.dumps({"chats": pack}))
    return path


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *letters,
        *" ".join(RUDE + PLAIN).split(),
    ]
    (folder / "vocab.txt").write_text("\n".join(dict.fromkeys(words)))
    tokenizer = BertTokenizerFast(folder / "vocab.txt")
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
    config = BertConfig(len(tokenizer), num_hidden_layers=2, max_position_embeddings=48, **shape)
    BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def manual(research, examples, encoder, tmp_path_factory):
    """Runs one of the manual's commands, at a tiny size and with generated chats for CONDA."""
    folder = tmp_path_factory.mktemp("grooming")
    chats = read_labelled(write_datapack(folder / "train.json", 24)).chats
    stand_in = [replace(chat, labels={"bullying": chat.labels["grooming"]}) for chat in chats]
    write_datapack(folder / "test.json", 20)
    small = replace(QUICK, seeds=1, folds=1)
    sizes = {"Scale": lambda: small, "QUICK": small, "FULL": replace(QUICK, int8=False)}

    def manual(number):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            patch.setitem(suites.CHATS, "conda-matches", lambda: stand_in)
            for name, size in sizes.items():
                patch.setattr(command, name, size)
            research(*examples("docs/grooming-paper.md")[number], "--encoder", encoder)
        return folder / "grooming", json.loads((folder / "grooming/results.json").read_text())

    return manual


@pytest.fixture(scope="module")
def run(manual):
    """On the user's own datapacks."""
    return manual(2)


def lines(results, title):
    (table,) = (table for table in results["tables"] if title in table["title"])
    return {line["label"]: line for line in table["lines"]}


def test_a_run_fills_every_table_and_plot(run):
    folder, results = run
    titles = " ".join(table["title"] for table in results["tables"])
    assert all(f"Table {number})" in titles for number in (1.2, 1.3, *range(2, 9)))
    assert all(table["lines"] and table["departs"] for table in results["tables"])
    assert {path.stem for path in folder.glob("*.png")} == {"latencies", "privacy", "rounds"}
    assert lines(results, "(Table 1.2)")["Centralised: paper's"]["paper"]["f_latency"] == 0.63


def test_our_features_learn_to_tell_rude_chats_from_plain_ones(run):
    early = lines(run[1], "(Table 1.2)")
    assert all(seed["f1"] == 1 for seed in early["Centralised: ours"]["runs"])
    assert early["Always warn"]["runs"][0]["precision"] == pytest.approx(2 / 3)


def test_a_budget_counted_in_all_is_never_overspent(run):
    for label, line in lines(run[1], "privacy budget").items():
        if label.endswith("in all"):
            assert all(0 < seed["busiest"] <= float(label.split()[1]) for seed in line["runs"])


def test_a_second_run_computes_nothing_and_gives_the_same_results(manual, monkeypatch):
    _, first = manual(0)
    assert "stand-in" in first["about"][0]
    for module, name in ((lab, "train"), (features, "encode"), (fine_tuned, "fine_tune")):
        monkeypatch.delattr(module, name)
    assert manual(1)[1] == first


def test_a_files_name_stays_text_in_the_report(tmp_path):
    report = save(Results("Title", ["The data is [a](b) `c`.json"], {}, []), tmp_path)
    assert r"\[a\](b) \`c\`.json" in report.read_text(encoding="utf-8")


def test_too_few_chats_are_refused_before_any_work(research, tmp_path):
    few = write_datapack(tmp_path / "few.json", 8)
    with pytest.raises(InputError, match="4 conversations labelled grooming and 4"):
        research("grooming", "--data", few, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_frozen_features_are_berts_cls_of_the_newest_joined_text(run, encoder):
    texts = (RUDE + PLAIN) * 3
    tokenizer = BertTokenizerFast.from_pretrained(encoder, truncation_side="left")
    tokens = tokenizer(" ".join(texts), truncation=True, max_length=48, return_tensors="pt")
    expected = BertModel.from_pretrained(encoder)(**tokens).last_hidden_state[0, 0].detach().numpy()
    for int8, error in ((False, 1e-5), (True, 0.05)):
        model = bert.frozen(str(encoder), Cache(run[0] / "cache"), int8)
        rows = bert.joined_windows(model, [Message(text) for text in texts])
        assert rows[-2] == pytest.approx(expected, abs=error)
