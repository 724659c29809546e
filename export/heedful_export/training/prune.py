"""Narrowing the feed-forward parts of an encoder, which hold most of what a message costs."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from heedful_export.encoder import Encoder

_RIDGE = 1e-3  # so that a few samples cannot move the weights far


@torch.no_grad()
def narrow(model: Any, width: int, samples: Sequence[list[int]]) -> None:
    """Keep each layer's `width` most telling neurons. Fine-tuning should follow."""
    encoder = Encoder(model, "mean")
    layers: Any = encoder.layers
    if width >= layers[0].widen.out_features:
        return
    seen: dict[nn.Module, list[Tensor]] = {layer.narrow: [] for layer in layers}
    hooks = [part.register_forward_pre_hook(lambda p, x: seen[p].extend(x)) for part in seen]
    for tokens in samples:
        encoder(torch.tensor(tokens))
    for layer, hook in zip(layers, hooks, strict=True):
        hook.remove()
        _keep(layer.widen, layer.narrow, torch.cat(seen[layer.narrow]), width)
    distilled = model.config.model_type == "distilbert"
    setattr(model.config, "hidden_dim" if distilled else "intermediate_size", width)


def _keep(widen: Any, narrow: Any, activations: Tensor, width: int) -> None:
    """The kept neurons take over what they can of the others' output, by least squares."""
    order = (activations.std(0) * narrow.weight.norm(dim=0)).argsort(descending=True)
    kept, dropped = order[:width], order[width:]
    mean = activations.mean(0)
    left, lost = (activations - mean)[:, kept], (activations - mean)[:, dropped]
    gram = left.T @ left + _RIDGE * len(left) * torch.eye(width)
    stand_ins = narrow.weight[:, dropped] @ torch.linalg.solve(gram, left.T @ lost).T
    weights = narrow.weight[:, kept] + stand_ins
    narrow.bias += narrow.weight @ mean - weights @ mean[kept]
    narrow.weight = nn.Parameter(weights)
    widen.weight, widen.bias = nn.Parameter(widen.weight[kept]), nn.Parameter(widen.bias[kept])
    widen.out_features = narrow.in_features = width
