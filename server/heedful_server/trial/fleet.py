"""Playing phones against a server until it releases a head."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import typer
from sqlalchemy import Row, select

from heedful import Detector
from heedful.errors import HeedfulError
from heedful.privacy.plans import Plan
from heedful.sharing import Server, wire
from heedful.sharing.connection import Unreachable
from heedful_server import folder
from heedful_server.database.tables import rounds
from heedful_server.store import Store
from heedful_server.trial import phones

MAX_DEVICES = 2000
_BATCH, _AT_ONCE = 20, 4


def play(
    store: Store, url: str, scratch: Path, first: int = 0, settle: Callable[[], None] = lambda: None
) -> None:
    key, bundle = store.key(), _rounds(store)[-1].bundle
    original = Detector.load(folder.kept_bundle(store.state, bundle).folder)

    def enrol(number: int) -> Server:
        return Server(url, store.token(device_name(number), days=1), key)

    plan = _plan_of(enrol(first), bundle)
    typer.echo(
        "\nIn this made-up community, vegetables are insults, and 'you killed it' is praise."
    )
    phone, told = partial(phones.contribute, original, plan), {r.id for r in closed_rounds(store)}
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for sent in range(_BATCH, MAX_DEVICES + 1, _BATCH):
            numbers = range(first + sent - _BATCH, first + sent)
            list(pool.map(lambda n: phone(scratch / str(n), enrol(n)), numbers))
            settle()
            if sent % 100 == 0:
                typer.echo(f"  {sent} devices gave feedback, opted in and sent a private update")
            for round in (round for round in closed_rounds(store) if round.id not in told):
                told.add(round.id)
                typer.echo(f"Round {round.id} closed with {round.cohort} devices.")
                if round.version:
                    typer.echo(f"Its head passed the gate: released as version {round.version}.")
                    return phones.compare(original, enrol(first))
                typer.echo(f"Its head was held back: {round.fault}.")
    raise HeedfulError(f"{MAX_DEVICES} devices led to no release: see --cohort and --validation")


def _plan_of(server: Server, bundle: str) -> Plan:
    try:
        reply = server.request(wire.CHECK_IN.format(bundle=bundle))
    except Unreachable:
        fix = "start heedful-server run, without TLS, and pass its --port"
        raise HeedfulError(f"nothing answers at {server.url}: {fix}") from None
    offer = wire.read(reply, server.key)[0].offer
    if offer is None or offer.head != "abuse":
        raise HeedfulError("the trial needs a server that is training abuse: see its status page")
    return offer.plan


def device_name(number: int) -> str:
    return f"heedful-trial-{number}"


def _rounds(store: Store) -> Sequence[Row[Any]]:
    with store.engine.connect() as connection:
        return connection.execute(select(rounds).order_by(rounds.c.id)).all()


def closed_rounds(store: Store) -> list[Row[Any]]:
    return [round for round in _rounds(store) if round.closed]
