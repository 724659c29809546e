"""What an experiment found: every seed's figures, beside the paper's."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

Figures = Mapping[str, float]  # NaN, or left out, where a run leaves a figure undefined


@dataclass(frozen=True)
class Line:
    label: str
    runs: Sequence[Figures]  # one for each seed
    paper: Figures = field(default_factory=dict)

    def values(self, figure: str) -> list[float]:
        return [run[figure] for run in self.runs if math.isfinite(run.get(figure, math.nan))]

    def mean(self, figure: str) -> float:
        return statistics.fmean(self.values(figure) or [math.nan])


@dataclass(frozen=True)
class Table:
    title: str
    heading: str  # over the lines' labels
    columns: Mapping[str, str]  # each figure's name, and its heading
    lines: Sequence[Line]
    departs: str  # how it departs from the paper
    digits: Mapping[str, int] = field(default_factory=dict)  # after the point, where not 3


@dataclass(frozen=True)
class Plot:
    name: str  # of its file
    title: str
    x_label: str
    y_label: str
    curves: Mapping[str, tuple[Sequence[float], Sequence[float]]]  # by label: the xs and the ys
    log_x: bool = False


@dataclass(frozen=True)
class Results:
    title: str
    about: Sequence[str]  # paragraphs of plain text: the data, and whether it is a stand-in
    settings: Mapping[str, object]
    tables: Sequence[Table]
    plots: Sequence[Plot] = ()
