"""Posts as the rows that each model reads. Whatever is slow to work out is cached."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from transformers import AutoTokenizer

from heedful.errors import InputError
from heedful.heads import Floats
from heedful_export.training.hardware import DEVICE
from heedful_research.cyberbullying import emotions, words
from heedful_research.cyberbullying.data import Posts
from heedful_research.cyberbullying.models import Transformer
from heedful_research.cyberbullying.settings import Recipe
from heedful_research.cyberbullying.training import in_order
from heedful_research.experiment.cache import Cache, encoder_source, fingerprint


@dataclass
class Features:
    posts: Posts
    lexicon: emotions.Lexicon
    given_vectors: Path | None
    cache: Cache
    _texts: dict[tuple[str, Recipe], Tensor] = field(default_factory=dict)

    def rows(self, model: str, recipe: Recipe, reading: str) -> Tensor:
        """Equation 4 grows with the square of a post's length, so a model reads its logarithm."""
        if (model, recipe) not in self._texts:
            self._texts[model, recipe] = self._text(model, recipe)
        felt = torch.from_numpy(emotions.scores(self._stems, self.lexicon, reading))
        return torch.cat([felt.log1p(), self._texts[model, recipe]], 1)

    def source(self, recipe: Recipe) -> object:
        """What a model's rows depend on, beside its recipe."""
        reader = encoder_source(recipe.encoder) if recipe.encoder else self._word2vec_source
        return self._posts, reader

    @cached_property
    def vectors(self) -> Tensor:
        table = self._word2vec["vectors"]
        return torch.from_numpy(np.vstack([np.zeros_like(table[0]), table]))

    def _text(self, model: str, recipe: Recipe) -> Tensor:
        if model == "bert":
            return self._tokens(recipe)
        if model == "frozen":
            inputs = self.posts.texts, encoder_source(recipe.encoder), recipe.layers, recipe.length
            stored = self.cache.arrays("frozen", inputs, lambda: {"means": self._encode(recipe)})
            return torch.from_numpy(stored["means"])
        number = {word: n for n, word in enumerate(self._word2vec["stems"].tolist(), 1)}
        ids = [[number[word] for word in post if word in number] or [0] for post in self._stems]
        if model == "dnn":
            return torch.stack([self.vectors[post].mean(0) for post in ids])  # equation 3
        return _padded([post[: recipe.length] for post in ids])

    def _tokens(self, recipe: Recipe) -> Tensor:
        try:
            tokeniser = AutoTokenizer.from_pretrained(recipe.encoder)
        except (OSError, ValueError, TypeError) as error:
            fix = "pass a hub name, or a folder with its tokeniser"
            raise InputError(f"cannot load the encoder {recipe.encoder}: {fix}") from error
        return _padded(
            tokeniser(self.posts.texts, truncation=True, max_length=recipe.length).input_ids
        )

    def _encode(self, recipe: Recipe) -> Floats:
        return in_order(Transformer(recipe).to(DEVICE), self._tokens(recipe))

    @cached_property
    def _stems(self) -> list[list[str]]:
        return list(map(words.stems, self.posts.texts))

    @cached_property
    def _posts(self) -> str:
        posts = self.posts
        return fingerprint(posts.texts, posts.labels, posts.silos, posts.parts, self.lexicon)

    @cached_property
    def _word2vec_source(self) -> str:
        given = self.given_vectors
        return fingerprint((given, self.posts.texts) if given else self.posts.unlabelled)

    @cached_property
    def _word2vec(self) -> dict[str, Floats]:
        def compute() -> dict[str, object]:
            if self.given_vectors:
                found = words.read_vectors(self.given_vectors, self.posts.texts)
            else:
                found = words.train_vectors(self.posts.unlabelled)
            return {"stems": np.array(list(found)), "vectors": np.array(list(found.values()))}

        return self.cache.arrays("word2vec", self._word2vec_source, compute)


def _padded(posts: Sequence[list[int]]) -> Tensor:
    width = max(map(len, posts))
    return torch.tensor([post + [math.nan] * (width - len(post)) for post in posts]).float()
