"""`heedful-export evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from heedful.errors import InputError

if TYPE_CHECKING:
    from heedful_export.data.files import Labelled

DATA = (
    "A labelled file, or a set: gametox, conda, kaggle, twitter, youtube, hatecheck, contact, "
    "putdowns, innocent, identity, conda-matches, chitchat or harmless-chats."
)


def evaluate(
    data: Annotated[str, typer.Argument(help=DATA)],
    bundle: Annotated[
        Path | None, typer.Option(help="A folder or zip. The default is the bundled model.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="A folder for report.json and plots.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
    sample: Annotated[
        int | None, typer.Option(min=1, help="Use a fixed sample of this many rows or chats.")
    ] = None,
    kind: Annotated[
        str | None, typer.Option(help="What a conversation's label means: bullying or grooming.")
    ] = None,
    predators: Annotated[Path | None, typer.Option(help="PAN12's list of predator ids.")] = None,
    median_length: Annotated[
        int | None,
        typer.Option(
            min=2, help="The latency that halves speed. The default is the chats' median."
        ),
    ] = None,
    sensitivity: Annotated[str, typer.Option(help="low, balanced or high.")] = "balanced",
    window: Annotated[int | None, typer.Option(help="Messages in a window.")] = None,
    skepticism: Annotated[int | None, typer.Option(help="Votes that a warning needs.")] = None,
    runtime: Annotated[str | None, typer.Option(help="onnx or executorch.")] = None,
) -> None:
    """Measure a bundle on labelled messages or conversations, as an app would run it."""
    from heedful import Detector
    from heedful_export.evaluation import report
    from heedful_export.evaluation.measure import measure

    detector = Detector.load(
        bundle, runtime=runtime, sensitivity=sensitivity, window=window, skepticism=skepticism
    )
    labelled = _read(data, kind, predators)
    rows, chats = labelled.rows, [chat for chat in labelled.chats if chat.labels]
    if sample:
        from heedful_export.data import suites

        rows, chats = suites.sample(rows, sample), suites.sample(chats, sample)
    if out:
        out.mkdir(parents=True, exist_ok=True)  # fail before the long part
    found = measure(detector, rows, chats, median_length)
    if json:
        typer.echo(report.as_json(found))
    else:
        report.show(found)
    if out:
        report.save(found, out)


def _read(data: str, kind: str | None, predators: Path | None) -> "Labelled":
    from heedful_export.data.files import Labelled, read_labelled

    if Path(data).is_file():
        return read_labelled(data, kind, predators)
    from heedful_export.data.suites import CHATS, MESSAGES  # pandas is slow to import

    name = data.lower()
    if name in MESSAGES:
        return Labelled(MESSAGES[name](), [])
    if name in CHATS:
        return Labelled([], CHATS[name]())
    raise InputError(f"{data} is not a file, nor one of the sets {', '.join(MESSAGES | CHATS)}")
