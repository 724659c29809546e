"""What a coordinator asks for, and what a silo allows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import typer
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from heedful.privacy.limits import MAX_EPSILON
from heedful_server.settings import invalid
from heedful_server.silo.ledger import Ledger


class _Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        alias_generator=lambda name: name.replace("_", "-"),
    )

    @classmethod
    def read(cls, values: Mapping[str, Any]) -> Self:
        given = {k.lower().replace("_", "-"): v for k, v in values.items() if v is not None}
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise invalid(error, (str(f.alias) for f in cls.model_fields.values())) from None


class Training(_Settings):
    """What each silo is asked to do. All of it is public, and none of it follows a silo's size."""

    heads: str = "abuse"  # with commas between them
    epsilon: float = Field(2.0, ge=0.05, le=MAX_EPSILON)  # for all the rounds together
    rounds: int = Field(5, ge=1, le=1000)
    steps: int = Field(20, ge=1, le=1000)  # in each round
    sampling_rate: float = Field(0.05, ge=1e-3, le=1)
    clip: float = Field(1.0, ge=1e-3, le=1e3)
    learning_rate: float = Field(0.0, ge=0, le=1)  # 0 leaves it to the kind of base
    negative_weight: float = Field(1.0, gt=0, le=1)
    freeze_words: bool = False  # the table of word embeddings is most of an encoder's cost

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.heads.lower().replace(",", " ").split()))


class Run(Training):
    """The Flower app's run config. TOML has no null, so an empty path stands for none."""

    out: str = "result.npz"
    base: str = ""
    resume: str = ""
    silos: int = Field(2, ge=2)  # how many to wait for
    timeout: float = Field(3600, gt=0)  # seconds, for each round
    strategy: str = "fedavg"
    hostile: int = Field(1, ge=0)  # how many silos a robust strategy must withstand
    validation: str = ""
    select_best: bool = False
    deviations: float = Field(1.0, ge=0)

    @field_validator("strategy")
    @classmethod
    def _any_case(cls, name: str) -> str:
        return name.lower()


class Budget(_Settings):
    epsilon: float = Field(4.0, gt=0, le=MAX_EPSILON)  # for all runs together
    delta: float = Field(1e-6, ge=1e-12, le=1e-3)
    # Not named after the data or the working folder, so that moving either refunds nothing.
    ledger: Path = Field(default_factory=lambda: Path(typer.get_app_dir("heedful"), "ledger.json"))

    def open(self) -> Ledger:
        return Ledger(self.ledger.expanduser(), self.epsilon, self.delta)


class Silo(Budget):
    """A SuperNode's node config. It never comes from the coordinator."""

    data: Path
    kind: str | None = None
    predators: Path | None = None
    base: Path | None = None
    pace: float = Field(10.0, gt=0)  # seconds: the earliest that a reply is sent
