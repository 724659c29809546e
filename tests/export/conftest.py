import random
import string

import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizerFast
from typer.testing import CliRunner

from heedful_export.cli import app
from heedful_export.data.rows import Row
from heedful_export.training.recipe import Recipe

RUDE = ["idiot", "loser", "moron"]
PLAIN = ["you", "are", "a", "the", "bus", "late", "good", "friend", "today", "so", "my", "cat"]


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *RUDE, *PLAIN]
    (folder / "vocab.txt").write_text("\n".join(dict.fromkeys(vocabulary)))
    tokenizer = BertTokenizerFast(folder / "vocab.txt")
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(len(tokenizer), num_hidden_layers=2, **shape)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def recipe(tiny_encoder):
    small = {"ordinary_chats": 5, "composed_chats": 40, "runtimes": ("onnx",)}
    return Recipe(tiny_encoder, learning_rate=2e-3, epochs=2, **small)


@pytest.fixture(scope="session")
def rows():
    chance = random.Random(0)
    texts = [chance.choices(PLAIN, k=4) + chance.choices(RUDE, k=2 * (n % 2)) for n in range(600)]
    return [Row(" ".join(words), {"abuse": float(n % 2)}) for n, words in enumerate(texts)]


@pytest.fixture(scope="session")
def export():
    """Runs `heedful-export`, and gives what it printed."""

    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout

    return run
