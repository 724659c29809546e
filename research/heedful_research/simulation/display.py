"""A forecast as a table and a plot."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from rich.console import Console
from rich.table import Table

from heedful_research.simulation.forecast import Forecast


def show(result: Forecast, title: str) -> None:
    table = Table("AUC", f"{result.rows_tested:,} held-out rows", "Their new texts", title=title)
    for name, *figures in (
        ("Before", result.auc_before, result.auc_unseen_before),
        ("After private learning", result.auc_after, result.auc_unseen_after),
        ("Without privacy", result.auc_without_privacy, None),
    ):
        table.add_row(name, *("" if auc is None else f"{auc:.3f}" for auc in figures))
    console = Console(highlight=False)
    console.print(table)
    if result.rows_dealt > result.rows_held:
        console.print(
            f"The devices hold {result.rows_dealt:,} rows, but only {result.rows_held:,} different "
            "ones. A real fleet's would be more varied."
        )


def plot(result: Forecast, title: str, path: Path) -> None:
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot([result.auc_before, *result.auc_by_round], marker=".", label="Private learning")
    axes.axhline(result.auc_before, color="grey", linestyle=":", label="Before")
    if result.auc_without_privacy is not None:
        axes.axhline(result.auc_without_privacy, color="grey", ls="--", label="Without privacy")
    axes.set(title=title, xlabel="Round", ylabel="AUC on rows that no device held")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    figure.savefig(path, dpi=150)
