"""A message as plain words, whatever was done to disguise them."""

import re
import string
import unicodedata
from dataclasses import dataclass

from heedful.text.characters import plain
from heedful.text.spelling import Lexicon

_WORD_OR_MARK = re.compile(r"[^\W_]{1,40}|\S")
_SPELLING = re.compile(r"(?:[^\W_]|[@$])+(?:[!._-](?:[^\W_]|[@$])+)*|\S")
_REPEATED_MARK = re.compile(r"([^\w\s$]|_)\1*(?=\1)")
_SPACED = r"(?<![\w'])[^\W_](?:(?:[ .,*_/|+~-]|\s?[.*-]\s?)[^\W_](?![^\W_]|')){%d,}"
_THREE_SPACED, _TWO_SPACED = re.compile(_SPACED % 2), re.compile(_SPACED % 1)


@dataclass(frozen=True)
class Normaliser:
    """With a lexicon, disguises are undone. Without one, any language passes as it was typed."""

    lowercase: bool = True
    lexicon: Lexicon | None = None

    def words(self, text: str) -> list[str]:
        """Words and single marks. Joined by spaces, they are the normalised text."""
        text = _REPEATED_MARK.sub("", plain(text, keep_accents=not self.lowercase))
        if self.lexicon is None:
            return _split_marks(text.lower() if self.lowercase else text)
        if _THREE_SPACED.search(text):
            text = _TWO_SPACED.sub(self._unspace, text)
        known, words = self.lexicon.costs, []
        for typed in _SPELLING.findall(text):
            word = typed.lower()
            if word in known or (len(word) == 1 and word.isascii()):
                words.append(word)
            else:
                words += _WORD_OR_MARK.findall(self.lexicon.repair(word, typed.istitle()))
        return words

    def _unspace(self, match: re.Match[str]) -> str:
        assert self.lexicon is not None
        characters = "".join(filter(str.isalnum, match[0])).lower()
        return match[0] if characters.isdigit() else self.lexicon.unspace(characters)


def _split_marks(text: str) -> list[str]:
    # Not by regular expression: `\w` leaves out the vowel signs of scripts such as Devanagari.
    marks = {c for c in set(text) if c in string.punctuation or unicodedata.category(c)[0] == "P"}
    words = text.translate({ord(mark): f" {mark} " for mark in marks}).split()
    return [word[start : start + 40] for word in words for start in range(0, len(word), 40)]
