"""Feedback changes this user's scores, within limits that protect them."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

from heedful import InputError, Message
from heedful.learning.feedback import MAX_ROWS, Example
from heedful.learning.personal import Kinds
from heedful.scoring import GRAVE
from heedful.signals import CONTACT_RISK


def abuse(detector, *texts):
    return np.array([signals["abuse"] for signals in detector.score(texts)])


def feed(chat, texts):
    return [warning for text in texts for warning in chat.received(text, "sam").warnings]


def stored(detector, head):
    return detector.device.rows(head).features


def test_corrections_lower_similar_messages_at_once_until_they_are_reset(load, insults):
    detector = load(None)
    before = abuse(detector, *insults)
    for text in insults[1:]:
        detector.conversation("sam").message_feedback(text, hurt=False)
    assert abuse(detector, insults[0]) < before[0] - 0.2
    detector.reset_personalisation()
    assert (abuse(detector, *insults) == before).all()


def test_a_message_that_hurt_scores_higher_and_the_newest_answer_wins(load):
    detector, text = load(None), "nice shoes, did your gran pick them"
    chat, before = detector.conversation("sam"), abuse(detector, text)
    chat.message_feedback(text, hurt=False)
    chat.message_feedback(text, hurt=True)
    assert abuse(detector, text) > before + 0.1
    assert detector.privacy().feedback == 1


def test_one_answer_clears_even_a_sure_score_and_leaves_other_abuse_alone(load, insults):
    detector, other = load(None), "go back to your own country, nobody wants your kind here"
    [before] = abuse(detector, other)
    detector.conversation("sam").message_feedback(insults[1], hurt=False)
    assert abuse(detector, insults[1]) < 0.3
    assert abuse(detector, other) == pytest.approx(before, abs=1e-6)


def test_a_message_that_hurt_stays_flagged_among_similar_ones_that_were_fine(load, insults):
    detector = load(None)
    for text in insults:
        detector.conversation("sam").message_feedback(text, hurt=text == insults[1])
    assert abuse(detector, insults[1]) > 0.85


@given(st.integers(0, 2**32), st.integers(1, 40), st.floats(0, 3))
def test_every_answer_applies_in_full_to_what_was_judged(seed, count, alike):
    chance = np.random.default_rng(seed)
    rows = chance.normal(size=(count, 50)) + alike * chance.random((count, 1))
    units = (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)
    assert Kinds.of(units, trust=1).share(units) == pytest.approx(np.ones(count), abs=1e-4)


def test_ten_answers_find_a_kind_that_is_too_faint_for_one_to_show():
    rows = np.random.default_rng(0).normal(size=(300, 400)).astype(np.float32)
    rows[:200, 0] += 12  # two of this kind have a cosine of about a quarter
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    one, ten = (Kinds.of(units[:count], trust=1).share(units) for count in (1, 10))
    assert one[10:200].mean() < 0.05
    assert ten[10:200].mean() > 0.8
    assert ten[200:].mean() < 0.05


@pytest.mark.parametrize("right", [True, False])
@pytest.mark.parametrize("senders", [["sam"], ["sam", "kim", "lee"]])
@pytest.mark.parametrize("later", [0, 20])
def test_an_answer_on_a_warning_labels_its_votes_windows_from_the_first_yes(
    load, insults, ordinary, right, senders, later
):
    texts = [ordinary[0], insults[0], insults[1], ordinary[1], *insults[2:]]
    chat, risks, warnings = load().conversation("class"), [], ()
    for text, sender in zip(texts, itertools.cycle(senders)):
        chat.sent(ordinary[2])
        result = chat.received(text, sender)
        risks.append(result.risks["bullying"])
        if warnings := result.warnings:
            break
    first = chat.votes("bullying")[-len(risks) :].index(True)
    feed(chat, ordinary[:1] * later)
    chat.dismiss(warnings[0])  # which writes the chat
    restarted = load()
    restarted.conversation("class").warning_feedback(warnings[0], right=right)
    rows = restarted.device.rows("bullying")
    assert first > 0
    assert set(rows.labels) == {right}
    found = expit(rows.logits(restarted.device.head("bullying")))
    assert found == pytest.approx([risks[-1], *risks[first:-1]], abs=1e-3)


def test_an_answer_long_after_a_warning_labels_only_the_window_that_warned(load, insults, ordinary):
    detector = load(None)
    chat = detector.conversation("sam")
    warning = feed(chat, [*insults, *ordinary * 20])[0]
    chat.warning_feedback(warning, right=True)
    assert len(stored(detector, "bullying")) == 1


def test_personalisation_survives_a_restart_and_goes_with_its_conversation(load, insults):
    detector = load()
    before = abuse(detector, *insults)
    detector.conversation("sam").message_feedback(insults[0], hurt=False)
    restarted = load()
    assert (abuse(restarted, *insults) == abuse(detector, *insults)).all()
    assert (abuse(restarted, *insults) != before).any()
    restarted.forget("sam")
    assert (abuse(restarted, *insults) == before).all()


def test_wrong_warnings_are_dismissed_and_lower_the_risk_of_similar_chats(load, insults):
    detector = load(None)
    before = detector.conversation("before").replay(map(Message, insults[:2])).risks
    for name in "ab":
        chat = detector.conversation(name)
        chat.warning_feedback(feed(chat, insults)[0], right=False)
        assert chat.warnings == ()
    after = detector.conversation("after").replay(map(Message, insults[:2])).risks
    assert logit(after["bullying"]) < logit(before["bullying"]) - 0.5
    assert after["grooming"] == pytest.approx(before["grooming"], abs=1e-6)


def test_reporting_chats_that_look_quiet_does_not_make_every_chat_a_risk(load, ordinary):
    detector = load(None)
    before = detector.conversation("before").replay(map(Message, ordinary)).risks["bullying"]
    for n in range(12):
        feed(detector.conversation(n), ordinary)
        detector.conversation(n).report(kind="bullying")
    after = detector.conversation("after").replay(map(Message, ordinary)).risks["bullying"]
    assert before < after < 0.25


def test_no_amount_of_fine_silences_threats_blackmail_or_contact_risk(
    load, pristine, insults, threat, signs, ordinary
):
    detector, blackmail = load(None), "do what i say or i will show everyone your messages"
    everything = [threat, blackmail, *signs, *insults]
    for n in range(6):
        chat = detector.conversation(f"trusted {n}")
        for warning in feed(chat, [*everything, *ordinary * 3]):
            chat.warning_feedback(warning, right=False)
        for text in everything if n < 2 else ():
            chat.message_feedback(text, hurt=False, signals=[*GRAVE, *CONTACT_RISK])
    for n, texts in enumerate([[threat] * 6, [blackmail], [*signs, *ordinary * 3]]):
        ours, theirs = (d.conversation(f"silenced {n}") for d in (detector, pristine))
        for text in texts:
            found, expected = ours.received(text), theirs.received(text)
            assert len(found.warnings) >= len(expected.warnings)
            assert found.risks["grooming"] == pytest.approx(expected.risks["grooming"], abs=1e-6)
            for name in (*GRAVE, *CONTACT_RISK):
                assert found.signals[name] == pytest.approx(expected.signals[name], abs=1e-6)
            if text == threat:
                assert found.signals["abuse"] >= expected.signals["abuse"] - 1e-6
                assert found.risks["bullying"] >= expected.risks["bullying"] - 1e-6


def test_the_users_own_messages_never_come_to_raise_a_risk(load, insults, ordinary):
    detector = load(None)
    chat = detector.conversation("quarrel")
    for text in insults:
        chat.sent(text)
        chat.received(ordinary[0])
    chat.report(kind="bullying")
    rude, polite = detector.conversation("rude"), detector.conversation("polite")
    for text in insults:
        rude.sent(text)
    assert rude.received(ordinary[1]).risks == polite.received(ordinary[1]).risks


def test_what_shared_heads_learn_from_is_untouched_by_corrections(load, insults):
    plain, corrected = load(None), load(None)
    for text in insults:
        corrected.conversation("other").message_feedback(text, hurt=False)
    for detector in (plain, corrected):
        feed(detector.conversation("sam"), insults)
        detector.conversation("sam").report(kind="bullying")
    assert stored(corrected, "bullying") == pytest.approx(stored(plain, "bullying"))
    assert (corrected.device.head("abuse") == plain.device.head("abuse")).all()


def test_a_harmful_chat_also_counts_by_its_first_parts(load, insults, ordinary):
    detector, texts = load(None), [*ordinary[:2], *insults]
    feed(detector.conversation("whole"), texts)
    detector.conversation("whole").report(kind="grooming")
    for length, found in zip((10, 1, 2, 3, 4), stored(detector, "grooming"), strict=True):
        part = load(None)
        feed(part.conversation("part"), texts[:length])
        part.conversation("part").report(kind="grooming")
        assert found == pytest.approx(stored(part, "grooming")[0])


def test_so_does_a_chat_whose_grooming_warning_was_wrong(load, signs, ordinary):
    detector = load(None)
    feed(chat := detector.conversation("mum"), [*signs, *3 * ordinary])
    chat.warning_feedback(chat.warnings[0], right=False)
    assert detector.device.rows("grooming").labels.tolist() == [0] * 5


def test_only_the_newest_feedback_is_kept(load):
    detector = load(None)
    for n in range(MAX_ROWS + 5):
        example = Example("threat", np.full_like(detector.model.heads["threat"][1:], n), True)
        detector._learner().feedback.add("sam", str(n), [example])
    assert sorted(stored(detector, "threat")[:, 0]) == list(range(5, MAX_ROWS + 5))


def test_a_report_quotes_only_the_evidence_each_message_on_one_line(load, threat, ordinary):
    chat = load(None).conversation("sam")
    messages = [Message(ordinary[0], "sam"), Message(threat.replace(" ", "\n"), "sam")]
    chat.replay(messages)
    report = chat.report(messages)
    assert [message.id for message in report.messages] == [2]
    assert report.text().splitlines()[-1] == f"> sam: {threat}"
    assert "a threat" in report.text()


def test_votes_show_the_last_ten(load, insults, ordinary):
    chat = load(None).conversation("sam")
    feed(chat, [ordinary[0], *insults[:4]])
    assert chat.votes("bullying")[:6] == (False,) * 6
    assert chat.votes("bullying", "sam")[-1]
    assert chat.votes("bullying", "nobody") == (False,) * 10


def test_feedback_on_something_unknown_is_refused(load, threat):
    detector = load(None)
    chat = detector.conversation("sam")
    [warning] = feed(chat, [threat])
    for wrong in (
        lambda: detector.conversation("kim").warning_feedback(warning, right=True),
        lambda: chat.message_feedback(threat, hurt=True, signals=["rudeness"]),
        lambda: chat.report(kind="spam"),
    ):
        with pytest.raises(InputError):
            wrong()
    assert detector.privacy().feedback == 0
