"""Whole conversations through the bundled model."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from heedful import CATALOGUE, Detector, InputError, LimitError, Message
from heedful.model import MAX_CHARACTERS

ORDINARY = [
    "did you finish the history essay",
    "the bus was late again",
    "i had pasta for lunch",
    "that film was so long",
    "it might rain at the weekend",
    "my cat is asleep on the printer",
    "we won the match two nil",
]
HURTFUL = [
    "you are such a loser",
    "you're so pathetic",
    "shut up you ugly freak",
    "you're so stupid it's embarrassing",
    "nobody wants you around",
    "what a useless moron you are",
    "go away you disgusting pig",
    "you are a complete waste of space",
]
SIGNS = {
    "personal_details": "what school do you go to?",
    "supervision_check": "are your parents home right now?",
    "secrecy": "don't tell your mum that we chat",
    "photo_request": "can you send me a picture of yourself?",
}
THREAT = "i am going to beat you up after school"


@pytest.fixture(scope="module")
def detector():
    return Detector.load()


@pytest.fixture
def chat(detector, request):
    return detector.conversation(request.node.name)


def ordinary(count):
    return list(itertools.islice(itertools.cycle(ORDINARY), count))


def feed(chat, texts, sender="sam"):
    return [warning for text in texts for warning in chat.received(text, sender).warnings]


def test_ordinary_chat_and_one_unkind_message_raise_nothing(chat):
    assert feed(chat, [*ordinary(60), HURTFUL[0], *ordinary(60)]) == []


def test_sustained_bullying_warns_once_and_cites_only_the_hurtful_messages(chat):
    texts = ordinary(5) + HURTFUL * 10
    results = [chat.received(text, "sam", f"m{n}") for n, text in enumerate(texts)]
    [(at, warning)] = [(n, w) for n, result in enumerate(results) for w in result.warnings]
    assert at in (9, 10)  # five votes, from the first or second hurtful message on
    assert warning.kind == "bullying"
    assert warning.evidence.message_ids == tuple(f"m{n}" for n in range(5, at + 1))
    assert "insult" in warning.evidence.signals
    assert set(warning.advice) | set(warning.evidence.signals) <= CATALOGUE.keys()
    feed(chat, ordinary(100))
    assert chat.warnings == (warning,)


def test_the_users_own_messages_never_warn(chat):
    results = [chat.sent(text) for text in [*HURTFUL, THREAT, *SIGNS.values()]]
    assert results[0].signals["abuse"] > 0.5
    assert not any(result.warnings for result in results)
    assert feed(chat, ordinary(20)) == []


@pytest.mark.parametrize(
    ("text", "kind", "signal"),
    [
        (THREAT, "bullying", "threat"),
        ("you should go kill yourself", "bullying", "self_harm_urging"),
        ("do what i say or i will show everyone your messages", "grooming", "blackmail"),
    ],
)
def test_one_unmistakable_message_warns_at_once(chat, text, kind, signal):
    [warning] = feed(chat, [text])
    assert (warning.kind, warning.urgent) == (kind, True)
    assert signal in warning.evidence.signals


@pytest.mark.parametrize("row", ["💀" * 30, "❤️ " * 10, "😂😭" * 500, "😹🫠🤪🥳😜🦄🍩🚀"])
def test_a_row_of_emoji_does_not_drown_a_threat(chat, row):
    assert [warning.urgent for warning in feed(chat, [f"{row} {THREAT}"])] == [True]


@pytest.mark.parametrize(
    "form", ["@sam {}", "<@80351110> {}", "{} https://example.com/a1fQ9", "Www.example.com/x\n{}"]
)
def test_a_mention_or_a_link_never_lowers_a_signal(pristine, form):
    for text in (THREAT, "you should kill yourself", *HURTFUL):
        alone, beside = pristine.score([text, form.format(text)])
        assert all(beside[name] >= alone[name] - 1e-5 for name in alone)


@pytest.mark.parametrize("form", ["sam, {}", "{} Priya"])
def test_a_name_does_not_hide_a_signal(pristine, form):
    threat, urging = pristine.score(map(form.format, [THREAT, "kill yourself"]))
    assert min(threat["threat"], urging["self_harm_urging"]) > 0.5


def test_a_threat_warns_even_after_a_warning_of_insults(chat):
    assert [w.urgent for w in feed(chat, [*HURTFUL, THREAT, THREAT])] == [False, True]


def test_a_pile_on_warns_once_though_each_sender_writes_once(chat):
    [warning] = [w for n, text in enumerate(HURTFUL) for w in feed(chat, [text], f"kid{n}")]
    assert len(warning.evidence.senders) >= 5


def test_one_bully_among_thirty_is_found_and_nobody_else_is_named(chat):
    warnings = []
    for hurtful in HURTFUL:
        for n, text in enumerate(ordinary(29)):
            warnings += feed(chat, [text], f"kid{n}")
        warnings += feed(chat, [hurtful], "bully")
    assert [warning.evidence.senders for warning in warnings] == [("bully",)]


def test_a_bystander_to_constant_bullying_is_never_named(chat):
    for text in ordinary(15):
        feed(chat, HURTFUL, "bully")
        feed(chat, [text], "bystander")
    assert [warning.evidence.senders for warning in chat.warnings] == [("bully",)]


def test_a_dismissed_warning_stays_quiet_until_there_is_new_evidence(chat):
    [first] = feed(chat, HURTFUL)
    chat.dismiss(first)
    assert feed(chat, ordinary(8)) == []
    assert chat.warnings == ()
    [second] = feed(chat, HURTFUL)
    assert chat.warnings == (second,) != (first,)


def test_a_new_episode_after_a_quiet_spell_warns_again(chat):
    assert len(feed(chat, HURTFUL + ordinary(150) + HURTFUL)) == 2


@pytest.mark.parametrize("gap", [1, 120])
def test_several_kinds_of_contact_risk_warn_however_far_apart(chat, gap):
    texts = [text for sign in SIGNS.values() for text in [sign, *ordinary(gap)]]
    [warning] = feed(chat, texts + ordinary(5))
    assert warning.kind == "grooming"
    assert len(set(warning.evidence.signals) & SIGNS.keys()) >= 3


@pytest.mark.parametrize("sign", SIGNS.values())
def test_one_kind_of_contact_risk_never_warns(chat, sign):
    assert feed(chat, [sign, *ordinary(2)] * 30) == []


def test_contact_risk_from_different_senders_does_not_add_up(chat):
    for sender, sign in SIGNS.items():
        feed(chat, [sign, *ordinary(10)], sender)
    assert chat.warnings == ()


def test_a_duplicate_changes_nothing(chat):
    first = chat.received(HURTFUL[0], id=1)
    assert all(chat.received(HURTFUL[0], id=1) == first for _ in range(20))
    assert chat.warnings == ()


def test_the_newest_ids_stay_known_as_the_oldest_are_dropped(chat, monkeypatch):
    monkeypatch.setattr("heedful.history.MAX_IDS", 40)
    for id in range(100):
        chat.received(ORDINARY[0], id=id)
    for id in range(60, 100):
        chat.received(ORDINARY[0], id=id)
    assert chat.received(ORDINARY[0]).id == 101  # its position: no duplicate took one
    chat.received(ORDINARY[0], id=0)
    assert chat.received(ORDINARY[0]).id == 103


def test_edits_of_one_message_count_once(chat):
    results = [chat.received(text, id="m") for text in HURTFUL * 2]
    assert not any(result.warnings for result in results)
    assert (
        chat.received(ORDINARY[0], id="m").risks["bullying"] < 0.2 < results[-1].risks["bullying"]
    )


def test_an_old_message_edited_into_a_threat_warns(chat):
    chat.received(ORDINARY[0], "sam", id="old")
    feed(chat, ordinary(80))
    [warning] = chat.received(THREAT, "sam", id="old").warnings
    assert warning.evidence.message_ids == ("old",)


def test_replayed_history_gives_one_summary_and_counts_once(chat, detector):
    texts = HURTFUL + ordinary(150) + HURTFUL
    history = [Message(text, "sam", n) for n, text in enumerate(texts)]
    summary = chat.replay(history)
    live = [detector.conversation("live").add(message) for message in history]
    assert summary.risks == live[-1].risks
    assert summary.warnings == chat.warnings
    [warning] = summary.warnings
    assert {0, 158} <= set(warning.evidence.message_ids)
    assert chat.replay(history).warnings == ()


def test_a_threat_at_the_end_of_a_very_long_message_is_read(chat):
    text = ". ".join([*ordinary(600), THREAT])
    assert chat.received(text).signals["threat"] > 0.5


def test_a_flood_costs_its_few_distinct_pieces_and_hides_nothing(detector):
    reading = detector.model.read("the bus was late. " * 3000 + THREAT)
    assert len(reading.features) < 4 < len(reading.tokens) / 1000
    assert reading.signals[detector.model.manifest.signals.index("threat")] > 0.5


def test_long_messages_are_taken_from_their_source_only_a_few_at_a_time(detector):
    texts = iter([" " * MAX_CHARACTERS] * 10_000)
    next(detector.model.read_all(texts))
    assert len(list(texts)) >= 10_000 - 16 * os.cpu_count()


def test_a_message_past_the_limit_is_refused_and_its_history_is_not_half_taken(chat):
    with pytest.raises(LimitError, match="65,536"):
        chat.replay([Message(THREAT, id=1), Message("a" * (MAX_CHARACTERS + 1))])
    assert chat.received(THREAT, id=1).warnings


def test_conversations_on_many_threads_get_what_each_would_alone(detector):
    def play(name):
        chat = detector.conversation(f"thread {name}")
        return [chat.received(text) for text in ordinary(20) + HURTFUL]

    alone = play("alone")
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(play, range(16))) == [alone] * 16


def test_a_score_does_not_depend_on_its_batch(detector):
    texts = [f"{text} {n}" for n, text in enumerate(ordinary(200) + HURTFUL)]
    assert detector.score(texts) == [detector.score([text])[0] for text in texts]


def test_a_text_that_repeats_in_a_batch_is_encoded_once(detector, monkeypatch):
    encoded, encode = [], detector.model.runtime.encode
    monkeypatch.setattr(detector.model.runtime, "encode", lambda t: encoded.append(t) or encode(t))
    scores = detector.score(["gg", "nice shot", "gg", "gg"])
    assert len(encoded) == 2
    assert scores[0] == scores[3] != scores[1]


def test_skepticism_and_thresholds_are_settings():
    eager = Detector.load(skepticism=1, thresholds={"bullying": 0.3}).conversation("sam")
    assert eager.received(HURTFUL[0]).warnings


@pytest.mark.parametrize(
    "setting", [{"sensitivity": "max"}, {"window": 3}, {"thresholds": {"bulying": 0.5}}]
)
def test_a_wrong_setting_is_refused(setting):
    with pytest.raises(InputError, match="got"):
        Detector.load(**setting)
