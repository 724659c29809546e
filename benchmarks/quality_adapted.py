"""What training on one's own rows gains, and costs: python benchmarks/quality_adapted.py"""

import sys
import tempfile
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

from heedful import Detector
from heedful_export.caches import Remembering
from heedful_export.data import suites
from heedful_export.data.rows import Chat, Row
from heedful_export.evaluation.measure import detect, rank
from heedful_export.training.recipe import Recipe
from heedful_export.training.train import train

MESSAGES = (("gametox", 1000), ("gametox", 10_000), ("twitter", 1000), ("kaggle", 1000))
MATCHES = (60, 300)
TESTED = 3000
WARNED = "CONDA positives warned | Negatives warned | ChitChat warned"


def main(work: Path) -> None:
    default = Detector.load()
    default.model.runtime = Remembering(default.model.runtime)
    matches, ordinary = suites.CHATS["conda-matches"](), suites.ordinary_chats()

    def trained(rows: Sequence[Row] = (), chats: Sequence[Chat] = ()) -> Detector:
        with redirect_stdout(sys.stderr):
            train(Recipe(), work / "bundle", work, rows, chats)
        detector = Detector.load(work / "bundle")
        detector.model.runtime = default.model.runtime  # the encoder is the same
        return detector

    def warned(detector: Detector, chats: Sequence[Chat]) -> str:
        games, talk = (detect(detector, c)["bullying"].figures() for c in (chats, ordinary))
        shares = games["recall"], games["false_alarm_rate"], talk["false_alarm_rate"]
        return " | ".join(f"{share:.1%}" for share in shares)

    print(f"| Trained on | AUC before | AUC after | {WARNED} |\n{'|---' * 6}|")
    print(f"| Nothing | | | {warned(default, matches)} |", flush=True)
    for name, size in MESSAGES:
        rows = suites.MESSAGES[name]()
        own = suites.sample(rows, size)
        texts, adapted = {row.text for row in own}, trained(rows=own)
        others = suites.sample([row for row in rows if row.text not in texts], TESTED)
        old, new = (rank(d, others)["abuse"].figures()["auc"] for d in (default, adapted))
        print(f"| {size:,} rows of `{name}` | {old:.3f} | {new:.3f} | {warned(adapted, matches)} |")
    unseen = matches[max(MATCHES) :]
    print(f"\n| Trained on | {WARNED} |\n{'|---' * 4}|\n| Nothing | {warned(default, unseen)} |")
    for size in MATCHES:
        print(f"| {size} matches | {warned(trained(chats=matches[:size]), unseen)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
