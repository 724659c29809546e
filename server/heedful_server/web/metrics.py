"""The overview, for Prometheus."""

from collections.abc import Iterator

from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, PROCESS_COLLECTOR, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.registry import Collector

from heedful_server.refusals import STATUS
from heedful_server.web.overview import Overview

_BY_TRACK = (
    (Gauge, "waiting_updates", "Updates in the open round", "waiting"),
    (Gauge, "head_version", "The version that phones get", "version"),
    (Counter, "rounds_closed", "Rounds closed", "closed"),
    (Counter, "rounds_released", "Rounds whose head passed the gate", "released"),
    (Counter, "updates_aggregated", "Updates in closed rounds", "aggregated"),
)


class _Metrics(Collector):
    def __init__(self, seen: Overview) -> None:
        self._seen = seen

    def collect(self) -> Iterator[Metric]:
        seen = self._seen
        yield from PROCESS_COLLECTOR.collect()
        yield Gauge("heedful_paused", "1 while training is paused", int(seen.paused))
        yield Gauge("heedful_needs_validation", "1 while it may not train", int(bool(seen.hold)))
        yield Gauge("heedful_cohort", "Updates that close a round", seen.settings.cohort)
        refusals = Counter("heedful_refusals", "Refused requests", labels=["reason"])
        for reason in STATUS:
            refusals.add_metric([reason], seen.refusals.get(reason, 0))
        yield refusals
        for kind, name, meaning, field in _BY_TRACK:
            family = kind(f"heedful_{name}", meaning, labels=["bundle", "head"])
            for p in seen.tracks:
                family.add_metric([p.track.bundle, p.track.head], getattr(p, field))
            yield family
        labels = ["bundle", "head", "of", "measure"]
        quality = Gauge("heedful_quality", "On the gate's data", labels=labels)
        for p in seen.tracks:
            heads = (p.gate.exam.baseline, *p.rounds[:1])
            for of, found in zip(("baseline", "last_round"), heads, strict=False):
                for measure in vars(p.gate.exam.baseline):
                    values = [p.track.bundle, p.track.head, of, measure]
                    quality.add_metric(values, getattr(found, measure))
        yield quality


def response(seen: Overview) -> PlainTextResponse:
    return PlainTextResponse(generate_latest(_Metrics(seen)), media_type=CONTENT_TYPE_LATEST)
