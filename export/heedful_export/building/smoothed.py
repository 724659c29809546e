"""The graph that both runtimes get: the encoder's function, rearranged to lose less to int8."""

import copy
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from heedful.manifest import Pooling
from heedful_export.building.drift import FloatRuntime
from heedful_export.building.int8 import Smoother, int8_rows
from heedful_export.building.steady import attend, mean_row
from heedful_export.encoder import Encoder

Inputs = dict[nn.Module, list[Tensor]]  # what each linear part was given


class SmoothedEncoder(nn.Module):
    """An `Encoder` for one sequence, with an int8 table of words, smoothed on `samples`."""

    @torch.no_grad()
    def __init__(self, encoder: Encoder, max_tokens: int, samples: Iterable[list[int]]) -> None:
        super().__init__()
        # Spelled out, because neither exporter can keep an embedding with a scale for each row.
        self.words, self.scales = map(nn.Buffer, int8_rows(encoder.words.weight))
        segment = 0 if encoder.segments is None else encoder.segments.weight[0]
        self.positions = nn.Buffer(encoder.positions.weight[:max_tokens] + segment)
        self.norm, inputs = encoder.norm, _inputs(encoder, samples)
        *early, last = encoder.layers
        self.layers = nn.ModuleList(SmoothedLayer(layer, inputs) for layer in early)
        self.layers.append(SmoothedLayer(last, inputs, encoder.pooling))

    def forward(self, tokens: Tensor) -> Tensor:
        words = self.words.index_select(0, tokens).float() * self.scales.index_select(0, tokens)
        hidden = self.norm(words + self.positions[: tokens.shape[0]])
        for layer in self.layers:
            hidden = layer(hidden)
        return mean_row(hidden).view(-1)


class SmoothedLayer(nn.Module):
    """With "cls" or "query" pooling it works out only the one row that is read."""

    def __init__(self, layer: Any, inputs: Inputs, pooling: Pooling = "mean") -> None:
        super().__init__()
        own = copy.deepcopy(layer)
        self.query, self.key, self.value = own.query, own.key, own.value
        self.mix, self.mix_norm = own.mix, own.mix_norm
        self.widen, self.narrow, self.norm = own.widen, own.narrow, own.norm
        self.heads, self.pooling = layer.heads, pooling
        # Attention only averages the values within a head, so they can be smoothed in advance.
        head = own.value.out_features // self.heads
        for_mix = Smoother(torch.cat(inputs[layer.mix]), own.mix, within=head)
        own.value.weight.copy_(for_mix(own.value.weight.T.contiguous()).T)
        own.value.bias.copy_(for_mix(own.value.bias[None])[0])
        self.for_attention = Smoother(torch.cat(inputs[layer.key]), own.query, own.key, own.value)
        self.for_widen = Smoother(torch.cat(inputs[layer.widen]), own.widen)
        # A GELU's large values belong to a few tokens, not channels, so scaling would do harm.
        self.for_narrow = Smoother(torch.cat(inputs[layer.narrow]), own.narrow, scaled=False)

    def forward(self, hidden: Tensor) -> Tensor:
        """In plain `bmm`, which XNNPACK takes whole, where `@` would be cut up by copies."""
        asking = smooth = self.for_attention(hidden)
        if self.pooling != "mean":
            hidden = hidden[:1] if self.pooling == "cls" else mean_row(hidden)
            asking = self.for_attention(hidden)
        shape = (-1, self.heads, hidden.shape[1] // self.heads)
        query = (self.query(asking) * shape[2] ** -0.5).view(shape).permute(1, 0, 2)
        key = self.key(smooth).view(shape).permute(1, 2, 0)
        value = self.value(smooth).view(shape).permute(1, 0, 2)
        attended = attend(query.bmm(key), value).permute(1, 0, 2).reshape(-1, hidden.shape[1])
        mixed = self.mix_norm(hidden + self.mix(attended))
        wide = nn.functional.gelu(self.widen(self.for_widen(mixed)))
        return self.norm(mixed + self.narrow(self.for_narrow(wide)))


def _inputs(encoder: Encoder, samples: Iterable[list[int]]) -> Inputs:
    inputs: Inputs = defaultdict(list)

    def note(part: nn.Module, given: tuple[Tensor]) -> None:
        inputs[part].append(given[0].flatten(0, -2))

    parts = [part for part in encoder.modules() if isinstance(part, nn.Linear)]
    hooks = [part.register_forward_pre_hook(note) for part in parts]
    FloatRuntime(encoder, ahead=samples)
    for hook in hooks:
        hook.remove()
    return inputs
