"""BERT's WordPiece in plain Python, because Android has no build of `tokenizers`."""

from collections.abc import Iterable, Sequence


class WordPiece:
    """Longest match first, on words that are already normalised and split."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.ids = {token: index for index, token in enumerate(vocabulary)}
        self.unknown, self.first, self.last = (self.ids[t] for t in ("[UNK]", "[CLS]", "[SEP]"))

    def encode(self, words: Iterable[str]) -> list[int]:
        tokens: list[int] = []
        for word in words:
            if (whole := self.ids.get(word)) is not None:
                tokens.append(whole)
            else:
                tokens += self.split(word)
        return tokens

    def split(self, word: str) -> list[int]:
        tokens, prefix = [], ""
        while word:
            for end in range(len(word), 0, -1):
                if (token := self.ids.get(prefix + word[:end])) is not None:
                    break
            else:
                return [self.unknown]
            tokens.append(token)
            word, prefix = word[end:], "##"
        return tokens
