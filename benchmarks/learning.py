"""Every figure of docs/learning.md and docs/simulation.md: python benchmarks/learning.py"""

from pathlib import Path
from typing import Annotated

import typer

from heedful import Detector, InputError
from heedful.command import new_app, run

app = new_app(__doc__)
PARTS = ("gain", "curves", "windows", "corrections", "fit", "scale", "device")


@app.command()
def main(
    bundle: Annotated[Path | None, typer.Argument(help="Default: the bundled model.")] = None,
    only: Annotated[list[str] | None, typer.Option(help=f"Of: {', '.join(PARTS)}.")] = None,
    seeds: Annotated[int, typer.Option(min=1, help="For gain. Windows use 5, curves 3.")] = 20,
) -> None:
    """Print Markdown tables."""
    import learning_corrections
    import learning_fleet
    import learning_speed
    import learning_windows

    if not set(only or ()) <= set(PARTS):
        raise InputError(f"--only takes {', '.join(PARTS)}")
    detector = Detector.load(bundle)
    parts = {
        "gain": lambda: learning_fleet.gain(detector.model, seeds),
        "curves": lambda: learning_fleet.curves(detector.model, min(seeds, 3)),
        "windows": lambda: learning_windows.feedback(detector, min(seeds, 5)),
        "corrections": lambda: learning_corrections.repeats(detector),
        "fit": lambda: learning_speed.fit(detector.model),
        "scale": lambda: learning_speed.scale(detector.model),
        "device": lambda: learning_speed.device(detector),
    }
    for name in only or PARTS:
        rows = iter(parts[name]())
        header = next(rows)
        print(f"\n## {name}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
        for row in rows:
            cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    run(app, extra="dev")
