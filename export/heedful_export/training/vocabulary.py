"""The lexicon and the vocabulary of a new bundle. Both come from public text alone."""

import json
import re
import string
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from confusable_homoglyphs.confusables import confusables_data
from transformers import AutoTokenizer

from heedful.errors import InputError
from heedful.text.normaliser import Normaliser
from heedful.text.tokeniser import SPELLING, VOCABULARY, Tokeniser
from heedful.text.wordpiece import WordPiece

_WORD = re.compile(r"[a-z]{2,16}|[a-z\d]{2,3}|[aiur]")
_STRETCHED = re.compile(r"(.)\1\1")
_WORD_COUNT = 3  # rarer spellings are typos
_NEW_TOKEN_COUNT = 12  # enough sightings to learn an embedding from


def write_tokeniser(
    encoder: str, model: Any, texts: Sequence[str], size: int | None, folder: Path
) -> Tokeniser:
    """Write the bundle's two text files. With `size`, refit `model`'s embeddings to match."""
    try:
        stock = AutoTokenizer.from_pretrained(encoder)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{encoder} has no tokenizer: put its vocab.txt beside it") from error
    tokens = stock.convert_ids_to_tokens(range(len(stock)))
    # Disguises are undone against English words, which would harm any other language.
    english = stock.do_lower_case and sum(map(str.isascii, tokens)) > 0.9 * len(tokens)
    normaliser = Normaliser(stock.do_lower_case)
    counts = Counter(word for text in texts for word in normaliser.words(text))
    words = _lexicon(counts, tokens) if english else []
    if size is not None:
        tokens = _refit(model, tokens, counts, set(words), size)
    spelling = {
        "lowercase": stock.do_lower_case,
        "words": " ".join(words),
        "lookalikes": _lookalikes() if english else {},
    }
    (folder / SPELLING).write_text(json.dumps(spelling), encoding="utf-8")
    (folder / VOCABULARY).write_text("\n".join(tokens) + "\n", encoding="utf-8", newline="\n")
    return Tokeniser.load(folder)


def _lexicon(counts: Counter[str], tokens: list[str]) -> list[str]:
    """Commonest first. The encoder's own words follow, in its order, which is by frequency too."""
    common = [word for word, count in counts.most_common() if count >= _WORD_COUNT]
    words = [w for w in common + tokens if _WORD.fullmatch(w) and not _STRETCHED.search(w)]
    return list(dict.fromkeys([*words, *string.ascii_lowercase]))


def _lookalikes() -> dict[str, str]:
    """By shape, from Unicode's confusables. A small letter's own shape outranks its capital's."""
    return {
        twin["c"].lower(): letter.lower()
        for letter in string.ascii_uppercase + string.ascii_lowercase
        for twin in sorted(confusables_data[letter], key=lambda twin: twin["c"].islower())
        if len(twin["c"].lower()) == 1 and twin["c"].isalpha() and not twin["c"].isascii()
        if letter.isupper() or not twin["c"].isupper()
    }


def _refit(
    model: Any, tokens: list[str], counts: Counter[str], lexicon: set[str], size: int
) -> list[str]:
    """Keep the tokens that chat uses. A new word starts as the mean of the pieces it had."""
    stock = WordPiece(tokens)
    new = [
        word
        for word, count in counts.most_common()
        if count >= _NEW_TOKEN_COUNT and word in lexicon and word not in stock.ids
    ][: size // 10]
    use: dict[int, float] = defaultdict(float)
    for word in counts.keys() - set(new):
        for token in stock.split(word):
            use[token] += counts[word]

    def rank(index: int) -> tuple[bool, float, bool, int]:
        token, bare = tokens[index], tokens[index].removeprefix("##")
        needed = re.fullmatch(r"\[[A-Z]+\]|[!-~¤]", bare) is not None
        return not needed, -use[index], not (bare.isascii() and bare.isalpha()), len(token) < 3

    kept = sorted(sorted(range(len(tokens)), key=rank)[: size - len(new)])
    table = model.get_input_embeddings().weight.detach()
    rows = torch.cat([table[kept], *(table[stock.split(w)].mean(0, keepdim=True) for w in new)])
    model.set_input_embeddings(torch.nn.Embedding.from_pretrained(rows, freeze=False))
    model.config.vocab_size = len(rows)
    return [tokens[index] for index in kept] + new
