"""A Hugging Face BERT, DistilBERT or MiniLM as the lean graph that is trained and exported."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel

from heedful.errors import InputError
from heedful.manifest import Pooling

# Where each family keeps its layers, and a layer's parts in the order that `Layer` takes them.
_BERT = (
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "output.dense", "output.LayerNorm"),
)
_DISTILBERT = (
    *("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    *("attention.out_lin", "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
)
_FAMILIES = {"bert": ("encoder.layer", _BERT), "distilbert": ("transformer.layer", _DISTILBERT)}


def load_pretrained(name: str | Path, layers: int | None = None) -> Any:
    """A float32 model from the hub or a folder, cut to its first `layers`."""
    try:
        model = AutoModel.from_pretrained(name, dtype=torch.float32)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot load the encoder {name}: check the name, and that huggingface.co can be "
            "reached, or pass a folder that holds the model"
        ) from error
    if model.config.model_type not in _FAMILIES:
        raise InputError(
            f"{name} is a {model.config.model_type} model: pass a BERT, DistilBERT or MiniLM"
        )
    config = model.config.to_dict()
    activation = config.get("hidden_act") or config["activation"]
    if activation != "gelu" or config.get("position_embedding_type", "absolute") != "absolute":
        raise InputError(f"{name} is an unusual BERT: pass one with GELU and absolute positions")
    if layers is not None:
        stack = model.get_submodule(_FAMILIES[model.config.model_type][0])
        del stack[layers:]
        model.config.num_hidden_layers = len(stack)
    return model


class Layer(nn.Module):
    def __init__(self, parts: list[nn.Module], heads: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.mix, self.mix_norm = parts[:5]
        self.widen, self.narrow, self.norm = parts[5:]
        self.heads = heads

    def forward(self, asking: Tensor, hidden: Tensor, padding: Tensor | None) -> Tensor:
        """New states for the tokens `asking`, which attend to all of `hidden`."""
        query = self._by_head(self.query(asking))
        key, value = self._by_head(self.key(hidden)), self._by_head(self.value(hidden))
        scores = query @ key.transpose(-1, -2) * query.shape[-1] ** -0.5
        if padding is not None:
            scores = scores.masked_fill(padding[:, None, None], -1e4)
        attended = (scores.softmax(-1) @ value).transpose(-2, -3).flatten(-2)
        mixed = self.mix_norm(asking + self.mix(attended))
        return self.norm(mixed + self.narrow(nn.functional.gelu(self.widen(mixed))))

    def _by_head(self, states: Tensor) -> Tensor:
        return states.unflatten(-1, (self.heads, -1)).transpose(-2, -3)


class Encoder(nn.Module):
    """Tokens to pooled features. It shares the parameters of the model that it wraps."""

    def __init__(self, model: Any, pooling: Pooling) -> None:
        super().__init__()
        stack, parts = _FAMILIES[model.config.model_type]
        self.pooling = pooling
        self.words = model.embeddings.word_embeddings
        self.positions = model.embeddings.position_embeddings
        self.segments = getattr(model.embeddings, "token_type_embeddings", None)
        self.norm = model.embeddings.LayerNorm
        self.layers = nn.ModuleList(
            Layer([layer.get_submodule(part) for part in parts], model.config.num_attention_heads)
            for layer in model.get_submodule(stack)
        )

    def forward(self, tokens: Tensor, padding: Tensor | None = None, dropout: float = 0) -> Tensor:
        """One sequence, or a batch with `padding` true where there is no token."""
        hidden = self.words(tokens) + self.positions.weight[: tokens.shape[-1]]
        if self.segments is not None:
            hidden = hidden + self.segments.weight[0]
        hidden = self.norm(hidden)
        if dropout:
            hidden = nn.functional.dropout(hidden, dropout)
        *early, last = self.layers
        for layer in early:
            hidden = layer(hidden, hidden, padding)
        if self.pooling == "mean":
            return _mean(last(hidden, hidden, padding), padding)[..., 0, :]
        # One row is read, so the last layer need not work out the others. In the early layers of
        # a model [CLS] is nearly constant, so there the row that asks is the mean of the tokens.
        asking = hidden[..., :1, :] if self.pooling == "cls" else _mean(hidden, padding)
        return last(asking, hidden, padding)[..., 0, :]


def _mean(hidden: Tensor, padding: Tensor | None) -> Tensor:
    if padding is None:
        return hidden.mean(-2, keepdim=True)
    present = ~padding[..., None]
    return (hidden * present).sum(-2, keepdim=True) / present.sum(-2, keepdim=True)
