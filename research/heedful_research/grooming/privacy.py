"""Figures 1.5 and 1.6: what privacy costs, and what ε is really spent."""

from dataclasses import replace

from heedful.privacy.dp_sgd import DpSgd
from heedful_research.experiment.results import Line, Plot, Table
from heedful_research.grooming.recipes import PRIVATE, Recipes

EPSILONS = (0.5, 1, 2, 5, 10, 20)
_COUNTED = {"a fit": None, "in all": DpSgd.fits}


def sweep(recipes: Recipes) -> tuple[Table, Plot]:
    lines, curves = [], {}
    for name, lab, setups in (recipes.retuned, recipes.ours):
        for counted, fits in _COUNTED.items():
            budgets = [replace(setups[PRIVATE], epsilon=float(e), fits=fits) for e in EPSILONS]
            swept = [Line(f"{name}: {s.epsilon:g} {counted}", lab.runs(s)) for s in budgets]
            curves[f"{name}, ε {counted}"] = (
                EPSILONS,
                [line.mean("early_f_latency") for line in swept],
            )
            lines += swept
    columns = {"typical": "True ε, median device", "busiest": "True ε, busiest device"}
    columns |= {"f1": "F1", "auc": "AUC", "early_f_latency": "F-latency"}
    title = "The privacy budget (Figures 1.5 and 1.6)"
    departs = (
        "The paper counts ε for a fit, and starts again at the next. The true ε adds up all of a "
        f"device's fits. In the lines marked in all, ε covers {DpSgd.fits} fits, and then the "
        "device stops, as a phone does. Either way it protects one row on one device, at "
        "δ = 0.00001: a chat with prefixes, or one merged into other devices, is protected less. "
        "The other settings are those chosen for ε = 1. F1 and AUC are of whole segments."
    )
    table = Table(title, "Recipe: ε", columns, lines, departs, {"typical": 2, "busiest": 2})
    return table, Plot("privacy", title, "ε", "F-latency", curves, log_x=True)
