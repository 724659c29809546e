"""Plain forms of characters: fancy letters become letters, and emoji their names."""

import re
import unicodedata
from functools import lru_cache

EMOJI_MARK = "¤"  # tells a 🐷 from someone who typed "pig"

_UNUSUAL = re.compile(r"[^\t-\r -~]")
PICTURE = "[\u2190-\u245f\u2500-\u2bff\U0001f300-\U0001faff]"
PICTURES = re.compile(rf"{PICTURE}(?:[\s\ufe0f\u200b-\u200d]*+{PICTURE})++")
_INVISIBLE = frozenset("\u115f\u1160\u2800\u3164\uffa0\ufffc\ufffd")
_IDEOGRAPH = re.compile("[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f]")
_FANCY_LETTER = re.compile(
    r"(?:LATIN (?:CAPITAL |SMALL )?LETTER(?: SMALL CAPITAL)?|INDICATOR SYMBOL LETTER) ([A-Z])"
    r"(?: WITH .*)?$"
)
_PUNCTUATION = str.maketrans("‘’ʼ´“”–—", "''''\"\"--")
# Unicode says "black" and "white" for filled and outlined, which must not read as skin colours.
_FILLER = frozenset(["and", "black", "face", "heavy", "of", "sign", "symbol", "white", "with"])


def plain(text: str, keep_accents: bool) -> str:
    """`text` with every character outside printable ASCII in its plain form."""
    if text.isascii() and text.isprintable():
        return text
    # Each emoji of a row is read once: the names of ten skulls would drown the words beside them.
    text = PICTURES.sub(lambda row: "".join(dict.fromkeys(row[0])), text)
    return _UNUSUAL.sub(lambda match: _plain(match[0], keep_accents), text)


@lru_cache(maxsize=4096)
def _plain(character: str, keep_accents: bool) -> str:
    # One character at a time, because normalising a pile of combining marks takes quadratic time.
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if character.isspace():
        return " "
    if (
        category[0] == "C"
        or character in _INVISIBLE
        or "MODIFIER FITZ" in name
        or "SELECTOR" in name
    ):
        return ""
    if keep_accents and category[0] in "LM" and not _IDEOGRAPH.match(character):
        return unicodedata.normalize("NFKC", character)
    if fancy := _FANCY_LETTER.search(name):
        return fancy[1] if character.isupper() else fancy[1].lower()
    if category == "So":
        words = [word for word in re.findall("[a-z]+", name.lower()) if word not in _FILLER]
        return f" {EMOJI_MARK} {' '.join(words[:5])} "
    parts = unicodedata.normalize("NFKD", character.translate(_PUNCTUATION))
    letters = "".join(part for part in parts if unicodedata.category(part)[0] != "M")
    return _IDEOGRAPH.sub(r" \g<0> ", letters)
