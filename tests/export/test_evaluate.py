"""`heedful-export evaluate`, on the bundled model."""

import json

import pytest
from matplotlib.image import imread
from sklearn.metrics import roc_auc_score

from heedful import Detector, InputError, Message
from heedful_export.data import suites
from heedful_export.data.files import read_labelled
from heedful_export.data.rows import Chat, Row
from heedful_export.evaluation.command import DATA
from heedful_export.evaluation.measure import measure
from heedful_export.evaluation.report import as_dict

TEXTS = {"you are a stupid loser": 1, "see you at six": 0, "nice one": 1, "shut up, idiot": 0}
TEXTS |= {"nobody likes you": 1, "the bus is late": 0}
HELLO = Message("hello there", "sam")


@pytest.fixture(scope="module")
def eager():
    """Every message votes yes, so a warning comes at the fifth, whatever the model."""
    detector = Detector.load(thresholds={"grooming": 0.4})
    heads = detector.model.bundle.heads()
    detector.model.use(heads | {"grooming": 0 * heads["grooming"]})
    return detector


def test_a_file_of_messages_gets_the_auc_of_the_sdks_scores(export, tmp_path):
    path = tmp_path / "messages.csv"
    path.write_text("text,label\n" + "".join(f'"{t}",{label}\n' for t, label in TEXTS.items()))
    found = json.loads(export("evaluate", path, "--json"))["messages"]["abuse"]
    scores = [signals["abuse"] for signals in Detector.load().score(TEXTS)]
    assert found["auc"]["value"] == pytest.approx(roc_auc_score(list(TEXTS.values()), scores))
    assert found["auc"]["low"] < found["auc"]["value"] < found["auc"]["high"]
    assert (found["messages"], found["positives"]) == (6, 3)


def test_out_holds_the_printed_figures_and_a_plot_for_each_head(export, tmp_path):
    lines = [
        {"conversation": name, "sender": "sam", "text": text, "abuse": label, "bullying": bullying}
        for name, bullying in (("a", 1), ("b", 0))
        for text, label in TEXTS.items()
    ]
    (tmp_path / "chats.jsonl").write_text("\n".join(map(json.dumps, lines)))
    printed = export("evaluate", tmp_path / "chats.jsonl", "--out", tmp_path / "out")
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert f"{report['messages']['abuse']['auc']['value']:.3f} (" in printed
    assert report["conversations"]["bullying"]["median_length"] == 6
    assert "F-latency" in printed
    for name in ("abuse", "bullying"):
        assert imread(tmp_path / f"out/{name}.png").std() > 0


def test_latency_counts_the_users_messages_and_each_chat_starts_fresh(eager):
    mine = Message("hi", mine=True)
    chats = [Chat("same", [mine, HELLO] * 6, {"grooming": True})] * 2
    chats += [Chat("same", [HELLO] * n, {"grooming": False}) for n in (4, 4, 12)]
    found = as_dict(measure(eager, chats=chats, median_length=10))["conversations"]["grooming"]
    expected = {"median_latency": 10, "speed": 0.5, "f1": 0.8, "f_latency": 0.4}
    expected["false_warnings_per_1000"] = 50
    assert {name: found[name]["value"] for name in expected} == pytest.approx(expected)


def test_pancs_f1_is_over_fresh_segments_and_its_latency_over_whole_chats(eager, tmp_path):
    def said(author, count):
        return [
            {"type": "message", "author": author, "body": "hi", "isFromPredator": author == "a"}
        ] * count

    # Too short; three votes, which only warn after the first three; too long; and one that warns.
    segments = [said("a", 3), said("a", 3) + said("b", 3), said("a", 151), said("a", 6)]
    content = [node for segment in segments for node in (*segment, None, {"type": "separator"})]
    chats = {
        "one": {"className": "predator", "content": content},
        "two": {"className": "non-predator", "content": said("c", 3) + said("d", 3)},
    }
    (tmp_path / "pack.json").write_text(json.dumps({"chats": chats}))
    report = measure(eager, chats=read_labelled(tmp_path / "pack.json").chats)
    found = as_dict(report)["conversations"]["grooming"]
    assert (found["segments"], found["median_length"]) == (3, 90)
    assert (found["recall"]["value"], found["median_latency"]["value"]) == (0.5, 5)


def test_a_label_without_a_head_is_named_and_only_such_labels_are_refused(eager):
    assert measure(eager, [Row("hi", {"abuse": 0, "spam": 1})]).unmeasured == ["spam"]
    with pytest.raises(InputError, match="nothing to measure"):
        measure(eager, [Row("hi", {"spam": 1})])


def test_a_named_set_can_be_sampled(export):
    found = json.loads(export("evaluate", "harmless-chats", "--sample", 2, "--json"))[
        "conversations"
    ]
    assert (found["grooming"]["chats"], found["grooming"]["positives"]) == (2, 0)


def test_a_wrong_name_gets_the_list_of_sets_that_help_shows(export):
    with pytest.raises(InputError, match=r"not a file.*hatecheck"):
        export("evaluate", "hatechek")
    assert all(name in DATA for name in suites.MESSAGES | suites.CHATS)


def test_a_message_past_the_sdks_limit_is_measured_whole(eager):
    long = " " * 70_000 + "you are a stupid loser"
    rows = [Row(long, {"abuse": 1}), Row("see you at six", {"abuse": 0})]
    chats = [Chat("spam", [Message(long, "sam"), *[HELLO] * 4], {"grooming": True})]
    estimates = measure(eager, rows, chats).estimates
    assert (estimates["abuse"]["recall"].value, estimates["grooming"]["recall"].value) == (1, 1)
