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
from heedful_export.building.int8 import Smoother, int8_rows
from heedful_export.building.smoothed import SmoothedEncoder
from heedful_export.encoder import Encoder

TEXTS = ["hi", "See you at the Straße?", "я", "what a long day it has been. " * 9]
RUNTIMES = ["onnx", "executorch"]


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@torch.no_grad()
def pooled(model, tokens, pooling):
    states = model(torch.tensor([tokens]), output_hidden_states=True).hidden_states
    if pooling != "query":
        return (states[-1][0, 0] if pooling == "cls" else states[-1][0].mean(0)).numpy()
    # The mean goes in as one more token, which asks but is masked from being attended to.
    joined = torch.cat([states[-2].mean(1, keepdim=True), states[-2]], 1)
    mask = torch.zeros(1, 1, len(tokens) + 1, len(tokens) + 1)
    mask[..., 0] = -torch.inf
    return model.encoder.layer[-1](joined, mask)[0][0, 0].numpy()


@pytest.fixture(
    scope="module",
    params=[("bert", "query", "joined"), ("distilbert", "mean", "signals")],  # MiniLM is a BERT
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
        assert error(engine.encode(tokens), pooled(model, tokens, bundle.manifest.pooling)) < 0.03


def test_the_papers_cls_matches_transformers(drafter, tmp_path):
    model, tokens = drafter(tmp_path, "bert", "cls", "joined"), list(range(1, 100))
    build(tmp_path, tmp_path, tmp_path, runtimes=["onnx"], texts=TEXTS)
    expected = pooled(model, tokens, "cls")
    assert error(open_runtime(Bundle(tmp_path)).encode(tokens), expected) < 0.03
    smoothed = SmoothedEncoder(Encoder(model, "cls"), 512, [tokens])  # what ExecuTorch is given
    assert error(smoothed(torch.tensor(tokens)).detach().numpy(), expected) < 0.03


def test_smoothing_saves_the_channels_beside_a_huge_one():
    torch.manual_seed(0)
    inputs, linear = torch.randn(500, 64), torch.nn.Linear(64, 8).requires_grad_(False)
    inputs[:, 3] *= 100
    linear.weight[:, 3] /= 100

    def through_int8(states):
        rounded = [torch.mul(*int8_rows(matrix)) for matrix in (states, linear.weight)]
        return torch.nn.functional.linear(*rounded, linear.bias)

    expected, plain = linear(inputs), through_int8(inputs)
    smoothed = through_int8(Smoother(inputs, linear)(inputs))
    assert error(smoothed, expected) < error(plain, expected) / 4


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
