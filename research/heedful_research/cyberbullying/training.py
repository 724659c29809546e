"""One client's work in one round, and a model's logits."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from heedful.heads import Floats
from heedful.privacy.accountant import epsilon
from heedful.privacy.randomness import Randomness
from heedful_export.training.hardware import DEVICE, fast_arithmetic
from heedful_export.training.message_heads import known_loss
from heedful_research.cyberbullying.settings import Recipe, Trial
from heedful_server.silo.dp_sgd import descend
from heedful_server.silo.settings import Training

DELTA = 1e-4  # the paper's
_SORTED = 8  # batches are cut from this many batches' rows, sorted so that little is padding
_PREDICTED_AT_ONCE = 128


def steps(rows: int, recipe: Recipe) -> int:
    return math.ceil(recipe.epochs * rows / recipe.batch)


def spent(rows: int, recipe: Recipe, rounds: int, noise: float) -> float:
    """The ε of all the rounds of `fit_privately`, for one of a client's rows."""
    return epsilon([(noise, min(1, recipe.batch / rows), rounds * steps(rows, recipe))], DELTA)


def fit(model: nn.Module, rows: Tensor, labels: Tensor, recipe: Recipe, rate: float) -> None:
    weights = [each for each in model.parameters() if each.requires_grad]
    optimiser = torch.optim.Adam(weights, lr=rate, fused=True)
    for batch in _batches(rows, recipe):
        known_loss(_logits(model, rows[batch]), labels[batch].to(DEVICE)).mean().backward()
        optimiser.step()
        optimiser.zero_grad()


def fit_privately(
    model: nn.Module, rows: Tensor, labels: Tensor, recipe: Recipe, rate: float, trial: Trial
) -> None:
    """The silos' own DP-SGD, which runs on the CPU, and past the limits set for a coordinator."""
    training = Training.model_construct(
        steps=steps(len(rows), recipe),
        sampling_rate=min(1, recipe.batch / len(rows)),
        clip=trial.clip,
        learning_rate=rate,
        negative_weight=trial.negative_weight,
    )
    random = Randomness.for_simulation(int(torch.randint(2**62, ())))
    descend(model.cpu(), [(rows[:, None], labels[:, None])], training, trial.noise, random)
    model.to(DEVICE)


@torch.no_grad()
def in_order(model: nn.Module, rows: Tensor) -> Floats:
    """The model's output for each row."""
    order = _lengths(rows).argsort()
    outputs = [_outputs(model, rows[batch]) for batch in order.split(_PREDICTED_AT_ONCE)]
    return torch.cat(outputs).cpu()[order.argsort()].numpy().astype(np.float32)


def _batches(rows: Tensor, recipe: Recipe) -> Iterator[Tensor]:
    left, lengths = steps(len(rows), recipe), _lengths(rows)
    while left:
        pools = torch.randperm(len(rows))[: left * recipe.batch].split(_SORTED * recipe.batch)
        cut = [
            batch for pool in pools for batch in pool[lengths[pool].argsort()].split(recipe.batch)
        ]
        yield from (cut[at] for at in torch.randperm(len(cut)))
        left -= len(cut)


def _lengths(rows: Tensor) -> Tensor:
    return (~rows.isnan()).sum(1)


def _outputs(model: nn.Module, rows: Tensor) -> Tensor:
    with fast_arithmetic():
        return model(rows[:, : int(_lengths(rows).max())].to(DEVICE)).float()


def _logits(model: nn.Module, rows: Tensor) -> Tensor:
    return _outputs(model, rows)[:, 0]
