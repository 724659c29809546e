"""`heedful-research simulate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from heedful.command import printable
from heedful.errors import InputError


def simulate(
    data: Annotated[Path, Option(help="Messages with text, label and, optionally, user.")],
    devices: Annotated[int, Option(min=1, max=1_000_000, help="The fleet's size.")] = 10_000,
    epsilon: Annotated[float, Option(help="Each device's whole budget.")] = 4.0,
    plan: Annotated[str, Option(help="whole-device or dp-sgd.")] = "whole-device",
    head: Annotated[str, Option(help="The signal to train. `label` stands for abuse.")] = "abuse",
    strategy: Annotated[str, Option(help="fedavg, fedavgm or fedadam.")] = "fedavg",
    rounds: Annotated[int, Option(min=1, max=1000, help="Rounds of aggregation.")] = 20,
    rows_each: Annotated[int, Option(min=1, max=100, help="Rows a device, with no users.")] = 4,
    feedback: Annotated[float, Option(min=0, max=1, help="The share that holds any rows.")] = 1.0,
    seed: Annotated[int, Option(min=0, help="For the split and the noise.")] = 0,
    bundle: Annotated[Path | None, Option(help="A bundle other than the default.")] = None,
    plot: Annotated[Path, Option(help="Where the plot goes.")] = Path("simulation.png"),
    as_json: Annotated[bool, Option("--json", help="Print JSON, and draw no plot.")] = False,
) -> None:
    """See what a fleet of devices would learn from your data, before you deploy."""
    from rich.console import Console

    from heedful.bundle import Bundle
    from heedful.model import Model
    from heedful.privacy.plans import plan_from_dict
    from heedful_export.data.files import read_labelled
    from heedful_research.simulation.dealing import enough
    from heedful_research.simulation.forecast import Fleet, forecast
    from heedful_research.simulation.messages import Messages
    from heedful_server.rounds import Training

    if not as_json and not (plot.suffix in (".png", ".svg", ".pdf") and plot.parent.is_dir()):
        raise InputError("--plot must name a .png, .svg or .pdf file in a folder that exists")
    opened = Bundle(bundle)
    training = Training(opened, head, plan_from_dict({"name": plan, "epsilon": epsilon}), strategy)
    rows = enough(read_labelled(data).rows, head, devices, rows_each, seed)
    fleet = Fleet(devices, rounds, rows_each, feedback)
    with Console(stderr=True).status(f"Simulating {devices:,} devices on {len(rows):,} rows"):
        result = forecast(Messages.read(Model(opened), rows, head), training, fleet, seed)
    if as_json:
        print(json.dumps(asdict(result) | asdict(fleet) | {"plan": plan, "epsilon": epsilon}))
        return
    from heedful_research.simulation import display

    title = f"{devices:,} devices, {plan} plan, ε = {epsilon:g}"
    display.show(result, title)
    display.plot(result, title, plot)
    print(f"The plot is in {printable(str(plot))}")
