"""A tiny generated encoder, as a draft and as a bundle, and silos whose slang it does not know."""

import csv
import json
import random
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from flwr.app import ConfigRecord, Context, Message, RecordDict
from flwr.serverapp import Grid
from flwr.supercore.task_identity import TaskIdentity
from transformers import BertConfig, BertModel

from heedful.bundle import Bundle, seal
from heedful.manifest import Manifest
from heedful.model import Model
from heedful.privacy.randomness import Randomness
from heedful.window import feature_count
from heedful_export.building.build import build
from heedful_server.silo import client, dp_sgd, server

PLAIN = ["you", "are", "so", "the", "game", "school", "today", "good", "like", "we"]
WORDS = ["idiot", "turnip", "secret", *PLAIN]
SIGNALS, WIDTH = ["abuse", "secrecy"], 16


def message(chance, *words):
    return " ".join(chance.sample([*words, *chance.choices(PLAIN, k=3 - len(words))], 3))


def write_table(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


@pytest.fixture(scope="session")
def draft(tmp_path_factory):
    """Each word has a direction of its own. The heads know "idiot" and "secret", not "turnip"."""
    folder = tmp_path_factory.mktemp("draft")
    torch.manual_seed(0)
    tokens = ["[UNK]", "[CLS]", "[SEP]", *WORDS]
    model = BertModel(BertConfig(len(tokens), WIDTH, 1, 2, 16, max_position_embeddings=42))
    model.embeddings.word_embeddings.weight.data = torch.eye(len(tokens), WIDTH)
    model.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(tokens))
    spelling = {"lowercase": True, "words": "", "lookalikes": {}}
    (folder / "spelling.json").write_text(json.dumps(spelling))
    heads = {name: np.zeros(WIDTH + 1, np.float32) for name in SIGNALS}
    heads["abuse"][[tokens.index("idiot"), -1]] = 5, -1
    heads["secrecy"][[tokens.index("secret"), -1]] = 5, -1
    np.savez(folder / "heads.npz", **heads)
    Manifest(pooling="mean", dimension=WIDTH, max_tokens=42, signals=SIGNALS).write(folder)
    return folder


@pytest.fixture(scope="session")
def bundle(tmp_path_factory, draft):
    folder, chance = tmp_path_factory.mktemp("bundle"), random.Random(0)
    texts = [message(chance, *["idiot"] * (at % 2)) for at in range(100)]
    build(draft, draft, folder, runtimes=["onnx"], texts=texts)
    built = Bundle(folder)
    features = np.array([reading.features[0] for reading in Model(built).read_all(texts)])
    np.savez(
        folder / "warmup.npz", **{"abuse.features": features, "abuse.labels": np.arange(100) % 2}
    )
    bullying = np.zeros(feature_count(SIGNALS) + 1)
    bullying[[len(SIGNALS), -1]] = 8, -4  # recent abuse
    np.savez(folder / "heads.npz", **built.heads(), bullying=bullying)
    seal(folder, replace(built.manifest, thresholds={"balanced": {"bullying": 0.5}}))
    return folder


@pytest.fixture
def labelled(tmp_path):
    """Writes a file of messages, in which "turnip" is as abusive as "idiot"."""

    def write(name, count=900, flipped=False):
        chance = random.Random(name)
        drawn = chance.choices([(), (), ("idiot",), ("turnip",)], k=count)
        rows = [(message(chance, *words), int(bool(words) != flipped)) for words in drawn]
        return write_table(tmp_path / f"{name}.csv", ("text", "label"), rows)

    return write


@pytest.fixture
def conversations(tmp_path):
    """Writes a file of chats, in which bullies keep saying "secret", which no window head knows."""

    def write(name, count=120):
        chance = random.Random(name)
        rows = [
            (chat, "sam", message(chance, *["secret"] * (chat % 2)), chat % 2)
            for chat in range(count)
            for _ in range(chance.randint(4, 6))
        ]
        header = ("conversation", "sender", "text", "bullying")
        return write_table(tmp_path / f"{name}.csv", header, rows)

    return write


@pytest.fixture
def silo(tmp_path, bundle):
    """Makes the node config of a silo that holds a file."""

    def configure(data, **options):
        usual = {"base": bundle, "ledger": tmp_path / f"{data.stem}.json", "pace": 1e-3}
        config = {"data": data, "epsilon": 30} | usual | options
        return {
            key: value if isinstance(value, int | float) else str(value)
            for key, value in config.items()
        }

    return configure


@pytest.fixture(autouse=True)
def identity():
    """Flower's runtime sets these, and a message cannot be made without them."""
    TaskIdentity.run_id = TaskIdentity.node_id = TaskIdentity.task_id = 0


def answer(node, request):
    """A node is a silo's config, or a function that forges a reply's content."""
    if callable(node):
        return Message(node(request), reply_to=request)
    return client.app(request, Context(0, 1, node, RecordDict(), {}))


@pytest.fixture
def ask():
    def send(node, arrays, **config):
        content = RecordDict({"arrays": arrays, "config": ConfigRecord(config)})
        return answer(node, Message(content, 1, "train"))

    return send


class DirectGrid(Grid):
    """Hands each message straight to the real ClientApp."""

    def __init__(self, nodes):
        self.nodes = nodes

    def get_node_ids(self):
        return list(range(len(self.nodes)))

    def send_and_receive(self, messages, *, timeout=None):
        return [answer(self.nodes[sent.metadata.dst_node_id], sent) for sent in messages]

    set_run = run = create_message = push_messages = pull_messages = None


@pytest.fixture
def federate(tmp_path, bundle, monkeypatch):
    """Runs the real ServerApp over these nodes, and returns the path of its result."""
    random.seed(0)  # Flower shuffles the nodes
    monkeypatch.setattr(dp_sgd, "fit", partial(dp_sgd.fit, random=Randomness.for_simulation(0)))

    def run(nodes, out="result.npz", **settings):
        usual = {"base": str(bundle), "out": str(tmp_path / out), "silos": len(nodes)}
        quick = {"rounds": 2, "steps": 15, "sampling_rate": 0.3, "epsilon": 8, "learning_rate": 0.2}
        server.app(DirectGrid(nodes), Context(0, 0, {}, RecordDict(), usual | quick | settings))
        return tmp_path / out

    return run


@pytest.fixture
def recipe(tmp_path):
    path = tmp_path / "quick.toml"
    path.write_text('ordinary_chats = 3\ncomposed_chats = 40\nruntimes = ["onnx"]\n')
    return path


@pytest.fixture(autouse=True)
def flowers_log(caplog):
    """The gateway, which other tests import into this process, turns Flower's log down."""
    caplog.set_level("INFO", logger="flwr")
