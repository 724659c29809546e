"""`heedful-export`."""

import gc

from heedful.command import new_app, run
from heedful_export.building.command import build_command
from heedful_export.evaluation.command import evaluate
from heedful_export.training.command import train_command

app = new_app("Train, build and evaluate bundles.")
app.command("train")(train_command)
app.command("build")(build_command)
app.command("evaluate")(evaluate)


def main() -> None:
    gc.set_threshold(50_000)  # PyTorch's imports and exporter make millions of lasting objects
    run(app, extra="export")
