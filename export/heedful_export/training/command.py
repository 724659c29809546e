"""`heedful-export train`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from heedful.command import printable
from heedful.signals import SEEN
from heedful_export.data.rows import Chat, Row


def train_command(
    out: Annotated[Path, Option(help="The bundle's folder.")],
    data: Annotated[
        list[Path] | None,
        Argument(help="Labelled messages or chats: CSV, JSON Lines, PAN12 XML or PANC."),
    ] = None,
    recipe: Annotated[
        str | None, Option(help="A TOML file, or default, distilbert, bert or paper.")
    ] = None,
    public: Annotated[
        list[str] | None, Option(help="A public set to train on too, such as jigsaw. Repeatable.")
    ] = None,
    encoder: Annotated[
        str | None, Option(help="Start a new encoder from this Hugging Face name or folder.")
    ] = None,
    layers: Annotated[int | None, Option(help="Keep only a new encoder's first layers.")] = None,
    freeze: Annotated[
        bool | None,
        Option("--freeze/--fine-tune", help="Fit only the heads, or a new encoder too."),
    ] = None,
    epochs: Annotated[int | None, Option(help="Passes over the rows when fine-tuning.")] = None,
    window_features: Annotated[
        str | None, Option(help="signals (each message encoded once) or joined (the paper's).")
    ] = None,
    false_warnings: Annotated[
        float | None, Option(help="The share of harmless chats that may get a warning.")
    ] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same bundle.")] = None,
    kind: Annotated[
        str | None, Option(help="What a chat's `label` means: bullying or grooming.")
    ] = None,
    predators: Annotated[
        Path | None, Option(help="PAN12's list of predator ids, if it is not beside the XML.")
    ] = None,
    base: Annotated[
        Path | None, Option(help="The bundle to start from. The default is the bundled model.")
    ] = None,
    runtime: Annotated[
        list[str] | None, Option(help="Export a new encoder only for onnx, or for executorch.")
    ] = None,
    work: Annotated[Path, Option(help="Checkpoints and caches, for resuming.")] = Path("runs"),
) -> None:
    """Train a bundle, and evaluate it on a held-out part of DATA. Options override the recipe.

    Unless a new encoder is asked for, whatever DATA does not label stays as the base has it.
    """
    from heedful import Detector
    from heedful.bundle import Bundle
    from heedful_export.data.files import read_labelled
    from heedful_export.training.recipe import Recipe, read_fields

    fields = read_fields(recipe) if recipe else {}
    options = {
        "encoder": encoder,
        "layers": layers,
        "freeze": freeze,
        "epochs": epochs,
        "window_features": window_features,
        "false_warnings": false_warnings,
        "seed": seed,
        "runtimes": runtime or None,
        "sources": {name.lower(): {} for name in public or ()} | fields.get("sources", {}),
    }
    plan = Recipe.of(fields | {name: value for name, value in options.items() if value is not None})
    files = [read_labelled(path, kind, predators) for path in data or ()]
    rows = [row for file in files for row in file.rows]
    chats = [chat for file in files for chat in file.chats]
    _say_what_was_read(rows, "messages")
    _say_what_was_read(chats, "conversations")
    before = None if plan.encoder else Detector.load(base)

    from heedful_export.evaluation.measure import measure
    from heedful_export.evaluation.report import compare, show
    from heedful_export.training.train import train

    held_out = train(plan, out, work, rows, chats, Bundle(base) if base else None)
    detector = Detector.load(out)
    if held_out.rows or held_out.chats:
        show(found := measure(detector, held_out.rows, held_out.chats))
        if before:
            compare(measure(before, held_out.rows, held_out.chats), found)
    kinds = " and ".join(detector.model.window_heads.names) or "nothing"
    signals = ", ".join(detector.model.manifest.signals)
    echo(printable(f"Wrote {out}. It warns of {kinds}, and scores {signals}."))


def _say_what_was_read(items: Sequence[Row | Chat], noun: str) -> None:
    """A column with a misspelt name is ignored, and this is where that shows."""
    counts = Counter(name for item in items for name in item.labels)
    for name, count in counts.items():
        yes = sum(item.labels.get(name, 0) >= SEEN for item in items)
        echo(f"Read {name} for {count:,} {noun}: yes for {yes:,}.")
