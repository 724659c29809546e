"""Layers that give the same bits in ExecuTorch on x86 and on ARM64.

A difference in a float's last digit can tip the rounding of an int8 activation. That tips more in
each later layer, until a score has moved by 0.01. XNNPACK's `bmm`, `exp`, `log`, GELU and
arithmetic agree, so whatever does not is spelled out in those.
"""

import copy

import torch
from torch import Tensor, nn

from heedful_export.building.int8 import int8_rows

_FINE = 1024  # smoothed tokens span 1 to 12, so an int8 step is 4 to 48 of these parts


def steadied(module: nn.Module) -> nn.Module:
    """A copy with steady linear layers and norms."""
    twin = copy.deepcopy(module)
    for name, part in module.named_modules():
        if isinstance(part, nn.Linear):
            twin.set_submodule(name, SteadyLinear(part))
        elif isinstance(part, nn.LayerNorm):
            twin.set_submodule(name, SteadyNorm(part))
    return twin


class SteadyLinear(nn.Module):
    """For the int8 kernels, which differ in how they round a half and apply scales."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        steps, scales = int8_rows(linear.weight.detach())
        self.steps = nn.Parameter(steps.float())  # so their scale is 1, exact in any order
        self.scales, self.bias = nn.Buffer(scales[:, 0] / _FINE), linear.bias

    def forward(self, states: Tensor) -> Tensor:
        # The kernel rounds 255 * value / range. With a whole range, 255 * (n + 1/4) gives no half.
        parts = (states * _FINE).floor() + 0.25
        return nn.functional.linear(parts, self.steps) * self.scales + self.bias


class SteadyNorm(nn.Module):
    """For layer norm, which adds up in an order that follows the processor's vector width."""

    def __init__(self, norm: nn.LayerNorm) -> None:
        super().__init__()
        self.weight, self.bias, self.eps = norm.weight, norm.bias, norm.eps
        # Eight equal columns, then the first: for a single one, x86 has a kernel of its own.
        self.shares = nn.Buffer(torch.full((len(norm.weight), 8), 1 / len(norm.weight)))
        self.first = nn.Buffer(torch.eye(8, 1))

    def forward(self, states: Tensor) -> Tensor:
        centred = states - states.mm(self.shares).mm(self.first)
        variance = (centred * centred).mm(self.shares).mm(self.first) + self.eps
        return centred * (variance.log() * -0.5).exp() * self.weight + self.bias  # roots differ too


def attend(scores: Tensor, values: Tensor) -> Tensor:
    """`scores.softmax(-1).bmm(values)`. Softmax's own sum and exponential differ."""
    return _average((scores - scores.amax(-1, keepdim=True)).exp(), values)


def mean_row(states: Tensor) -> Tensor:
    """`states.mean(0, keepdim=True)`, which XNNPACK would leave to a slow loop."""
    width = states.shape[1]
    return _average(torch.ones(1, 1, states.shape[0]), states.view(1, -1, width)).view(1, width)


def _average(weights: Tensor, values: Tensor) -> Tensor:
    ones = values.clamp(1, 1)
    return weights.bmm(values) / weights.bmm(ones)
