"""Every figure of the model card, for any bundle, beside toxic-bert and alt-profanity-check."""

import functools
from pathlib import Path
from typing import Annotated

import typer

from heedful import Detector, InputError
from heedful.command import new_app, run

app = new_app(__doc__)
PARTS = ("abuse", "putdowns", "disguises", "addressed", "innocent")
PARTS += ("contact", "grooming", "conda", "presets")


@app.command()
def main(
    bundle: Annotated[Path | None, typer.Argument(help="Default: the bundled model.")] = None,
    only: Annotated[list[str] | None, typer.Option(help=f"Of: {', '.join(PARTS)}.")] = None,
    cases: Annotated[Path | None, typer.Option(help="JSON Lines of kind, expect, text.")] = None,
    share: Annotated[float, typer.Option(min=0.01, max=1, help="Of each sample.")] = 1,
    fired: Annotated[Path | None, typer.Option(help="Write what fires on ChitChat here.")] = None,
    cache: Annotated[Path | None, typer.Option(help="For toxic-bert's scores.")] = None,
    runtime: Annotated[str | None, typer.Option(help="onnx or executorch.")] = None,
) -> None:
    """Print Markdown tables, then each target beside its figure."""
    import quality_addressed
    import quality_chats
    import quality_conda
    import quality_contact
    import quality_messages
    from quality_bench import Bench

    if not set(only or ()) <= set(PARTS):
        raise InputError(f"--only takes {', '.join(PARTS)}")
    detector = Detector.load(bundle, runtime=runtime)
    detector.model.read = functools.cache(detector.model.read)  # most texts are met many times
    bench = Bench(detector, share, cache)
    parts = {
        "abuse": quality_messages.abuse,
        "putdowns": quality_messages.putdowns,
        "disguises": quality_messages.disguises,
        "addressed": quality_addressed.addressed,
        "innocent": quality_messages.innocent,
        "contact": functools.partial(quality_contact.signals, fired=fired),
        "grooming": quality_contact.grooming,
        "conda": quality_conda.early_detection,
        "presets": quality_chats.presets,
    }
    if cases:
        quality_messages.cases(bench, cases)
    for name in only or PARTS:
        parts[name](bench)
    bench.table("Targets", ["Target", "Figure", "Met"], bench.targets)


if __name__ == "__main__":
    run(app, "dev")
