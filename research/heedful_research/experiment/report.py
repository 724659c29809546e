"""Results as `results.json`, and as `report.md` with its plots."""

import json
import re
import statistics
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from matplotlib.figure import Figure

from heedful.command import printable
from heedful_research.experiment.results import Line, Plot, Results, Table

FORMAT = 1
KEY = (
    "A cell is the mean ± standard deviation over seeds, then the paper's figure in brackets. "
    "A dash is a figure that no run defines."
)
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#@]|:(?=//)|(?<=www)\.")


def save(results: Results, folder: Path) -> Path:
    """Write everything, and return the report's path."""
    folder.mkdir(parents=True, exist_ok=True)
    # JSON has no NaN, so an undefined figure becomes null.
    plain = json.loads(json.dumps(asdict(results), default=str), parse_constant=lambda _: None)
    text = json.dumps({"format": FORMAT, **plain}, indent=1)
    (folder / "results.json").write_text(text + "\n", encoding="utf-8")
    for plot in results.plots:
        draw(plot).savefig(folder / f"{plot.name}.png")
    report = folder / "report.md"
    report.write_text("\n\n".join(_blocks(results)) + "\n", encoding="utf-8")
    return report


def markdown(table: Table) -> str:
    rows = [[table.heading, *table.columns.values()], ["---"] * (1 + len(table.columns))]
    for line in table.lines:
        cells = (_cell(line, name, table.digits.get(name, 3)) for name in table.columns)
        rows.append([line.label, *cells])
    return "\n".join(f"| {' | '.join(map(_text, row))} |" for row in rows)


def draw(plot: Plot) -> Figure:
    figure = Figure((7.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for label, (xs, ys) in plot.curves.items():
        axes.plot(xs, ys, marker="o" if len(xs) <= 12 else "", label=printable(label))
    axes.set(xlabel=plot.x_label, ylabel=plot.y_label, xscale="log" if plot.log_x else "linear")
    axes.set_title(printable(plot.title), parse_math=False)
    if plot.log_x:
        ticks = sorted({x for xs, _ in plot.curves.values() for x in xs})
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.minorticks_off()
    for text in figure.legend(loc="outside right upper", fontsize="small").get_texts():
        text.set_parse_math(False)
    return figure


def _blocks(results: Results) -> Iterator[str]:
    yield f"# {_text(results.title)}"
    yield from map(_text, [*results.about, KEY])
    for table in results.tables:
        yield from (f"## {_text(table.title)}", markdown(table), _text(table.departs))
    if results.plots:
        yield "## Plots"
        yield from (f"![{_text(plot.title)}]({plot.name}.png)" for plot in results.plots)


def _cell(line: Line, figure: str, digits: int) -> str:
    values = line.values(figure)
    cell = f"{line.mean(figure):,.{digits}f}" if values else "–"
    if len(values) > 1 and (spread := round(statistics.stdev(values), digits)):
        cell += f" ± {spread:,.{digits}f}"
    if 0 < len(values) < len(line.runs):
        cell += f", {len(values)} of {len(line.runs)} runs"
    return f"{cell} ({line.paper[figure]:g})" if figure in line.paper else cell


def _text(text: str) -> str:
    """A file's name or a label must not become a link, a tag or another cell."""
    return _MARKUP.sub(r"\\\g<0>", printable(text))
