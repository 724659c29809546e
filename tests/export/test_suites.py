"""The evaluation sets' loaders, on small files of the same shape."""

from collections import Counter

import pytest

from heedful import Message
from heedful.signals import CONTACT_RISK
from heedful_export.data import lines, public, suites
from heedful_export.data.rows import Chat, Row


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(public, "fetch", lambda dataset, file: tmp_path / file)
    return tmp_path


def test_a_conda_match_is_joined_from_both_files_and_labelled_by_its_worst_player(folder):
    header = "Id,matchId,utterance,playerSlot,playerId,intentClass\n"
    train = "3,1,c,0,x,E\n1,1,a [SEPA] NA,0,x,I\n4,2,d,0,x,E\n5,2,e,1,y,E\n7,3,g,0,x,E\n8,3,h,0,x,E"
    (folder / "CONDA_train.csv").write_text(header + train)
    (folder / "CONDA_valid.csv").write_text(header + "2,1,b,0,x,E\n6,2,f,1,y,A\n")
    bullied, harmless = suites.conda_matches()
    assert [message.text for message in bullied.messages] == ["a NA", "b", "c"]
    assert (bullied.labels, harmless.labels) == ({"bullying": True}, {"bullying": False})
    assert [row.labels["abuse"] for row in suites.conda()] == [1, 1, 1, 1, 1, 0, 1, 1]


def test_every_gametox_class_above_zero_is_abuse_and_an_unlabelled_row_is_left_out(folder):
    (folder / "gametox.csv").write_text("message,label\nnull,0.0\nb,4.0\nc,\n")
    assert suites.gametox() == [Row("null", {"abuse": 0.0}), Row("b", {"abuse": 1.0})]


def test_kaggles_quotes_and_escapes_are_not_read_as_text(folder):
    text = r'"""It\\' + "'" + r's\xa0so\\xc2\\xa0good.\\n\\nYes"""'
    (folder / "kaggle_parsed_dataset.csv").write_text(f"oh_label,Text\n0,{text}\n")
    assert [row.text for row in suites.cyberbullying("kaggle")] == ["It's so good. Yes"]


def test_matching_by_length_uses_each_negative_once_and_drops_the_unpaired():
    lengths = [
        (20, True),
        (20, True),
        (60, True),
        (5, False),
        (22, False),
        (19, False),
        (40, False),
    ]
    chats = [Chat("", [Message("hi")] * n, {"bullying": label}) for n, label in lengths]
    assert [len(chat.messages) for chat in suites.match_lengths(chats)] == [20, 19, 20, 22]


def test_a_larger_sample_holds_a_smaller_one():
    small, large = suites.sample(range(1000), 50), suites.sample(range(1000), 200)
    assert len(small) == 50
    assert set(small) < set(large)
    assert max(small) > 800


def test_a_training_line_is_left_out_of_a_check_however_it_is_typed():
    trained, fresh = next(lines.english()), Row("the heron filed its tax return", {})
    assert suites.unseen([Row(trained.text.upper() + "?!", {}), fresh]) == [fresh]


def test_each_contact_signal_has_a_hundred_test_lines():
    counts = Counter(name for row in suites.contact() for name, on in row.labels.items() if on)
    assert all(counts[name] >= 100 for name in CONTACT_RISK)
