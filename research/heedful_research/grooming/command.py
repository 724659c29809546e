"""`heedful-research grooming`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from heedful.command import printable
from heedful.errors import InputError
from heedful_research.grooming.scale import FULL, QUICK, Scale

DATA = "PANC, PAN12 or any labelled conversations. The default is a stand-in: CONDA's matches."


def grooming(
    data: Annotated[Path | None, Option(help=DATA)] = None,
    test_data: Annotated[Path | None, Option(help="Its test set. Else 40% is held out.")] = None,
    out: Annotated[Path, Option(help="A folder for the report and the cache.")] = Path("grooming"),
    quick: Annotated[bool, Option("--quick", help="Every step, on a small sample.")] = False,
    full: Annotated[bool, Option("--full", help="Float32 BERT, and fine-tune all of it.")] = False,
    kind: Annotated[str, Option(help="What --data's label means, or bullying.")] = "grooming",
    median_length: Annotated[
        int | None, Option(min=2, help="The latency that halves speed. Else the chats' median.")
    ] = None,
    encoder: Annotated[str | None, Option(help="A hub name or folder, for BERT's place.")] = None,
    bundle: Annotated[Path | None, Option(help="A bundle other than the default.")] = None,
) -> None:
    """Rebuild Chehbouni's (2022) experiments in early detection. A stopped run resumes."""
    from heedful.bundle import Bundle
    from heedful.model import Model
    from heedful_research.grooming.corpus import load

    if quick and full:
        raise InputError("--quick and --full exclude each other: pass one of them")
    if test_data and not data:
        raise InputError("--test-data needs the training set too: pass it as --data")
    scale = QUICK if quick else FULL if full else Scale()
    if encoder:
        scale = replace(scale, encoder=encoder, tuned_encoder=encoder)
    corpus = load(data, test_data, kind.lower() if data else "bullying", scale.chats)
    corpus = replace(corpus, median_length=median_length or corpus.median_length)
    ours = Model(Bundle(bundle))
    out.mkdir(parents=True, exist_ok=True)  # fail before the long part

    from heedful_research.experiment.cache import Cache
    from heedful_research.experiment.report import save
    from heedful_research.grooming.experiment import STAND_IN, experiment

    source = f"The data is {data.name}. The paper's figures are on PANC." if data else STAND_IN
    results = experiment(corpus, source, ours, scale, Cache(out / "cache"), _say)
    echo(f"The report is in {printable(str(save(results, out)))}")


def _say(line: str) -> None:
    echo(printable(line), err=True)
