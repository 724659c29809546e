"""The layers that ExecuTorch is given. tests/demo/test_android.py runs them on ARM64."""

import torch
from torch import nn

from heedful_export.building.steady import attend, steadied


@torch.no_grad()
def test_no_input_to_an_int8_kernel_is_near_half_a_step(monkeypatch):
    torch.manual_seed(0)
    states, given = torch.randn(4000, 384), []

    def nearest_to_half(rows):
        steps = rows * (255 / (rows.amax(1, keepdim=True) - rows.amin(1, keepdim=True)))
        return (steps - steps.floor() - 0.5).abs().min()

    monkeypatch.setattr(nn.functional, "linear", lambda rows, _: given.append(rows) or rows)
    steadied(nn.Sequential(nn.Linear(384, 384)))(states)
    assert nearest_to_half(states) == 0
    assert nearest_to_half(given[0]) > 1e-5


def test_attention_is_softmax_even_for_scores_whose_exponential_overflows():
    torch.manual_seed(0)
    scores = torch.randn(3, 5, 5) + torch.tensor([-500, 0, 500])[:, None, None]
    values = torch.randn(3, 5, 8)
    torch.testing.assert_close(attend(scores, values), scores.softmax(-1) @ values)
