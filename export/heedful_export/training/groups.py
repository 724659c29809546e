"""Swapping the group that a message names, so that the name alone tells the model nothing.

In public data some groups are named mostly in abuse, and a model learns to flag their names.
"""

import random
import re
from collections.abc import Iterable

_SWAPPED = 0.6  # not all: abuse of one group has words of its own, which should be learned too
_FORMS = (  # words of one form can stand in for each other
    "gay lesbian bisexual queer trans transgender homosexual black white asian mexican indian "
    "chinese arab muslim jewish christian catholic hindu disabled autistic immigrant female",
    "women men girls females gays lesbians homosexuals blacks whites asians mexicans indians "
    "arabs muslims jews christians catholics hindus immigrants refugees foreigners",
)
_PATTERNS = [re.compile(rf"\b(?:{form.replace(' ', '|')})\b", re.I) for form in _FORMS]


class Groups:
    """A stand-in is drawn as often as `texts` name it, so every group keeps its share of rows."""

    def __init__(self, texts: Iterable[str]) -> None:
        everything = "\n".join(texts)
        self._named = [pattern.findall(everything) for pattern in _PATTERNS]

    def swap(self, text: str, chance: random.Random) -> str:
        if chance.random() < _SWAPPED:
            for pattern, named in zip(_PATTERNS, self._named, strict=True):
                if found := pattern.search(text):
                    text = re.sub(rf"(?i)\b{found[0]}\b", chance.choice(named).lower(), text)
        return text
