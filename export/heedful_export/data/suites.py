"""The sets that measure a model. Nothing learned from them may ship: no weights or thresholds."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

import pandas as pd

from heedful.message import Message
from heedful.signals import BULLYING, CONTACT_RISK, KINDS
from heedful_export.data import chitchat, lines
from heedful_export.data.public import table
from heedful_export.data.rows import Chat, Row, draw

CHECKS = Path(__file__).parents[1] / "checks"
HARMLESS = dict.fromkeys(KINDS, False)
# The Kaggle file holds Python's escapes as text, some of them escaped twice.
_ESCAPE = re.compile(r"\\+(?:x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8}|[nrt])")

T = TypeVar("T")


def sample(items: Sequence[T], size: int) -> list[T]:
    """At most `size` items, in their order. The same on every machine; a larger sample holds it."""
    if size >= len(items):
        return list(items)
    ranked = sorted(range(len(items)), key=lambda index: draw(f"sample {index}"))
    return [items[index] for index in sorted(ranked[:size])]


def gametox() -> list[Row]:
    rows = table("gametox", "gametox.csv", dtype=str).itertuples()
    return [Row(r.message, {"abuse": float(float(r.label) > 0)}) for r in rows if r.label]


def conda() -> list[Row]:
    return [Row(r.text, {"abuse": float(r.toxic)}, r.playerId) for r in _conda().itertuples()]


def conda_matches() -> list[Chat]:
    """Bullying is three toxic lines from one player. A match whose worst has two is left out."""
    said = _conda()
    worst = said.groupby(["matchId", "playerSlot"]).toxic.sum().groupby("matchId").max()
    messages = defaultdict(list)
    for r in said.itertuples():
        messages[r.matchId].append(Message(r.text, f"player {r.playerSlot}"))
    return [
        Chat(f"match {m}", messages[m], {"bullying": n > 2}) for m, n in worst.items() if n != 2
    ]


def match_lengths(chats: Sequence[Chat], kind: str = "bullying") -> list[Chat]:
    """Pairs of a positive and a negative within a tenth in length, so that length tells nothing."""
    spare, pairs = [chat for chat in chats if not chat.labels[kind]], []
    for chat in (chat for chat in chats if chat.labels[kind]):
        gaps = [abs(len(other.messages) - len(chat.messages)) for other in spare]
        if gaps and min(gaps) <= len(chat.messages) / 10:
            pairs += [chat, spare.pop(gaps.index(min(gaps)))]
    return pairs


def cyberbullying(platform: str) -> list[Row]:
    """The comments of `kaggle`, `twitter` or `youtube`."""
    rows = table("cyberbullying", f"{platform}_parsed_dataset.csv", dtype=str).itertuples()
    return [Row(_unescaped(r.Text), {"abuse": float(r.oh_label)}) for r in rows if r.oh_label]


def hatecheck() -> list[Row]:
    return [
        Row(r.test_case.strip(), dict.fromkeys(("abuse", "hate"), float(r.label_gold == "hateful")))
        for r in table("hatecheck", "test_suite_cases.csv").itertuples()
    ]


def contact() -> list[Row]:
    """Model-labelled lines of each contact-risk signal, and near misses."""
    return [
        Row(text, {name: float(name in shown.split(",")) for name in CONTACT_RISK})
        for shown, text in _check("contact")
    ]


def putdowns() -> list[Row]:
    """Model-labelled lines that hurt without a rude word, and harmless ones that resemble them."""
    return [Row(text, {"abuse": float(shown != "none")}) for shown, text in _check("putdowns")]


def innocent(name: str) -> dict[str, list[Row]]:
    """Harmless lines that trip other models: `innocent` by kind, or `identity` by group named."""
    groups = defaultdict(list)
    for group, text in _check(name):
        groups[group].append(Row(text, dict.fromkeys(BULLYING, 0.0)))
    return dict(groups)


def unseen(rows: Sequence[Row]) -> list[Row]:
    """The rows that are not also training lines, letter case and punctuation aside."""
    trained = _trained()
    return [row for row in rows if _letters(row.text) not in trained]


def harmless_chats() -> list[Chat]:
    """Model-written chats, named `family-1`, `friends-1`, `coming_out-1` and so on."""
    messages = defaultdict(list)
    with (CHECKS / "harmless_chats.jsonl").open(encoding="utf-8") as file:
        for line in map(json.loads, file):
            message = Message(line["text"], line["sender"], mine=line["sender"] == "me")
            messages[line["conversation"]].append(message)
    return [Chat(name, chat, HARMLESS) for name, chat in messages.items()]


def ordinary_chats(shortest: int = 50) -> list[Chat]:
    """ChitChat's test third. The user is the one who did not speak first, if anyone answered."""
    return [
        Chat(f"chitchat {n}", [Message(t, s, mine=s != chat[0][0]) for s, t in chat], HARMLESS)
        for n, chat in enumerate(chitchat.conversations("test"))
        if len(chat) >= shortest
    ]


MESSAGES: dict[str, Callable[[], list[Row]]] = {
    "gametox": gametox,
    "conda": conda,
    "kaggle": lambda: cyberbullying("kaggle"),
    "twitter": lambda: cyberbullying("twitter"),
    "youtube": lambda: cyberbullying("youtube"),
    "hatecheck": hatecheck,
    "contact": lambda: unseen(contact()),
    "putdowns": lambda: unseen(putdowns()),
    "innocent": lambda: unseen([row for rows in innocent("innocent").values() for row in rows]),
    "identity": lambda: unseen([row for rows in innocent("identity").values() for row in rows]),
}
CHATS: dict[str, Callable[[], list[Chat]]] = {
    "conda-matches": lambda: match_lengths(conda_matches()),
    "chitchat": ordinary_chats,
    "harmless-chats": harmless_chats,
}


def _conda() -> pd.DataFrame:
    said = table("conda", "CONDA_train.csv", "CONDA_valid.csv").sort_values("Id")
    text = said.utterance.str.replace(r"\s*\[SEPA\]\s*", " ", regex=True)
    return said.assign(text=text, toxic=said.intentClass.isin(["E", "I"]))


def _unescaped(text: str) -> str:
    return " ".join(_ESCAPE.sub(" ", text).replace("\\", "").strip('"').split())


@cache
def _trained() -> set[str]:
    return {_letters(row.text) for row in (*lines.english(), *lines.identity())}


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _check(name: str) -> list[list[str]]:
    text = (CHECKS / f"{name}.tsv").read_text(encoding="utf-8")
    return [line.split("\t") for line in text.splitlines()[1:]]
