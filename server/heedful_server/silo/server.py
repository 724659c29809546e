"""The coordinator's side: the ServerApp."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np
from flwr.app import ArrayRecord, ConfigRecord, Context, MetricRecord
from flwr.serverapp import Grid, ServerApp

from heedful.heads import Floats
from heedful_server.silo import vectors
from heedful_server.silo.checks import check
from heedful_server.silo.exam import f1, merit, read_validation
from heedful_server.silo.learner import Learner
from heedful_server.silo.result import Result
from heedful_server.silo.settings import Run, Training
from heedful_server.silo.strategy import Screened

app = ServerApp()
log = logging.getLogger("flwr")


@app.main()
def main(grid: Grid, context: Context) -> None:
    run = Run.read(context.run_config)
    base = check(run)
    run = run.model_copy(update={"learning_rate": run.learning_rate or base.learning_rate})
    learner = Learner(base, run.names)
    rows = read_validation(Path(run.validation), base, run.names)[1] if run.validation else []
    start = Result.read(Path(run.resume)).change if run.resume else learner.changed()

    def score(change: Floats, measure: Callable[[Floats, Floats], float] = merit) -> float:
        learner.load(change)
        return float(np.mean([measure(*scored) for scored in learner.score(rows).values()]))

    def keep(number: int, arrays: ArrayRecord) -> MetricRecord | None:
        """Each round is written at once: its budget is spent, and cannot be spent again."""
        (change,) = arrays.to_numpy_ndarrays()
        if number:
            Result(base.id, run.names, number, change).write(Path(run.out))
        return MetricRecord({"f1": score(change, f1)}) if rows else None

    asked = run.model_dump(by_alias=True, include=set(Training.model_fields))
    Screened(run, start, score).start(
        grid,
        vectors.packed(start),
        run.rounds,
        run.timeout,
        ConfigRecord(asked | {"base": base.id}),
        evaluate_fn=keep,
    )
    log.info("Wrote %s", run.out)
