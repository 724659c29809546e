"""Each family of encoder, through both runtimes, against transformers' own forward pass."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from heedful import Detector
from heedful.bundle import Bundle
from heedful.runtimes import open_runtime
from heedful_export.building.build import build

TEXTS = ["hi", "See you at the Straße?", "я", "what a long day it has been. " * 9]
RUNTIMES = ["onnx", "executorch"]


@pytest.fixture(
    scope="module",
    params=[("bert", "cls", "joined"), ("distilbert", "mean", "signals")],  # MiniLM is a BERT
    ids="-".join,
)
def built(request, drafter, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    model = drafter(folder / "draft", *request.param)
    build(folder / "draft", folder / "draft", folder / "bundle", texts=TEXTS)
    return model, Bundle(folder / "bundle")


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_features_match_transformers_from_the_shortest_input_to_the_longest(built, runtime):
    model, bundle = built
    engine, random = open_runtime(bundle, runtime), np.random.default_rng(0)
    for length in (bundle.manifest.max_tokens, 2, 3, 17):
        tokens = random.integers(model.config.vocab_size, size=length).tolist()
        states = model(torch.tensor([tokens])).last_hidden_state[0].detach().numpy()
        expected = states[0] if bundle.manifest.pooling == "cls" else states.mean(0)
        assert np.linalg.norm(engine.encode(tokens) - expected) < 0.04 * np.linalg.norm(expected)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_features_do_not_depend_on_other_calls_or_threads(built, runtime):
    engine = open_runtime(built[1], runtime)
    inputs = [list(range(first, first + 2 + first % 30)) for first in range(60)]
    alone = [engine.encode(tokens).copy() for tokens in inputs]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(engine.encode, inputs[::-1] * 5))
    np.testing.assert_array_equal(together, alone[::-1] * 5)


def test_a_chat_gets_the_same_risks_on_both_runtimes(built):
    chats = [Detector.load(built[1].folder, runtime=name).conversation("a") for name in RUNTIMES]
    for text in TEXTS * 4:
        onnx, executorch = (chat.received(text) for chat in chats)
        assert onnx.risks == pytest.approx(executorch.risks, abs=0.02)
        assert onnx.signals == pytest.approx(executorch.signals, abs=0.02)


def test_executorch_prints_nothing_and_leaves_stderr_working():
    code = "import sys, heedful.runtimes.executorch; sys.stderr.write('mine')"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("", "mine")
