"""The `heedful-research` command."""

from heedful.command import new_app, run
from heedful_research.simulation.command import simulate

app = new_app("Simulate a fleet of devices.")
app.command()(simulate)


@app.callback()
def _commands() -> None:
    """Typer would otherwise run a lone command without its name."""


def main() -> None:
    run(app, extra="research")
