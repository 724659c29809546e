"""A small fleet of real SDK clients, on a throwaway server or on the operator's own."""

import csv
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import typer
from sqlalchemy import select

from heedful.errors import HeedfulError
from heedful_server.database.tables import receipts
from heedful_server.local import local_server
from heedful_server.releases import roll_back
from heedful_server.settings import load_settings
from heedful_server.store import Store
from heedful_server.trial.community import messages
from heedful_server.trial.fleet import MAX_DEVICES, closed_rounds, device_name, play

COHORT = 200


def run_trial(state: Path | None, port: int | None, stay: bool) -> None:
    with tempfile.TemporaryDirectory(prefix="heedful-trial-") as name:
        scratch = Path(name)
        if state or port:
            settings = load_settings(state=state, port=port)
            with _undone(store := Store(settings)) as first:
                play(store, f"http://127.0.0.1:{settings.port}", scratch, first)
            return
        with (scratch / "validation.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *messages()[1]])
        with local_server(state=scratch / "server", validation=file.name, cohort=COHORT) as local:
            typer.echo(local.welcome())
            play(local.store, local.url, scratch, settle=local.settle)
            if stay:
                typer.echo(f"\nSee {local.url}/status, with the password {local.password}")
                typer.prompt("Press Enter to stop", "", show_default=False)


@contextmanager
def _undone(store: Store) -> Iterator[int]:
    """Made-up feedback must never reach real phones. Gives the first unused device number."""
    numbers = {store.pseudonym(device_name(number)): number for number in range(10 * MAX_DEVICES)}

    def senders() -> set[str]:
        with store.engine.connect() as connection:
            return set(connection.scalars(select(receipts.c.device).limit(len(numbers) + 1)))

    earlier = senders()
    if earlier - numbers.keys():
        raise HeedfulError("real devices use this server: run the trial without --state")
    try:
        yield max(map(numbers.__getitem__, earlier), default=-1) + 1
    finally:
        store.revoke(device_name(numbers[device]) for device in senders() & numbers.keys())
        if any(round.version for round in closed_rounds(store)):
            roll_back(store, 0)
            typer.echo("The trial is undone: the bundle's own head is released again.")
