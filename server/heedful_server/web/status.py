"""The overview, as a page. It runs no script and loads nothing."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from heedful.privacy.plans import plan_to_dict
from heedful_server.web.overview import Overview, Progress

MEASURES = {"auc": "AUC", "recall": "Recall", "false_alarms": "False alarms"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
}

_pages = Environment(
    loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
)
_pages.filters["utc"] = lambda seconds: time.strftime("%Y-%m-%d %H:%M", time.gmtime(seconds))


@dataclass(frozen=True)
class Plot:
    """One measure by round. Positions are in a frame of 100 by 60, from its top left."""

    title: str
    low: float
    high: float
    baseline: float
    points: Sequence[tuple[float, float, object]]  # and the round that each stands for


def plots(progress: Progress) -> list[Plot]:
    return [_plot(progress, measure) for measure in MEASURES]


def response(seen: Overview) -> HTMLResponse:
    page = _pages.get_template("status.html").render(seen=seen, plots=plots, plan=plan_to_dict)
    return HTMLResponse(page, headers=_HEADERS)


def _plot(progress: Progress, measure: str) -> Plot:
    rounds = progress.rounds[::-1]
    values = [getattr(found, measure) for found in (progress.gate.exam.baseline, *rounds)]
    low = max(math.ceil(min(values) * 100) - 1, 0) / 100
    high = min(math.floor(max(values) * 100) + 1, 100) / 100
    baseline, *heights = (round(60 * (high - value) / (high - low), 1) for value in values)
    across = (round(100 * n / len(rounds), 1) for n in range(1, len(values)))
    points = list(zip(across, heights, rounds, strict=True))
    return Plot(MEASURES[measure], low, high, baseline, points)
