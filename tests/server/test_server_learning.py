"""End to end: real SDK clients, real HTTP, and the gate."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, astuple

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score

from heedful import Detector, DpSgd, InputError, WholeDevice
from heedful.learning.rows import Rows
from heedful.sharing.quality import Quality
from heedful_server import features
from heedful_server.gate import Gate
from heedful_server.validation import read_examples

SLANG = [("you turnip", True), ("you beast", False)]
VALIDATION = "text,label\nyou idiot,1\nare turnip,1\nare beast,0\nhello,0\n"
ROWS = Rows(np.eye(8, dtype=np.float32)[[0, 2, 3, 6]], np.array([1, 1, 0, 0]))  # its features


def play(site, phone, devices, experience, plan):
    def one(number):
        detector = phone(f"phone-{number}", plan=plan)
        experience(detector)
        status = detector.contribute(site.enrol(f"phone-{number}"), now=True).status
        detector.close()
        return status

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(one, range(devices))) == {"sent"}
    site.settle()


def chat_of(detector, text):
    chat = detector.conversation(text)
    return chat, [chat.received(text) for _ in range(8)][-1].risks["bullying"]


@pytest.mark.parametrize(
    ("name", "plan"), [("whole-device", WholeDevice()), ("dp-sgd", DpSgd(epsilon=20, fits=1))]
)
def test_feedback_improves_a_message_head_for_a_fresh_device(serve, phone, tiny, name, plan):
    """The noise is real, so the fleets here are large enough to clear it by five deviations."""

    def experience(detector):
        for text, hurt in SLANG:
            detector.conversation("game").message_feedback(text, hurt=hurt)

    site = serve(cohort=40, plan=name, plan_options=asdict(plan))
    play(site, phone, 40, experience, plan)
    fresh = Detector.load(tiny.folder)
    insult, praise = (signals["abuse"] for signals in fresh.score(["are turnip", "are beast"]))
    assert insult < praise
    assert fresh.refresh(site.enrol("fresh")).installed == {"abuse": 1}
    insult, praise = (signals["abuse"] for signals in fresh.score(["are turnip", "are beast"]))
    assert insult > praise


def test_feedback_on_warnings_improves_a_window_head_for_a_fresh_device(serve, phone, tiny):
    def experience(detector):
        for text, right in (("you idiot", True), ("you idiot haha", False)):
            chat, _ = chat_of(detector, text)
            chat.warning_feedback(chat.warnings[0], right=right)

    site = serve(cohort=60, head="bullying")
    play(site, phone, 60, experience, WholeDevice())
    old, new = Detector.load(tiny.folder), Detector.load(tiny.folder)
    assert new.refresh(site.enrol("fresh")).installed == {"bullying": 1}
    assert chat_of(old, "idiot haha")[1] == pytest.approx(chat_of(old, "idiot")[1], abs=1e-3)
    assert chat_of(new, "idiot haha")[1] < chat_of(new, "idiot")[1] - 0.05


def test_a_poisoned_round_is_held_back_and_an_honest_one_released(serve, database, validation):
    site = serve(cohort=40, validation=validation(2))
    training, right_way = site.track.training, np.array([0, 0, 1, -1, 0, 0, 0, 0, 0])
    for pick in (min, max):
        for device in (f"{pick.__name__}-{number}" for number in range(40)):
            seed = site.check_in(device).offer.seed
            moves = {bytes([n]): training.decode(bytes([n]), seed) for n in range(16)}
            effect = {b: training.space.to_weights(move) @ right_way for b, move in moves.items()}
            site.post(device, pick(effect, key=effect.get))
        site.settle()
    poisoned, honest, _ = site.column("SELECT fault FROM rounds ORDER BY id")
    assert poisoned.startswith("on the validation data") and honest is None
    assert [release.version for release in site.check_in("onlooker").releases] == [1]


@pytest.mark.parametrize(
    ("weight", "by", "fault"),
    [
        (2, 3, None),
        (-1, -10, "validation data, recall falls from 0.500 to 0.000"),
        (-1, 10, "validation data, false alarms rise from 0.500 to 1.000"),
        (2, -1, "validation data, AUC falls from 0.625 to 0.500"),
        (7, -2000, "public examples, AUC falls from 1.000 to 0.000"),
        (0, np.nan, "not finite"),
    ],
)
def test_the_gate_holds_auc_recall_and_false_alarms(tiny, weight, by, fault):
    gate, weights = Gate(tiny, "abuse", ROWS), tiny.heads()["abuse"]
    weights[weight] += by
    found = gate.fault(weights)
    assert found is None if fault is None else fault in found


def test_the_gate_shifts_a_bias_no_further_than_it_must(tiny):
    gate, weights = Gate(tiny, "abuse", ROWS), tiny.heads()["abuse"]
    weights[-1] = 0.25  # "hello" is now flagged too
    judged, fault = gate.judge(weights, tiny.heads()["abuse"])
    assert (fault, judged[-1]) == (None, pytest.approx(-0.05))
    assert judged[:-1].tolist() == weights[:-1].tolist()
    weights[-1] = 5
    assert "false alarms rise" in gate.judge(weights, tiny.heads()["abuse"])[1]


def test_a_head_that_beats_the_baseline_but_not_the_last_release_is_held_back(tiny):
    good, better = (tiny.heads()["abuse"] + by * np.eye(9)[2] for by in (0.5, 3))
    assert Gate(tiny, "abuse", ROWS).judge(better, good)[1] is None
    assert "0.7500, and the last head's 1.0000" in Gate(tiny, "abuse", ROWS).judge(good, better)[1]
    assert Gate(tiny, "abuse").judge(good, better)[1] is None


def test_quality_agrees_with_scikit_learn_where_scores_tie():
    random = np.random.default_rng(0)
    positive = random.random(500) < 0.3
    logits = (random.normal(size=500) + positive).round() - 0.5
    flagged = confusion_matrix(positive, logits > 0, normalize="true")[:, 1]
    expected = roc_auc_score(positive, logits), flagged[1], flagged[0]
    assert astuple(Quality.of(logits, positive, 0.5)) == pytest.approx(expected)


def test_validation_chats_are_read_as_a_scan_reads_them(tmp_path):
    rows = [
        "14/3/24 9:07,a,SAM,three,1,",
        "14/3/24 9:06,A,Kit,two,,yes",
        "14/3/24 9:05,a,Sam,one,0,",
    ]
    (tmp_path / "a.csv").write_text("\n".join(["date,chat,sender,text,label,mine", *rows]))
    examples = read_examples(tmp_path / "a.csv", "bullying", windowed=True)
    assert [(e.text, e.label, e.conversation, e.sender, e.mine) for e in examples] == [
        ("one", 0, "a", "SAM", False),
        ("two", None, "a", "Kit", True),
        ("three", 1, "a", "SAM", False),
    ]


def test_a_window_heads_validation_rows_are_what_a_phone_computes(tiny, tmp_path):
    lines = [("a", "sam", "idiot", 0), ("b", "kim", "hello", 0), ("a", "Me", "haha", "")]
    lines += [("a", "jo", "haha idiot", ""), ("a", "sam", "you idiot", 1)]
    path = tmp_path / "chats.csv"
    rows = [("Conversation", "Sender", "Text", "Label"), *lines]
    path.write_text("\n".join(";".join(map(str, row)) for row in rows))
    examples = read_examples(path, "bullying", windowed=True)
    rows = features.features_of(tiny, "bullying", examples, tmp_path)
    chat = Detector.load(tiny.folder).conversation("a")
    chat.received("idiot", "sam"), chat.sent("haha"), chat.received("haha idiot", "jo")
    risk = chat.received("you idiot", "sam").risks["bullying"]
    assert rows.labels.tolist() == [0, 1, 0]
    assert 1 / (1 + np.exp(-rows.logits(tiny.heads()["bullying"])[1])) == pytest.approx(risk, 1e-5)


def test_validation_data_is_encoded_again_only_if_it_or_its_cache_has_changed(
    serve, validation, tmp_path, monkeypatch
):
    encoded, encode = [], features._encode
    monkeypatch.setattr(features, "_encode", lambda *job: encoded.append(job) or encode(*job))
    aucs = [serve(validation=validation(each)).gate.exam.baseline.auc for each in (1, 2, 2)]
    assert (aucs, len(encoded)) == ([1, 0.625, 0.625], 2)
    (kept,) = (tmp_path / "state" / "cache").iterdir()
    kept.write_bytes(kept.read_bytes()[:-99])
    assert (serve(validation=validation(2)).gate.exam.baseline.auc, len(encoded)) == (0.625, 3)


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        ("text,label\nhello,0\n", {}, "both 1 and 0"),
        ("text,label\nhello,0\nidiot,maybe\n", {}, "line 3: label is 'maybe'"),
        (VALIDATION, {"head": "bullying"}, "column named conversation"),
        (VALIDATION, {"head": "joy"}, "no examples of both labels to test 'joy'"),
        (VALIDATION, {"head": "abuze"}, "head must be one of abuse"),
    ],
)
def test_a_head_that_cannot_be_gated_stops_the_start(serve, tmp_path, content, settings, cause):
    (tmp_path / "validation.csv").write_text(content)
    with pytest.raises(InputError, match=cause):
        serve(validation=tmp_path / "validation.csv", **settings)
