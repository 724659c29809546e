import json
import string

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel

from heedful.manifest import Manifest
from heedful.signals import KINDS, SIGNALS
from heedful.window import feature_count

WIDTH = 32
_LETTERS = string.ascii_letters + "äßя"
_VOCABULARY = ["[UNK]", "[CLS]", "[SEP]", *",.!?'", *_LETTERS, *(f"##{c}" for c in _LETTERS)]


def write_draft(folder, family="bert", pooling="cls", window="signals", steepness=0.1, seed=0):
    """A tiny random encoder with random heads, in one folder, as training leaves them."""
    torch.manual_seed(seed)
    config = AutoConfig.for_model(
        family,
        vocab_size=len(_VOCABULARY),
        hidden_size=WIDTH,
        num_hidden_layers=1 if pooling == "mean" else 2,
        num_attention_heads=2,
        intermediate_size=64,
        hidden_dim=64,
    )
    model = AutoModel.from_config(config).eval()
    with torch.no_grad():  # as initialised, biases and norms are neutral and could go missing
        for weights in model.parameters():
            weights.add_(0.12 * torch.randn_like(weights))
    model.save_pretrained(folder)

    (folder / "vocab.txt").write_text("\n".join(_VOCABULARY), encoding="utf-8")
    spelling = {"lowercase": False, "words": "", "lookalikes": {}}
    (folder / "spelling.json").write_text(json.dumps(spelling))
    random = np.random.default_rng(seed)
    read = WIDTH if window == "joined" else feature_count(SIGNALS)
    heads = {name: steepness * random.normal(size=WIDTH + 1) for name in SIGNALS}
    heads |= {name: 0.1 * random.normal(size=read + 1) for name in KINDS}
    np.savez(folder / "heads.npz", **heads)
    Manifest(
        pooling=pooling,
        dimension=WIDTH,
        max_tokens=512 if window == "joined" else 42,
        signals=list(SIGNALS),
        window_features=window,
        thresholds={"balanced": dict.fromkeys(KINDS, 0.9)},
    ).write(folder)
    return model


@pytest.fixture(scope="session")
def drafter():
    return write_draft


@pytest.fixture
def draft(tmp_path):
    write_draft(tmp_path / "draft")
    return tmp_path / "draft"
