"""A message as the pieces that the encoder reads one at a time."""

import json
from pathlib import Path
from typing import NamedTuple

from heedful.text.asides import without_asides
from heedful.text.normaliser import Normaliser
from heedful.text.spelling import Lexicon
from heedful.text.wordpiece import WordPiece

VOCABULARY, SPELLING = "vocab.txt", "spelling.json"

# Short pieces keep an insult from being drowned by the friendly text around it.
PIECE = 40
_OVERLAP = 10


class Tokenised(NamedTuple):
    tokens: list[int]  # those that the encoder knows
    understood: bool  # they cover most of the text
    pieces: list[list[int]]  # the encoder's inputs, each once. A message scores as its highest


class Tokeniser:
    """The whole way from text to tokens. Training and the phone share it."""

    def __init__(self, normaliser: Normaliser, wordpiece: WordPiece) -> None:
        self.normaliser, self.wordpiece = normaliser, wordpiece
        self._sentence_ends = {wordpiece.ids.get(mark) for mark in ".!?"}

    @classmethod
    def load(cls, folder: Path) -> "Tokeniser":
        spelling = json.loads((folder / SPELLING).read_bytes())
        words = spelling["words"].split()
        lexicon = Lexicon(words, spelling["lookalikes"]) if words else None
        vocabulary = (folder / VOCABULARY).read_text(encoding="utf-8").rstrip("\n").split("\n")
        return cls(Normaliser(spelling["lowercase"], lexicon), WordPiece(vocabulary))

    def read(self, text: str) -> Tokenised:
        tokens, understood = self._tokens(text)
        pieces = self.cut(tokens)
        bare = without_asides(text)
        if bare != text and (rest := self._tokens(bare)[0]):
            pieces += self.cut(rest)
        if len(pieces) > 1:  # a flood repeats a few
            pieces = list({tuple(piece): piece for piece in pieces}.values())
        return Tokenised(tokens, understood, pieces)

    def cut(self, tokens: list[int]) -> list[list[int]]:
        """Encoder inputs that cover every token, cut at the ends of sentences where possible."""
        pieces, start = [], 0
        while len(tokens) - start > PIECE:
            ends = range(start + PIECE, start + _OVERLAP, -1)
            end = next((end for end in ends if tokens[end - 1] in self._sentence_ends), None)
            pieces.append(self.frame(tokens[start : end or start + PIECE]))
            start = end or start + PIECE - _OVERLAP
        return [*pieces, self.frame(tokens[start:])]

    def frame(self, tokens: list[int]) -> list[int]:
        return [self.wordpiece.first, *tokens, self.wordpiece.last]

    def _tokens(self, text: str) -> tuple[list[int], bool]:
        words = self.normaliser.words(text)
        tokens, unknown = self.wordpiece.encode(words), self.wordpiece.unknown
        if self.normaliser.lexicon is not None:
            known = self.normaliser.lexicon.firm
            unread = [word for word in words if word not in known and word.isalpha()]
        else:
            unread = [word for word in words if self.wordpiece.split(word) == [unknown]]
        if unknown in tokens:
            tokens = [token for token in tokens if token != unknown]
        return tokens, not unread or _mostly_read(words, unread)


def _mostly_read(words: list[str], unread: list[str]) -> bool:
    if all(map(str.isascii, unread)) and sum(len(word) > 1 for word in unread) < 2:
        return True  # a name or a typo
    letters = sum(len(word) for word in words if word.isalpha())
    return sum(map(len, unread)) < 0.4 * letters
