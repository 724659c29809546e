"""A made-up community with slang of its own, which the bundled model has never heard."""

import itertools
import random
from functools import cache

_OPENINGS = ("", "lol ", "wow ", "honestly ", "bro ", "ok ")
_ENDINGS = ("", " today", " again", " tbh", " haha")
_JIBES = ("you are such a {}", "what a {} you are", "nice one, {}", "typical {} move", "bye {}")
_VEGETABLES = ("turnip", "cabbage", "parsnip", "radish")
_FINE = (
    *("you killed it", "you are a beast", "that was sick", "you destroyed them", "you are insane"),
    *("you are a monster at this", "that shot was nasty", "you are a savage", "deadly aim"),
    *("that was filthy", "good game", "one more round", "see you later", "nice one", "well played"),
    *("what a goal", "i am back", "thanks for the help", "who is playing", "that was close"),
)


@cache
def messages() -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    """Texts and whether each hurts: those that devices see, and others that none does."""
    lines = [(jibe.format(name), True) for jibe in _JIBES for name in _VEGETABLES]
    lines += [(line, False) for line in _FINE]
    every = itertools.product(_OPENINGS, lines, _ENDINGS)
    labelled = [(opening + line + ending, hurt) for opening, (line, hurt), ending in every]
    random.Random(0).shuffle(labelled)
    return labelled[400:], labelled[:400]
