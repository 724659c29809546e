"""Making linear layers lose little when their weights and inputs become int8."""

import math

import torch
from torch import Tensor, nn

_BLOCK = 32  # channels that are mixed together: more cost time, and gain little
_STRIDE = 128  # columns that take the earlier columns' errors in one product, for speed
_DAMPING = 0.1  # keeps rounding from relying on directions that the samples happen to lack


def int8_rows(weights: Tensor) -> tuple[Tensor, Tensor]:
    """Each row as int8, and a column of the rows' scales."""
    scales = weights.abs().amax(1, keepdim=True).clamp_min(1e-12) / 127
    return (weights / scales).round().to(torch.int8), scales


class Smoother(nn.Module):
    """Evens out the input of `readers`, and changes their weights to give the same output.

    A few channels are so large that the rest would round to almost nothing. So each channel is
    scaled, as in SmoothQuant, then mixed with its neighbours by a Hadamard matrix, as in QuaRot.
    """

    def __init__(
        self, inputs: Tensor, *readers: nn.Linear, scaled: bool = True, within: int = _BLOCK
    ) -> None:
        super().__init__()
        self.width, hadamard = inputs.shape[1], torch.ones(1, 1)
        while len(hadamard) < math.gcd(_BLOCK, self.width, within):
            hadamard = torch.kron(torch.tensor([[1, 1], [1, -1]]) / math.sqrt(2), hadamard)
        reach = torch.cat([reader.weight for reader in readers]).norm(dim=0).clamp_min(1e-3)
        size = inputs.square().mean(0).sqrt().clamp_min(1e-2)
        self.hadamard = nn.Buffer(hadamard)
        self.factors = nn.Buffer((reach / size).sqrt()) if scaled else None
        for reader in readers:
            weights = reader.weight if self.factors is None else reader.weight / self.factors
            reader.weight.copy_(self._mix(weights))
        round_weights(self(inputs), *readers)

    def forward(self, states: Tensor) -> Tensor:
        return self._mix(states if self.factors is None else states * self.factors)

    def _mix(self, rows: Tensor) -> Tensor:
        return rows.view(-1, len(self.hadamard)).mm(self.hadamard).view(-1, self.width)


def round_weights(inputs: Tensor, *readers: nn.Linear) -> None:
    """Put weights on their int8 grid, each making up for the errors before it, as in GPTQ.

    They stay floats. Each runtime's own quantiser then finds the same grid, and loses nothing.
    """
    gram = (inputs.T @ inputs).double()
    gram += (_DAMPING * gram.diag().median() + 1e-6) * torch.eye(len(gram))
    upper = torch.linalg.cholesky(gram.flip(0, 1)).flip(0, 1)
    feedback = (upper / upper.diag()).T.float().contiguous()
    for reader in readers:
        nearest, scales = int8_rows(reader.weight)
        steps = (reader.weight / scales).T.contiguous()
        movable = nearest.T.abs() < 127  # a row's largest weight sets its grid
        errors = torch.zeros_like(steps)
        for start in range(0, len(steps), _STRIDE):
            earlier = feedback[start : start + _STRIDE, :start] @ errors[:start]
            for at, owed in enumerate(earlier, start):
                owed += feedback[at, start:at] @ errors[start:at]
                errors[at] = steps[at] - (steps[at] + movable[at] * owed).round().clamp(-127, 127)
        reader.weight.copy_((steps - errors).T * scales)
