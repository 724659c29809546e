"""`heedful-export build`."""

from pathlib import Path
from typing import Annotated

import typer


def build_command(
    encoder: Annotated[str, typer.Argument(help="A Hugging Face name or folder.")],
    heads: Annotated[
        Path, typer.Argument(help="A bundle or a training draft, with heads for that encoder.")
    ],
    out: Annotated[Path, typer.Option(help="The folder to write the bundle to.")],
    runtime: Annotated[
        list[str] | None, typer.Option(help="onnx or executorch. The default is both.")
    ] = None,
    texts: Annotated[
        Path | None, typer.Option(help="Messages to check drift on, one a line.")
    ] = None,
) -> None:
    """Turn an encoder and its heads into an int8 bundle, unless scores drift from float32."""
    from heedful.bundle import Bundle
    from heedful.chats.source import naming, read_text
    from heedful.runtimes import ENCODERS

    lines, source = None, Bundle(heads)  # a wrong path should not wait for PyTorch to load
    if texts is not None:
        with naming(texts):
            lines = read_text(texts).split("\n")

    from heedful_export.building.build import build

    drifts = build(encoder, heads, out, runtimes=runtime or tuple(ENCODERS), texts=lines)
    for name, drift in drifts.items():
        path = out / ENCODERS[name]
        size = path.stat().st_size / 1e6
        typer.echo(f"{path}: {size:.1f} MB, 99% of messages within {drift:.4f} of float32")
    if not any(source.manifest.thresholds.values()):
        typer.echo("It scores messages but gives NO warnings. For those, HEADS must be a bundle.")
