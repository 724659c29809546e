"""A report as tables, as JSON, and as a folder with plots."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from heedful_export.evaluation.measure import Report

FORMAT = 1
ACROSS = 2  # signals side by side that fit 80 columns
TITLES = {
    "auc": "ROC AUC",
    "f1": "F1",
    "f_latency": "F-latency",
    "brier": "Brier score",
    "false_warnings_per_1000": "false warnings per 1,000 messages",
}


def as_dict(report: Report) -> dict[str, Any]:
    """Counts, and each figure's `value`, `low` and `high`. An undefined figure is left out."""
    figures = {
        head: {name: asdict(estimate) for name, estimate in estimates.items()}
        for head, estimates in report.estimates.items()
    }
    messages = {
        name: {"messages": len(r.labels), "positives": int(r.labels.sum()), **figures[name]}
        for name, r in report.rankings.items()
    }
    conversations = {
        kind: {
            "chats": len(d.outcomes),
            "positives": sum(outcome.positive for outcome in d.outcomes),
            "segments": sum(len(outcome.segments) for outcome in d.outcomes),
            "median_length": d.median_length,
            **figures[kind],
        }
        for kind, d in report.detections.items()
    }
    sections = {"messages": messages, "conversations": conversations}
    return {"format": FORMAT, **sections, "unmeasured": report.unmeasured}


def as_json(report: Report) -> str:
    return json.dumps(as_dict(report), indent=1, allow_nan=False)


def show(report: Report) -> None:
    """Print each figure, with its 95% interval."""
    console, sections = Console(highlight=False, markup=False), as_dict(report)
    for section, title in (("messages", "Per message"), ("conversations", "Per conversation")):
        heads = list(sections[section].items())
        for start in range(0, len(heads), ACROSS):
            console.print(_table(title, dict(heads[start : start + ACROSS])))
    console.print("Ranges are 95% bootstrap intervals.")
    if report.unmeasured:
        console.print(f"The bundle has no head for: {', '.join(report.unmeasured)}")


def compare(before: Report, after: Report) -> None:
    """Print what training did to each head's main figures."""
    for head, new in after.estimates.items():
        old = before.estimates.get(head, {})
        changes = [
            f"{_title(name)} {old[name].value:.3f} -> {new[name].value:.3f}"
            for name in ("auc", "f1", "false_alarm_rate")
            if name in old and name in new
        ]
        if changes:
            print(f"From the base bundle, {head}: {', '.join(changes)}")


def save(report: Report, folder: Path) -> None:
    """Write `report.json`, and a plot for each signal and kind of warning."""
    from heedful_export.evaluation.plots import plot_detection, plot_ranking

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "report.json").write_text(as_json(report) + "\n", encoding="utf-8")
    # A bundle names its own heads, so a name is not trusted as a path.
    for name, ranking in report.rankings.items():
        plot_ranking(name, ranking).savefig(folder / Path(f"{name}.png").name)
    for kind, detection in report.detections.items():
        plot_detection(kind, detection).savefig(folder / Path(f"{kind}.png").name)


def _table(title: str, heads: dict[str, dict[str, Any]]) -> Table:
    table = Table(title, *heads, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    fullest_first = sorted(heads.values(), key=len, reverse=True)
    for name in dict.fromkeys(name for figures in fullest_first for name in figures):
        cells = (_cell(figures.get(name)) for figures in heads.values())
        table.add_row(_title(name), *cells)
    return table


def _title(figure: str) -> str:
    return TITLES.get(figure, figure.replace("_", " "))


def _cell(figure: dict[str, float] | float | None) -> str:
    if isinstance(figure, dict):
        return "{value:.3f} ({low:.3f}-{high:.3f})".format(**figure)
    return "" if figure is None else f"{figure:,}"
