"""What people put beside their words, and what drowns them: links, mentions and rows of emoji."""

import re

from heedful.text.characters import PICTURE, PICTURES

_ADDRESS = re.compile(r"(?<!\S)[(<]?(?:@|https?://|www\.)\S+", re.IGNORECASE)
_ROW = 3  # different emoji. Fewer may be what marks a joke


def without_asides(text: str) -> str:
    text = _ADDRESS.sub(" ", text)
    return text if text.isascii() else PICTURES.sub(_unless_a_row, text)


def _unless_a_row(pictures: re.Match[str]) -> str:
    return " " if len(set(re.findall(PICTURE, pictures[0]))) >= _ROW else pictures[0]
