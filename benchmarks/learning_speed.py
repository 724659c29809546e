"""What learning costs: a DP-SGD fit beside Opacus's, a large fleet, and each call on a device."""

import copy
import resource
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator

import numpy as np
from learning_fleet import gametox

from heedful import Detector, DpSgd
from heedful.learning.task import Task
from heedful.model import Model
from heedful.privacy.dp_sgd import Batch
from heedful.privacy.randomness import SYSTEM
from heedful_export.data import suites
from heedful_research.simulation.forecast import Fleet, forecast
from heedful_server.rounds import Training


def median_ms(call: Callable[[], object], repeats: int, clock=time.process_time) -> float:
    def once() -> float:
        start = clock()
        call()
        return 1000 * (clock() - start)

    return float(np.median([once() for _ in range(repeats)]))


def opacus_fit(plan: DpSgd, rows: Batch) -> Callable[[], object]:
    """Opacus's own parts, with no data loader, and set up outside the timing."""
    import torch
    from opacus import GradSampleModule
    from opacus.optimizers import DPOptimizer

    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "Full backward hook")
    inputs, offsets, labels = map(torch.tensor, rows)
    module = GradSampleModule(torch.nn.Linear(inputs.shape[1], 1, bias=False))
    optimiser = DPOptimizer(
        torch.optim.SGD(module.parameters(), plan.learning_rate),
        noise_multiplier=plan.noise,
        max_grad_norm=plan.clip,
        expected_batch_size=int(plan.batch),
    )

    def fit() -> None:
        for _ in range(plan.steps):
            sample = torch.rand(len(labels)) < plan.sampling_rate
            optimiser.zero_grad()
            logits = module(inputs[sample])[:, 0] + offsets[sample]
            torch.nn.functional.binary_cross_entropy_with_logits(logits, labels[sample]).backward()
            optimiser.step()

    return fit


def fit(model: Model) -> Iterator[tuple]:
    training, plan = Training(model.bundle, "abuse"), DpSgd()
    yield "Rows", "heedful, ms", "Opacus, ms", "Ratio"
    for count in (4, 50, 400):
        rows = training.space.warmup
        private = Batch(*(part[:count] for part in training.space.batch(rows, training.start)))
        none = Batch(*(part[:0] for part in private))
        ours = median_ms(lambda p=private, n=none: plan.fit(p, n, SYSTEM), 200)
        theirs = median_ms(opacus_fit(plan, private), 50)
        yield len(private.labels), ours, theirs, f"{theirs / ours:.1f}×"


def scale(model: Model) -> Iterator[tuple]:
    """Run this part alone for its memory, which is the whole process's peak."""
    messages, training = gametox(model), Training(model.bundle, "abuse", DpSgd())
    wall, cpu = time.perf_counter(), time.process_time()
    result = forecast(messages, training, Fleet(10_000, rounds=100), 0, central=False)
    wall, cpu = round(time.perf_counter() - wall), round(time.process_time() - cpu)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    yield "Seconds", "CPU seconds", "Peak MB", "AUC before", "AUC after"
    yield wall, cpu, peak, result.auc_before, result.auc_after


def device(detector: Detector) -> Iterator[tuple]:
    """Wall time, so that waiting for the disk counts."""
    texts = iter(dict.fromkeys(row.text for row in suites.gametox() if len(row.text) > 20))
    yield "Answers held", "Feedback, ms", "Opening the state, ms", "An update, ms"
    for held in (10, 500):
        with tempfile.TemporaryDirectory() as folder:
            yield held, *(f"{ms:.0f}" for ms in device_calls(detector, folder, texts, held))


def device_calls(detector: Detector, folder: str, texts: Iterator[str], held: int) -> list[float]:
    def load() -> Detector:
        return Detector(copy.copy(detector.model), detector.settings, folder)

    def judge() -> None:
        user.conversation("game").message_feedback(next(texts), hurt=False)

    def update() -> None:
        task = Task(phone.bundle_id, next(rounds), "abuse", DpSgd(), phone.head("abuse"), b"")
        phone.acknowledge(phone.answer(task))

    with load() as user:
        user.opt_in(DpSgd(), days=(0, 0))
        phone, rounds = user.device, iter(range(10))
        for _ in range(held):
            judge()
        return [median_ms(call, 5, time.perf_counter) for call in (judge, load, update)]
