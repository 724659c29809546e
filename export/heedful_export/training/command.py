"""`heedful-export train`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from heedful.command import printable
from heedful_export.training.recipe import Recipe, Source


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
    encoder: Annotated[str | None, Option(help="A Hugging Face name or folder.")] = None,
    layers: Annotated[int | None, Option(help="Keep only the encoder's first layers.")] = None,
    freeze: Annotated[
        bool | None, Option("--freeze/--fine-tune", help="Fit only the heads, or the encoder too.")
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
        Path | None, Option(help="With chats alone, the bundle whose signals are kept.")
    ] = None,
    work: Annotated[Path, Option(help="Checkpoints and caches, for resuming.")] = Path("runs"),
) -> None:
    """Train a bundle, and evaluate it on a held-out part of DATA. Options override the recipe."""
    from heedful import Detector
    from heedful_export.data.files import read_labelled
    from heedful_export.evaluation.measure import measure
    from heedful_export.evaluation.report import show
    from heedful_export.training.train import train

    plan = Recipe.read(recipe) if recipe else Recipe()
    options = {
        "encoder": encoder,
        "layers": layers,
        "freeze": freeze,
        "epochs": epochs,
        "window_features": window_features,
        "false_warnings": false_warnings,
        "seed": seed,
        "sources": {name: Source() for name in public or ()} | plan.sources,
    }
    plan = replace(plan, **{k: v for k, v in options.items() if v is not None})  # type: ignore[arg-type]
    files = [read_labelled(path, kind, predators) for path in data or ()]
    rows = [row for file in files for row in file.rows]
    chats = [chat for file in files for chat in file.chats]
    held_out = train(plan, out, work, rows, chats, base)
    detector = Detector.load(out)
    if held_out.rows or held_out.chats:
        show(measure(detector, held_out.rows, held_out.chats))
    kinds = " and ".join(detector.model.window_heads.names) or "nothing"
    signals = ", ".join(detector.model.manifest.signals)
    echo(printable(f"Wrote {out}. It warns of {kinds}, and scores {signals}."))
