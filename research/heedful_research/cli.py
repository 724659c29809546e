"""The `heedful-research` command."""

import sys

from heedful.command import new_app, run
from heedful_research.cyberbullying.command import cyberbullying
from heedful_research.grooming.command import grooming
from heedful_research.simulation.command import simulate

app = new_app("Simulate a fleet of devices, or rebuild a paper's experiments.")
app.command()(simulate)
app.command()(grooming)
app.command()(cyberbullying)


def main() -> None:
    run(app, extra="simulate" if sys.argv[1:2] == ["simulate"] else "research")  # it needs no torch
