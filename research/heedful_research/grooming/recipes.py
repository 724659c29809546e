"""The three ways to a model that the tables compare, each tuned for each training set-up."""

from collections.abc import Callable
from typing import NamedTuple

from heedful_research.grooming import tuning
from heedful_research.grooming.lab import Lab
from heedful_research.grooming.setups import Setup

DEVICES, PRIVATE = "Cross-device", "DP-SGD, ε = 1"
SETUPS = {
    "Warm-up only": Setup("warm-up"),
    "Centralised": Setup("centralised"),
    "Five silos": Setup("silos"),
    DEVICES: Setup("devices"),
    PRIVATE: Setup("devices", epsilon=1.0),
}


class Recipe(NamedTuple):
    name: str
    lab: Lab
    setups: dict[str, Setup]


class Recipes(NamedTuple):
    published: Recipe
    retuned: Recipe  # the paper's features, with all the freedom that ours get
    ours: Recipe


def tune(frozen: Lab, ours: Lab, say: Callable[[str], None]) -> Recipes:
    def recipe(name: str, lab: Lab, search: Callable[[tuning.Score, Setup], Setup]) -> Recipe:
        say(f"Choosing settings: {name}")
        return Recipe(name, lab, {place: search(lab.score, at) for place, at in SETUPS.items()})

    return Recipes(
        recipe("paper's", frozen, tuning.as_published),
        recipe("retuned", frozen, tuning.freely),
        recipe("ours", ours, tuning.freely),
    )
