"""The paper's Table 2, and BERT. Each gives one logit for each row.

A row is the eight emotion features, then a mean vector or the ids of words. NaN pads the ids.
"""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn

from heedful.signals import EMOTIONS
from heedful_export.encoder import Encoder, load_pretrained
from heedful_research.cyberbullying.settings import Recipe

_KERNEL, _POOL = 3, 4


class Classifier(nn.Module):
    """A reader of text, whose `width` features meet the emotions in dense layers."""

    def __init__(self, reader: nn.Module, width: int, hidden: tuple[int, ...] = ()) -> None:
        super().__init__()
        self.reader, widths = reader, (len(EMOTIONS) + width, *hidden)
        layers = (part for sizes in pairwise(widths) for part in (nn.Linear(*sizes), nn.ReLU()))
        self.dense = nn.Sequential(*layers, nn.Linear(widths[-1], 1))

    def forward(self, rows: Tensor) -> Tensor:
        emotions, text = rows[:, : len(EMOTIONS)], rows[:, len(EMOTIONS) :]
        return self.dense(torch.cat([emotions, self.reader(text)], 1))


class Convolution(nn.Module):
    def __init__(self, vectors: Tensor, filters: int, length: int) -> None:
        super().__init__()
        self.words, self.length = nn.Embedding.from_pretrained(vectors), length
        self.filters = nn.Conv1d(vectors.shape[1], filters, _KERNEL, padding="same")

    def forward(self, ids: Tensor) -> Tensor:
        ids = nn.functional.pad(ids.nan_to_num().long(), (0, self.length - ids.shape[1]))
        found = self.filters(self.words(ids).mT).relu()
        return nn.functional.max_pool1d(found, _POOL).flatten(1)


class Recurrent(nn.Module):
    def __init__(self, vectors: Tensor, first: int, second: int) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(vectors)
        self.first = nn.LSTM(vectors.shape[1], first, batch_first=True)
        self.second = nn.LSTM(first, second, batch_first=True)

    def forward(self, ids: Tensor) -> Tensor:
        states = self.second(self.first(self.words(ids.nan_to_num().long()))[0])[0]
        last = (~ids.isnan()).sum(1) - 1
        return states[torch.arange(len(ids)), last]


class Transformer(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        pretrained = load_pretrained(recipe.encoder, recipe.layers)
        self.width = pretrained.config.hidden_size
        self.encoder = Encoder(pretrained, "mean")

    def forward(self, ids: Tensor) -> Tensor:
        return self.encoder(ids.nan_to_num().long(), ids.isnan())


def build(model: str, recipe: Recipe, rows: Tensor, vectors: Callable[[], Tensor]) -> Classifier:
    """`vectors` are word2vec's, with zeros first for padding. They are not trained."""

    def widths(*full: int) -> tuple[int, ...]:
        return tuple(width // recipe.shrink for width in full)

    if model == "bert":
        reader = Transformer(recipe)
        return Classifier(reader, reader.width)
    if model == "cnn":
        (filters,) = widths(1024)
        features = filters * (recipe.length // _POOL)
        return Classifier(Convolution(vectors(), filters, recipe.length), features)
    if model == "lstm":
        first, second = widths(1024, 512)
        return Classifier(Recurrent(vectors(), first, second), second, widths(1024, 512, 256))
    hidden = widths(1024, 256, 128) if model == "dnn" else ()
    return Classifier(nn.Identity(), rows.shape[1] - len(EMOTIONS), hidden)
