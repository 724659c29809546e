"""The grooming experiment's protocol, against the paper, Opacus and the SDK's own detector."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from opacus.accountants import RDPAccountant

from heedful import Message
from heedful.learning.rows import Rows
from heedful_export.evaluation.chats import replay
from heedful_research.experiment.cache import Cache
from heedful_research.grooming import features, judging, tuning
from heedful_research.grooming.clients import Pool, devices
from heedful_research.grooming.corpus import Case, Corpus, load
from heedful_research.grooming.features import Seen, Stream
from heedful_research.grooming.setups import Setup
from heedful_research.grooming.training import federate, plan, train


def stream(values):
    rows = np.array(values, np.float32).reshape(len(values), -1)
    return Stream(rows, range(1, len(rows) + 1), [None] * len(rows), rows[-1])


@pytest.fixture
def corpus():
    return Corpus([Case([], [], n < 150) for n in range(300)], [*range(100, 200)], "grooming", 9, 8)


@pytest.fixture
def pool(corpus):
    """A row is its chat's number, and whether it is a prefix."""
    wholes = [stream([[number, 0]]) for number in range(300)]
    seen = [Seen(whole, [whole], [whole.row + np.float32([0, 1])] * 4) for whole in wholes]
    return Pool.gather(corpus, seen, "positives")


def test_the_split_is_the_papers_and_never_holds_a_test_chat(corpus):
    split = corpus.split(seed=0)
    assert [len(part) for part in split] == [20, 162, 18]
    assert sorted([*split.warmup, *split.train, *split.validation, *corpus.test]) == [*range(300)]
    assert corpus.split(seed=1).warmup != split.warmup
    validated = [chat for fold in range(10) for chat in corpus.split(0, fold).validation]
    assert sorted(validated) == sorted(split.train + split.validation)


def test_a_device_holds_what_the_paper_deals_it(corpus, pool):
    split = corpus.split(0)
    clients = devices(pool, split, Setup("devices"), np.random.default_rng(0))
    assert len(clients) == len(split.train)
    for rows in clients:
        chats, labels = pool.rows.features[rows, 0], pool.rows.labels[rows]
        shared, own = np.isin(chats, split.warmup), np.isin(chats, split.train)
        assert (shared | own).all()
        assert sorted(labels[shared]) == [0] * 10 + [1] * 10
        assert (len(set(chats[own])), labels[own].tolist()) in ((1, [1] * 5), (11, [0] * 11))


@pytest.mark.parametrize("place", ["warm-up", "centralised", "silos", "devices"])
def test_validation_chats_teach_nothing(corpus, pool, place):
    split, setup = corpus.split(0), Setup(place, whitened=True, rounds=3)
    before = train(pool, split, setup, 0)["heads"]
    pool.rows.features[pool.of(split.validation)] = 1e6
    assert before.any() and (train(pool, split, setup, 0)["heads"] == before).all()


def test_fedavg_with_one_step_each_is_gradient_descent_on_all_rows():
    random = np.random.default_rng(0)
    inputs, labels = random.normal(size=(9, 3)).astype(np.float32), np.float32([0, 1, 1] * 3)
    setup, expected = Setup("silos", rounds=2, epochs=1, learning_rate=0.5), np.zeros(3)
    history, _ = federate(Rows(inputs, labels), np.split(np.arange(9), [2]), setup, random)
    for _ in range(2):
        expected -= 0.5 * (1 / (1 + np.exp(-inputs @ expected)) - labels) @ inputs / 9
    assert history[-1] == pytest.approx(expected, abs=1e-6)


def test_the_true_epsilon_adds_up_every_fit_as_opacus_does_unless_the_device_stops():
    rows = Rows(np.ones((40, 2), np.float32), np.ones(40, np.float32))
    setup, random = Setup("devices", epsilon=1.0, rounds=12), np.random.default_rng(0)
    opacus = RDPAccountant()
    opacus.history = [(plan(setup, 40).noise, 0.5, 12 * 5 * 2)]
    (spent,) = federate(rows, [np.arange(40)], setup, random)[1]
    assert spent > 3 and spent == pytest.approx(opacus.get_epsilon(1e-5), abs=0.02)
    (spent,) = federate(rows, [np.arange(40)], replace(setup, fits=10), random)[1]
    assert 0.99 < spent <= 1


def test_a_warning_needs_five_of_ten_windows_and_negatives_count_as_in_panc(corpus):
    chats = [stream([-1, -1, 1, 1, -1, 1, 1, 1, 1]), stream([1] * 5), stream([1, -1, -1] * 9)]
    corpus = replace(corpus, cases=[Case([], [], positive) for positive in (True, False, False)])
    seen = [Seen(chat, [chat], []) for chat in chats]
    judged = judging.judge(corpus, seen, range(3), judging.by_head(np.float32([1, 0])))
    figures, speed = judging.early(corpus, judged, 0.5), 2 - 2 / (1 + 3 ** (-7 / 8))
    assert (figures["median_latency"], figures["precision"]) == (8, 1 / 9)
    assert figures["f_latency"] == pytest.approx(0.2 * speed)
    assert figures["unweighted"] == pytest.approx(2 / 3 * speed)


@given(st.lists(st.integers(0, 300), min_size=1, max_size=400))
def test_the_strict_threshold_is_the_lowest_that_warns_of_one_in_a_hundred(peaks):
    threshold = judging.strict_threshold([judging.Judged(False, np.zeros(1), peaks)])
    allowed = math.floor(len(peaks) / 100)
    assert sum(p > threshold for p in peaks) <= allowed < sum(p >= threshold for p in peaks)


def test_our_windows_are_the_ones_that_a_phone_reads(load, tmp_path):
    texts = ["good game", "you are an idiot", "leave me alone", "shut up loser", "see you"] * 3
    messages = [Message(text, "abc"[n % 3], mine=n % 5 == 2) for n, text in enumerate(texts)]
    messages[4] = Message("ok " * 22_000 + "you are an idiot", "b")  # past the SDK's limit
    detector, corpus = load(None), Corpus([Case(messages, [messages], True)], [], "bullying", 9, 1)
    (seen,) = features.read(detector.model, corpus, Cache(tmp_path), print)
    results = replay(detector, messages)
    risks = judging.by_head(detector.model.heads["bullying"])(seen.whole)
    assert risks == pytest.approx(
        [r.risks["bullying"] for r, m in zip(results, messages, strict=True) if not m.mine],
        abs=1e-5,
    )


def test_prefixes_are_shares_of_the_characters():
    assert features.prefix_lengths([Message("x" * n) for n in (12, 3, 10, 75)]) == [1, 3, 4, 4]


def test_the_search_finds_the_best_setting_in_either_direction():
    for best in (0.01, 100):
        found = tuning.freely(
            lambda s, best=best: (s.prefixes == "none") - abs(math.log(s.penalty / best)),
            Setup("centralised"),
        )
        assert (found.prefixes, found.penalty) == ("none", best)


def test_pancs_segments_stay_with_their_chat_and_a_test_file_is_the_test_set(tmp_path):
    rows = [f"predator,p{n}-{part},hello there" for n in range(10) for part in (1, 2)]
    rows += [f"non-predator,n{n}-1,hi" for n in range(10)]
    (path := tmp_path / "panc.csv").write_text("\n".join(["label,chatName,segment", *rows]))
    corpus = load(path, path, "grooming")
    assert [len(case.segments) for case in corpus.cases[:20]] == [2] * 10 + [1] * 10
    assert (corpus.test, corpus.median_length, corpus.negative_weight) == ([*range(20, 40)], 90, 1)


def test_the_cache_follows_its_inputs_and_redoes_what_is_damaged(tmp_path):
    cache, source = Cache(tmp_path / "cache"), tmp_path / "source"

    def both(value):
        arrays = cache.arrays("a", source, lambda: {"x": np.array(value)})
        return cache.run("b", source, lambda: value), arrays["x"]

    source.write_text("first")
    assert both(1) == both(2) == (1, 1)
    source.write_text("second")
    assert both(3) == (3, 3)
    for entry in cache.folder.iterdir():
        entry.write_bytes(entry.read_bytes()[: entry.stat().st_size // 2])
    assert both(4) == (4, 4)
