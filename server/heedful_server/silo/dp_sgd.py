"""One round of DP-SGD with Opacus, such that nothing but the noisy weights depends on the rows.

Opacus's `PrivacyEngine` is not used: it sets the sampling rate, the number of steps and the
divisor from the number of rows, and so gives that number away.
"""

from collections.abc import Callable, Iterator, Sequence

import torch
from opacus.optimizers import DPOptimizer
from torch import Tensor, nn
from torch.func import functional_call, grad, vmap

from heedful.privacy.randomness import SYSTEM, Randomness
from heedful_export.training.message_heads import known_loss
from heedful_server.silo.learner import Learner
from heedful_server.silo.rows import Group
from heedful_server.silo.settings import Training

_GRADIENTS_AT_ONCE = 1 << 24  # floats, since each row has a gradient of its own
_ROWS_AT_ONCE = 1024


class _Optimiser(DPOptimizer):
    random: Randomness

    def add_noise(self) -> None:
        """Opacus's own noise comes from a Mersenne Twister, whose 32-bit seed can be searched."""
        for weights in self.params:
            noise = torch.from_numpy(self.random.normal(weights.numel())).view_as(weights)
            scaled = noise * (self.noise_multiplier * self.max_grad_norm)
            weights.grad = (weights.summed_grad + scaled).float()


def fit(
    learner: Learner,
    groups: Sequence[Group],
    training: Training,
    noise: float,
    random: Randomness = SYSTEM,
) -> None:
    if learner.encoder:
        learner.encoder.words.requires_grad_(not training.freeze_words)
    rows = [(group.inputs, group.targets(learner.names)) for group in groups]
    descend(learner, rows, training, noise, random)


def descend(
    model: nn.Module,
    rows: Sequence[tuple[Tensor, Tensor]],
    training: Training,
    noise: float,
    random: Randomness,
) -> None:
    """Take `training.steps` steps of Adam on noisy sums, even with no rows at all."""
    weights = {name: each for name, each in model.named_parameters() if each.requires_grad}
    optimiser = _Optimiser(
        torch.optim.Adam(weights.values(), lr=training.learning_rate, fused=True),
        noise_multiplier=noise,
        max_grad_norm=training.clip,
        expected_batch_size=None,
        loss_reduction="sum",
    )
    optimiser.random = random
    gradients = _row_gradients(model, training.negative_weight)
    size = sum(each.numel() for each in model.parameters())
    at_once = max(1, min(_ROWS_AT_ONCE, _GRADIENTS_AT_ONCE // size))
    for _ in range(training.steps):
        for inputs, labels in _sample(rows, training.sampling_rate, at_once, random):
            detached = {name: tensor.detach() for name, tensor in weights.items()}
            for name, each in gradients(detached, inputs, labels).items():
                # Weights can be made to overflow on one chosen row. A NaN would give it away.
                weights[name].grad_sample = each.contiguous().nan_to_num_(0, 0, 0)  # type: ignore[attr-defined]
            optimiser.clip_and_accumulate()
        for tensor in weights.values():
            tensor.grad_sample = tensor.new_zeros(0, *tensor.shape)  # type: ignore[attr-defined]
        optimiser.step()
        optimiser.zero_grad()


def _row_gradients(model: nn.Module, negative_weight: float) -> Callable[..., dict[str, Tensor]]:
    """Opacus's hooks would clip each piece or window by itself, and a row has several."""

    def loss(weights: dict[str, Tensor], row: Tensor, labels: Tensor) -> Tensor:
        logits = functional_call(model, weights, row)
        losses = known_loss(logits, labels.expand_as(logits)).mean(0)
        return (losses * torch.where(labels < 0.5, negative_weight, 1.0)).sum()

    return vmap(grad(loss), in_dims=(None, 0, 0))


def _sample(
    rows: Sequence[tuple[Tensor, Tensor]], rate: float, at_once: int, random: Randomness
) -> Iterator[tuple[Tensor, Tensor]]:
    """A Poisson sample, which is what the accountant assumes, in batches that fit in memory."""
    for inputs, labels in rows:
        drawn = torch.from_numpy(random.uniform(len(inputs)) < rate) & ~labels.isnan().all(1)
        if drawn.any():
            yield from zip(inputs[drawn].split(at_once), labels[drawn].split(at_once), strict=True)
