"""How large the experiments are, and what one run of them is."""

from dataclasses import dataclass, replace

from heedful_research.experiment import BERT, MINILM

SILOS = 4


@dataclass(frozen=True)
class Recipe:
    """How one model is built and trained. The paper gives no learning rate."""

    learning_rate: float  # Adam's in the first round; it falls in a line to zero
    epochs: float = 1  # on each client, in each round
    batch: int = 128
    length: int = 0  # the words or tokens that it reads; 0 for a model that reads a mean
    shrink: int = 1  # divides the widths of the paper's layers
    encoder: str = ""
    layers: int | None = None
    seeds: int = 3


@dataclass(frozen=True)
class Settings:
    rows: int | None = 4000  # of a silo, before the split
    rounds: int = 20
    dnn: Recipe = Recipe(1e-3)
    cnn: Recipe = Recipe(2e-3, length=32, shrink=16)
    lstm: Recipe = Recipe(3e-3, length=32, shrink=16)
    frozen: Recipe = Recipe(2e-2, length=64, encoder=BERT)
    bert: Recipe = Recipe(2e-4, epochs=0.15, batch=32, length=64, encoder=MINILM, layers=3, seeds=1)
    studied: str = "frozen"  # the model in the tables of clients, selection and privacy
    clients: tuple[int, ...] = (4, 10, 20, 30)

    def recipe(self, model: str) -> Recipe:
        return getattr(self, model)

    def each(self, *models: str, **changes: object) -> "Settings":
        """With the same changes to each of these models' recipes."""
        recipes = {name: replace(self.recipe(name), **changes) for name in models}  # type: ignore[arg-type]
        return replace(self, **recipes)  # type: ignore[arg-type]


MODELS = ("dnn", "cnn", "lstm", "frozen", "bert")

FULL = (
    Settings(rows=None, studied="bert")
    .each(*MODELS, epochs=200, shrink=1, seeds=3)
    .each("cnn", "lstm", "frozen", "bert", length=512)
    .each("bert", encoder=BERT, layers=None, learning_rate=2e-5)
)
QUICK = (
    Settings(rows=150, rounds=2, clients=(4, 10))
    .each(*MODELS, epochs=1, batch=32, shrink=32, seeds=1)
    .each("cnn", "lstm", "frozen", "bert", length=16)
    .each("frozen", "bert", encoder=MINILM, layers=1)
)


@dataclass(frozen=True)
class Trial:
    """One federation. The defaults are the paper's main set-up."""

    model: str
    emotions: str = "product"  # one of `emotions.READINGS`
    alone: int | None = None  # the one client that trains, for a local model
    dealt: int | None = None  # clients who share all rows evenly, in place of the silos
    selection: str | None = None  # one of `selection.RULES`
    flipped: int | None = None  # a silo whose labels are backwards
    clip: float | None = None  # with `noise`, for DP-SGD
    noise: float = 0
    negative_weight: float = 1
