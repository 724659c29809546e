"""The same message as someone else might type it, or hide it."""

import random
import re
from collections.abc import Callable, Sequence

from heedful_export.training.surround import address, clutter

_TEXTING = {
    **{"you": "u", "your": "ur", "you're": "ur", "are": "r", "please": "pls", "people": "ppl"},
    **{"because": "cuz", "what": "wat", "to": "2", "for": "4", "about": "abt", "with": "w"},
    **{"yourself": "urself", "just": "jus", "really": "rly", "why": "y", "something": "smth"},
}
_LONGHAND = {short: long for long, short in _TEXTING.items() if short.isalpha() and short != "w"}
_OPENERS = (
    "hey",
    "ok",
    "so",
    "lol",
    "bro",
    "btw",
    "and",
    "also",
    "yeah",
    "honestly",
    "omg",
    "dude",
)
_CLOSERS = ("lol", "haha", "ok", "tbh", "lmao", "fr", "man", "tho", "xd", ":)", "...", "!", "?")
_EMOJI = "😀😂🤣😊🙂😉😅😍😎🙃😭👍👀🎉🔥✨❤💯🙏🌈🌸🍕⚽💀😩🥺🙄😳🤔😬👏💪🤷😔"
_DIGITS = str.maketrans("aeiost", "431057")


def vary(text: str, chance: random.Random) -> str:
    """`text` with a few changes that leave its meaning alone."""
    for share, change in _CHANGES:
        if chance.random() < share:
            text = change(text, chance)
    return text


def bury(text: str, harmless: Sequence[str], chance: random.Random) -> str:
    """`text` among other sentences."""
    parts = chance.choices(harmless, k=chance.randint(1, 3))
    parts.insert(chance.randint(0, len(parts)), text)
    joint = chance.choice([" ", ". ", ". "])
    return joint.join(part.rstrip(".") for part in parts)


def _respell(text: str, chance: random.Random) -> str:
    forms = chance.choice([_TEXTING, _LONGHAND])
    return " ".join(forms.get(w.lower(), w) if chance.random() < 0.8 else w for w in text.split())


def _unpunctuate(text: str, _: random.Random) -> str:
    return re.sub(r"[.,!?'’]", "", text)


def _punctuate(text: str, chance: random.Random) -> str:
    text = re.sub(r"\b(don|can|won|isn|didn|doesn|aren)t\b", r"\1't", text)
    text = re.sub(r"\byoure\b", "you're", re.sub(r"\bim\b", "i'm", text))
    return text + chance.choice("..!") if text[-1:].isalpha() else text


def _open_or_close(text: str, chance: random.Random) -> str:
    opened, closed = f"{chance.choice(_OPENERS)} {text}", f"{text} {chance.choice(_CLOSERS)}"
    return chance.choice([opened, closed])


def _add_emoji(text: str, chance: random.Random) -> str:
    share = chance.choice([0, 0, 0.3, 1])
    words = (w + chance.choice(_EMOJI) * (chance.random() < share) for w in text.split())
    spread, row = " ".join(words), "".join(chance.sample(_EMOJI, chance.choice([1, 1, 1, 2, 3, 6])))
    return chance.choice([spread + row, spread + row, f"{row} {spread}"])


def _mistype(text: str, chance: random.Random) -> str:
    at = chance.randrange(len(text) or 1)
    before, pair, after = text[:at], text[at : at + 2], text[at + 2 :]
    return before + chance.choice([pair[1:], pair[::-1], pair[:1] + pair]) + after


def _disguise(text: str, chance: random.Random) -> str:
    """The normaliser undoes most of this. The encoder learns to read what it leaves."""
    words = text.lower().split()
    hide: Callable[[str], str] = chance.choice(
        [
            " ".join,
            lambda word: word.translate(_DIGITS),
            lambda word: re.sub("[aeiou]", lambda vowel: vowel[0] * 4, word, count=1),
            lambda word: re.sub(r"(?<=\w)[aeiou](?=\w)", "*", word, count=1),
        ]
    )
    hidden = " ".join(hide(w) if len(w) > 3 and chance.random() < 0.6 else w for w in words)
    return chance.choice([hidden, hidden, hidden, "".join(words)])


_CHANGES: tuple[tuple[float, Callable[[str, random.Random], str]], ...] = (
    (0.25, _respell),
    (0.3, _unpunctuate),
    (0.25, _punctuate),
    (0.15, _open_or_close),
    (0.12, _mistype),
    (0.06, _disguise),
    (0.07, _add_emoji),
    (0.14, address),
    (0.04, clutter),
)
