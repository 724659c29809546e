"""The weights that a run trains. What travels is one vector: their change from the base."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from heedful.heads import Floats
from heedful.learning.space import Space
from heedful_export.encoder import Encoder, load_pretrained
from heedful_export.training.message_heads import apply
from heedful_server.silo.public_model import PublicModel
from heedful_server.silo.rows import Group

_SCORED_AT_ONCE = 64


class Learner(nn.Module):
    def __init__(self, base: PublicModel, names: tuple[str, ...]) -> None:
        super().__init__()
        self.names, self.reads_windows = names, base.reads_windows(names)
        self.start = torch.from_numpy(np.array([base.heads[name] for name in names]))
        self.change = nn.Parameter(torch.zeros_like(self.start))
        self.encoder = None
        if base.is_draft:
            pretrained = load_pretrained(base.folder)
            self.save_encoder = pretrained.save_pretrained
            self.encoder = Encoder(pretrained, base.manifest.pooling)
            self.basis = torch.eye(self.start.shape[1]).expand(len(names), -1, -1)
        else:
            # As on a phone: whitened by public rows, with the user's own messages left alone.
            bases = [Space.of(base.bundle, name).basis for name in names]
            self.basis = torch.from_numpy(np.array(bases))
        self._origin = parameters_to_vector(self.parameters()).detach()
        self.size = len(self._origin)

    def load(self, change: Floats) -> None:
        vector_to_parameters(self._origin + torch.tensor(change), self.parameters())

    def changed(self) -> Floats:
        return (parameters_to_vector(self.parameters()).detach() - self._origin).numpy()

    def heads(self) -> Tensor:
        return self.start + (self.basis @ self.change[..., None])[..., 0]

    def forward(self, row: Tensor) -> Tensor:
        """A conversation's logits for each window, or a message's highest over its pieces."""
        features = self.encoder(row.clamp(min=0), row < 0) if self.encoder else row
        # The same as applying `heads()`, whose gradient would copy the basis for every row.
        inputs = torch.einsum("pf,hfw->phw", features, self.basis[:, :-1]) + self.basis[:, -1]
        logits = apply(self.start, features) + (inputs * self.change).sum(-1)
        return logits if self.reads_windows else logits.amax(0, keepdim=True)

    @torch.no_grad()
    def score(self, groups: Sequence[Group]) -> dict[str, tuple[Floats, Floats]]:
        """For each head, the logits and labels of the rows that label it."""
        each_row = torch.vmap(self, chunk_size=_SCORED_AT_ONCE)
        none = torch.zeros(0, len(self.names))
        logits = torch.cat([none, *(each_row(group.inputs).amax(1) for group in groups)])
        labels = torch.cat([none, *(group.targets(self.names) for group in groups)])
        known = ~labels.isnan()
        return {
            name: (logits[known[:, at], at].numpy(), labels[known[:, at], at].numpy())
            for at, name in enumerate(self.names)
        }
