"""`heedful-research cyberbullying`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from heedful.command import printable
from heedful.errors import InputError
from heedful_research.cyberbullying.settings import FULL, MODELS, QUICK, Settings


def cyberbullying(
    out: Annotated[Path, Option(help="A folder for the report and the cache.")] = Path("bullying"),
    data: Annotated[
        list[Path] | None,
        Option(
            help="A file with `text` and `label`. Repeat it for each silo; one is dealt in four.",
            show_default="four public sets",
            exists=True,
        ),
    ] = None,
    vectors: Annotated[
        Path | None,
        Option(help="Word2vec or GloVe vectors.", show_default="trained here", exists=True),
    ] = None,
    lexicon: Annotated[
        Path | None,
        Option(help="Your copy of NRC's emotion lexicon.", show_default="from XED", exists=True),
    ] = None,
    encoder: Annotated[
        str | None, Option(help="A hub name or a folder, in place of BERT and MiniLM.")
    ] = None,
    rows: Annotated[
        int | None, Option(help="The most posts of a silo.", show_default="4000", min=100)
    ] = None,
    epochs: Annotated[
        float | None, Option(help="Local epochs in a round, for every model.", min=0.01, max=1000)
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Run every step, too small to tell.")] = False,
    full: Annotated[bool, Option("--full", help="The paper's own sizes: very slow.")] = False,
) -> None:
    """Rebuild Samee et al.'s (2023) experiments on cyberbullying. A stopped run resumes."""
    if quick and full:
        raise InputError("--quick and --full are two sizes: pass one of them")
    settings = QUICK if quick else FULL if full else Settings()
    if rows:
        settings = replace(settings, rows=rows)
    if epochs:
        settings = settings.each(*MODELS, epochs=epochs)
    if encoder:
        settings = settings.each("frozen", "bert", encoder=encoder, layers=None)
    out.mkdir(parents=True, exist_ok=True)

    from heedful_research.cyberbullying.experiment import run
    from heedful_research.experiment.cache import Cache
    from heedful_research.experiment.report import save

    results = run(data or [], vectors, lexicon, settings, Cache(out / "cache"))
    echo(printable(f"The report is in {save(results, out)}"))
