"""What training on one's own rows gains, and costs: python benchmarks/quality_adapted.py"""

import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from heedful import Detector
from heedful.runtimes import Runtime
from heedful_export.caches import Remembering
from heedful_export.data import suites
from heedful_export.evaluation.measure import detect, rank
from heedful_export.training.recipe import Recipe
from heedful_export.training.train import train

RUNS = (("gametox", 1000), ("gametox", 10_000), ("twitter", 1000), ("kaggle", 1000))
TESTED = 3000


def load(bundle: Path | None, runtime: Runtime) -> Detector:
    detector = Detector.load(bundle)
    detector.model.runtime = runtime  # every bundle here has the same encoder
    return detector


def main(work: Path) -> None:
    runtime = Remembering(Detector.load().model.runtime)
    default = load(None, runtime)
    matches, ordinary = suites.CHATS["conda-matches"](), suites.ordinary_chats()

    def warned(detector: Detector) -> str:
        caught, false = (detect(detector, c)["bullying"].figures() for c in (matches, ordinary))
        return f"{caught['recall']:.0%} | {false['false_alarm_rate']:.1%}"

    print(
        "| Trained on | AUC before | AUC after | CONDA warned | ChitChat warned |"
    )
    print("|---|---|---|---|---|")
    print(f"| Nothing | | | {warned(default)} |", flush=True)
    for name, size in RUNS:
        rows = suites.MESSAGES[name]()
        own = suites.sample(rows, size)
        texts = {row.text for row in own}
        others = suites.sample([row for row in rows if row.text not in texts], TESTED)
        with redirect_stdout(sys.stderr):
            train(Recipe(), work / "bundle", work, own)
        adapted = load(work / "bundle", runtime)
        old, new = (rank(d, others)["abuse"].figures()["auc"] for d in (default, adapted))
        print(f"| {size:,} rows of `{name}` | {old:.3f} | {new:.3f} | {warned(adapted)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
