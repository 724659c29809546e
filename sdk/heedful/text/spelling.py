"""Undoing disguised spellings, against a lexicon of ordinary words."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence

_DIGITS = str.maketrans("0345789@$!", "oeastbgasi")
_QUANTITY = re.compile(r"[$@]?\d+(?:[.-]\d+)*(?:[a-z]|st|nd|rd|th|[ap]m)?")
_SEPARATORS = re.compile(r"[._-]+")
_RUN = re.compile(r"([a-z])\1+")
_CHOICES = 64  # readings tried for one word, so that time stays linear
_LONGEST_PART = 16
# Nearly any two or three letters are a rare word, so by length, only ranks up to these are firm.
_FIRM_RANK = {1: 1000, 2: 1000, 3: 5000, 4: 20_000}

# Costs are in nats. Running English costs under 2 a letter, and a name cut into words over 4.
_UNKNOWN_LETTER = 12.0
_JOINED_LETTER = 3.3
_DOUBLING = 3.5  # a stretched letter is more often a doubled one: "goood" is "good", not "god"


class Lexicon:
    """Ordinary words, commonest first, and the letters of other scripts that look like ours."""

    def __init__(self, words: Sequence[str], lookalikes: Mapping[str, str]) -> None:
        self.costs = {word: math.log(10 * rank) for rank, word in enumerate(words, 2)}
        firm = {w for rank, w in enumerate(words) if rank <= _FIRM_RANK.get(len(w), rank)}
        self.firm = frozenset(firm)  # a copy takes half the memory
        self._lookalikes = str.maketrans(dict(lookalikes))

    def repair(self, word: str, is_name: bool = False) -> str:
        """The word or words that `word` disguises, or `word` itself. It must be in lower case."""
        if _QUANTITY.fullmatch(word):
            return word
        latin = word.translate(self._lookalikes)
        if not latin.isascii():
            return word
        if latin in self.costs:
            return latin
        if (spelled := self._respell(latin)) is not None:
            return spelled
        parts = _SEPARATORS.split(latin)
        if len(parts) > 1:
            return self._rejoin(parts) or " ".join(self.repair(part) for part in parts if part)
        letters = _letters(latin)
        if len(letters) >= 5 and letters.isalpha():
            words, cost = self.split(letters)
            whole = len(letters) > _LONGEST_PART or self.firm.issuperset(words)
            if whole and cost <= _JOINED_LETTER * len(letters) and len(words) > 1 + is_name:
                return " ".join(words)
        return latin

    def unspace(self, characters: str) -> str:
        """The words in characters that were typed one by one."""
        word = characters.translate(self._lookalikes)
        return self._respell(word) or " ".join(self.split(_letters(word))[0])

    def split(self, letters: str) -> tuple[list[str], float]:
        """The likeliest words in `letters`, and their cost."""
        best = [(0.0, 0)]
        for end in range(1, len(letters) + 1):
            cheapest = (best[-1][0] + _UNKNOWN_LETTER, end - 1)
            for start in range(max(0, end - _LONGEST_PART), end):
                if cost := self.costs.get(letters[start:end]):
                    cheapest = min(cheapest, (best[start][0] + cost, start))
            best.append(cheapest)
        words, end = [], len(letters)
        while end:
            words.append(letters[best[end][1] : end])
            end = best[end][1]
        return words[::-1], best[-1][0]

    def _rejoin(self, parts: list[str]) -> str | None:
        apart = sum(self.costs.get(part, math.inf) for part in parts)
        joined = "".join(parts)
        return joined if self.costs.get(joined, math.inf) < apart else None

    def _respell(self, word: str) -> str | None:
        if word.isalpha() and not _RUN.search(word):
            return word if word in self.costs else None
        known = [
            (self.costs[reading] - _DOUBLING * len(_RUN.findall(reading)), reading)
            for reading in _readings(word.translate(_DIGITS))
            if reading in self.costs
        ]
        return min(known)[1] if known else None


def _letters(word: str) -> str:
    """`word` with letters for digits, unless it is mostly a number."""
    if 3 * sum(map(str.isalpha, word)) < len(word):
        return word
    return _RUN.sub(r"\1\1", word.translate(_DIGITS).replace("1", "i"))


def _readings(word: str) -> Iterator[str]:
    """Each way to read a 1 as i or l, and a run of one letter as one or two."""
    options: list[Sequence[str]] = []
    for letter, run in itertools.groupby(word):
        single = len(list(run)) == 1
        if letter == "1":
            options.append("il" if single else ("ll", "il", "ill", "li", "i"))
        else:
            options.append(letter if single else (letter, 2 * letter))
        if len(options) > _LONGEST_PART:
            return iter(())
    return map("".join, itertools.islice(itertools.product(*options), _CHOICES))
