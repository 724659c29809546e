"""How much of the paper's work a run does."""

from dataclasses import dataclass

from heedful_research.experiment import BERT, MINILM


@dataclass(frozen=True)
class Scale:
    seeds: int = 3
    folds: int = 10
    rounds: float = 1.0  # the share of the paper's rounds
    chats: int | None = None  # of each label
    encoder: str = BERT
    int8: bool = True
    tuned_encoder: str = MINILM
    tuned_layers: int | None = 3
    tuned_seeds: int = 1
    tuned_epochs: int = 3
    tuned_rate: float = 1e-4


QUICK = Scale(seeds=2, folds=2, rounds=0.02, chats=20, encoder=MINILM, tuned_epochs=1)
FULL = Scale(int8=False, tuned_encoder=BERT, tuned_layers=None, tuned_seeds=3, tuned_rate=2e-5)
