"""Preprocessing, and word2vec."""

import html
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.parsing.porter import PorterStemmer
from gensim.parsing.preprocessing import STOPWORDS

from heedful.errors import InputError
from heedful.heads import Floats
from heedful_export.data.public import MARKUP

FEATURES = 300
_WORD = re.compile(r"\b[^\W\d_]{2,40}\b")

stem = cache(PorterStemmer().stem)


def words(text: str) -> list[str]:
    """In lower case, without links, mentions, digits, punctuation, lone letters or stop words."""
    found = _WORD.findall(MARKUP.sub(" ", html.unescape(text)).lower())
    return [word for word in found if word not in STOPWORDS]


def stems(text: str) -> list[str]:
    return [stem(word) for word in words(text)]


def train_vectors(texts: Sequence[str]) -> dict[str, Floats]:
    """By stem. Skip-gram needs less text than CBOW, and one worker makes it repeatable."""
    sentences, model = list(map(stems, texts)), Word2Vec(None, None, FEATURES, sg=1, workers=1)
    model.build_vocab(sentences, min_count=3)
    if not model.wv:
        raise InputError("no word occurs three times in the training text: pass --vectors")
    model.train(sentences, total_examples=len(sentences), epochs=model.epochs)
    return dict(zip(model.wv.index_to_key, model.wv.vectors, strict=True))


def read_vectors(path: Path, texts: Sequence[str]) -> dict[str, Floats]:
    """By stem: each takes the vector of its form that comes first, as the commonest does."""
    binary, wanted = ".bin" in path.name.lower(), {w for text in texts for w in words(text)}
    name = str(path.resolve(strict=True))  # gensim would take some other names for addresses
    for glove in (False,) if binary else (False, True):
        try:
            given = KeyedVectors.load_word2vec_format(name, binary=binary, no_header=glove)
            break
        except (ValueError, EOFError, TypeError, MemoryError):
            continue
    else:
        raise InputError(
            f"{path} is not word vectors: pass word2vec's .bin, or text with a word and its "
            "numbers on every line, and no empty line"
        )
    known = [word for word in given.index_to_key if word and word.lower() in wanted]
    vectors = {stem(word.lower()): given[word] for word in reversed(known)}
    if not vectors or not np.isfinite(list(vectors.values())).all():
        raise InputError(f"{path} has no usable vector for the data's words: pass another file")
    return vectors
