"""Logistic-regression heads on an encoder's features, and their calibration."""

import math
from collections.abc import Callable, Sequence

import torch
from rich.progress import track
from torch import Tensor, nn

from heedful.heads import Floats
from heedful.text.tokeniser import Tokeniser
from heedful_export.encoder import Encoder
from heedful_export.training.batches import Batch, by_length, highest
from heedful_export.training.corpus import Example
from heedful_export.training.hardware import DEVICE, fast_arithmetic

# On the squared weights of standardised features. It is high, as steep heads magnify int8 noise.
_PENALTY = 20.0


def targets(examples: Sequence[Example], signals: Sequence[str]) -> Tensor:
    """A row of labels for each example, NaN where unknown."""
    return torch.tensor([[e.labels.get(s, math.nan) for s in signals] for e in examples]).to(DEVICE)


def known_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy for each label, and zero where it is unknown."""
    loss = nn.functional.binary_cross_entropy_with_logits
    return loss(logits, labels.nan_to_num(), reduction="none") * ~labels.isnan()


@torch.no_grad()
def encode(
    encoder: Encoder, tokeniser: Tokeniser, examples: Sequence[Example]
) -> tuple[Tensor, Tensor]:
    """The features of every piece, and the index of the example that each is from."""
    messages = [tokeniser.read(example.text).pieces for example in examples]
    features, owners = [], []
    for group in track(list(by_length(messages)), "Encoding"):
        batch = Batch.of([messages[index] for index in group])
        with fast_arithmetic():
            features.append(encoder(batch.tokens, batch.padding).float())
        owners.append(torch.tensor(group, device=DEVICE)[batch.owners])
    return torch.cat(features), torch.cat(owners)


def fit(
    features: Tensor, owners: Tensor, examples: Sequence[Example], signals: Sequence[str]
) -> Tensor:
    """Heads for a frozen encoder: a row for each signal, with the bias last."""
    labels, draws = targets(examples, signals), _draws(examples)
    mean, scale = features.mean(0), features.std(0).mean() * features.shape[1] ** 0.25
    standard = (features - mean) / scale
    heads = torch.zeros(len(signals), features.shape[1] + 1, device=DEVICE, requires_grad=True)

    def loss() -> Tensor:
        logits = highest(apply(heads, standard), owners, len(examples))
        return (known_loss(logits, labels) * draws).sum() + _PENALTY * heads[:, :-1].square().sum()

    _minimise(loss, heads)
    return on_raw_features(heads, mean, scale)


def on_raw_features(heads: Tensor, mean: Tensor, scale: Tensor) -> Tensor:
    """Heads that were fitted on standardised features, with the standardising folded in."""
    weights = heads.detach()[:, :-1] / scale
    return torch.column_stack([weights, heads.detach()[:, -1] - weights @ mean])


def calibrate(
    heads: Tensor,
    features: Tensor,
    owners: Tensor,
    examples: Sequence[Example],
    signals: Sequence[str],
) -> dict[str, Floats]:
    """Platt scaling on held-out rows, folded into the weights."""
    labels, draws = targets(examples, signals), _draws(examples)
    logits = highest(apply(heads, features), owners, len(examples))
    platt = torch.zeros(2, len(signals), device=DEVICE, requires_grad=True)

    def loss() -> Tensor:
        # The penalty keeps the slope finite where a few rows happen to separate perfectly.
        scaled = logits * platt[0].exp() + platt[1]
        return (known_loss(scaled, labels) * draws).sum() + platt.square().sum()

    _minimise(loss, platt)
    calibrated = heads * platt.detach()[0].exp()[:, None]
    calibrated[:, -1] += platt.detach()[1]
    return dict(zip(signals, calibrated.cpu().numpy(), strict=True))


def apply(heads: Tensor, features: Tensor) -> Tensor:
    return features @ heads[:, :-1].T + heads[:, -1]


def _draws(examples: Sequence[Example]) -> Tensor:
    return torch.tensor([[example.draws] for example in examples], device=DEVICE)


def _minimise(loss: Callable[[], Tensor], parameters: Tensor) -> None:
    optimiser = torch.optim.LBFGS([parameters], max_iter=200, line_search_fn="strong_wolfe")

    def step() -> Tensor:
        optimiser.zero_grad()
        (value := loss()).backward()
        return value

    optimiser.step(step)
