"""A small fleet of real SDK clients, played against a server until a round closes."""

import csv
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import typer
from sqlalchemy import Row, select

from heedful import Detector
from heedful.errors import HeedfulError
from heedful.sharing import Server, wire
from heedful_server import folder
from heedful_server.database.tables import receipts, rounds
from heedful_server.local import local_server
from heedful_server.releases import roll_back
from heedful_server.settings import load_settings
from heedful_server.store import Store
from heedful_server.trial import phones
from heedful_server.trial.community import messages

COHORT, MAX_DEVICES = 200, 2000
_BATCH, _AT_ONCE = 20, 4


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


def play(
    store: Store, url: str, scratch: Path, first: int = 0, settle: Callable[[], None] = lambda: None
) -> None:
    key, bundle = store.key(), _rounds(store)[-1].bundle
    original = Detector.load(folder.kept_bundle(store.state, bundle).folder)

    def enrol(number: int) -> Server:
        return Server(url, store.token(_name(number), days=1), key)

    offer = wire.read(enrol(first).request(wire.CHECK_IN.format(bundle=bundle)), key)[0].offer
    if offer is None or offer.head != "abuse":
        raise HeedfulError("the trial needs a server that is training abuse: see its status page")
    typer.echo(
        "\nIn this made-up community, vegetables are insults, and 'you killed it' is praise."
    )
    phone, told = partial(phones.contribute, original, offer.plan), {r.id for r in _closed(store)}
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for sent in range(_BATCH, MAX_DEVICES + 1, _BATCH):
            numbers = range(first + sent - _BATCH, first + sent)
            list(pool.map(lambda n: phone(scratch / str(n), enrol(n)), numbers))
            settle()
            if sent % 100 == 0:
                typer.echo(f"  {sent} devices gave feedback, opted in and sent a private update")
            for round in (round for round in _closed(store) if round.id not in told):
                told.add(round.id)
                typer.echo(f"Round {round.id} closed with {round.cohort} devices.")
                if round.version:
                    typer.echo(f"Its head passed the gate: released as version {round.version}.")
                    return phones.compare(original, enrol(first))
                typer.echo(f"Its head was held back: {round.fault}.")
    raise HeedfulError(f"{MAX_DEVICES} devices led to no release: see --cohort and --validation")


@contextmanager
def _undone(store: Store) -> Iterator[int]:
    """Made-up feedback must never reach real phones. Gives the first unused device number."""
    numbers = {store.pseudonym(_name(number)): number for number in range(10 * MAX_DEVICES)}

    def senders() -> set[str]:
        with store.engine.connect() as connection:
            return set(connection.scalars(select(receipts.c.device).limit(len(numbers) + 1)))

    earlier = senders()
    if earlier - numbers.keys():
        raise HeedfulError("real devices use this server: run the trial without --state")
    try:
        yield max(map(numbers.__getitem__, earlier), default=-1) + 1
    finally:
        store.revoke(_name(numbers[device]) for device in senders() & numbers.keys())
        if any(round.version for round in _closed(store)):
            roll_back(store, 0)
            typer.echo("The trial is undone: the bundle's own head is released again.")


def _name(number: int) -> str:
    return f"heedful-trial-{number}"


def _rounds(store: Store) -> Sequence[Row[Any]]:
    with store.engine.connect() as connection:
        return connection.execute(select(rounds).order_by(rounds.c.id)).all()


def _closed(store: Store) -> list[Row[Any]]:
    return [round for round in _rounds(store) if round.closed]
