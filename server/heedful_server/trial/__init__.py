"""A small fleet of real SDK clients, played against a server until a round closes."""

import copy
import csv
import random
import tempfile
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
from heedful_server import folder
from heedful_server.database.tables import receipts, rounds
from heedful_server.local import local_server
from heedful_server.settings import load_settings
from heedful_server.store import Store
from heedful_server.trial.community import messages

MAX_DEVICES = 2000
_AT_ONCE = 20
_FEEDBACK = 4  # messages on each device


def run_trial(state: Path | None, port: int | None, stay: bool) -> None:
    with tempfile.TemporaryDirectory(prefix="heedful-trial-") as name:
        scratch = Path(name)
        if state or port:
            settings = load_settings(state=state, port=port)
            play(Store(settings), f"http://127.0.0.1:{settings.port}", scratch)
            typer.echo("Before real phones come, undo it: heedful-server rollback 0")
            return
        with (scratch / "validation.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *messages()[1]])
        with local_server(state=scratch / "server", validation=file.name) as local:
            typer.echo(local.welcome())
            play(local.store, local.url, scratch)
            if stay:
                typer.echo(f"\nSee {local.url}/status, with the password {local.password}")
                typer.prompt("Press Enter to stop", "", show_default=False)


def play(store: Store, url: str, scratch: Path) -> None:
    first, key = _first_unused(store), store.key()
    bundle = _round(store).bundle
    original = Detector.load(folder.kept_bundle(store.state, bundle).folder)

    def enrol(number: int) -> Server:
        return Server(url, store.token(_name(number), days=1), key)

    offer = wire.read(enrol(first).request(wire.CHECK_IN.format(bundle=bundle)), key)[0].offer
    if offer is None or offer.head != "abuse":
        raise HeedfulError("the trial needs a server that trains abuse, and is not paused")
    typer.echo(
        "\nIn this made-up community, vegetables are insults, and 'you killed it' is praise."
    )
    phone = partial(_phone, original, offer.plan, messages()[0])
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for sent in range(_AT_ONCE, MAX_DEVICES + 1, _AT_ONCE):
            numbers = range(first + sent - _AT_ONCE, first + sent)
            list(pool.map(lambda n: phone(scratch / str(n), enrol(n)), numbers))
            if sent % 100 == 0:
                typer.echo(f"  {sent} devices gave feedback, opted in and sent a private update")
            if (closed := _round(store, offer.round)).closed:
                break
        else:
            raise HeedfulError(f"no round closed with {MAX_DEVICES} devices: lower --cohort")
    if closed.fault:
        raise HeedfulError(f"round {closed.id} closed, but its head was held back: {closed.fault}")
    typer.echo(f"Round {closed.id} closed with {closed.cohort} devices.")
    typer.echo(f"The head passed the gate, and was released as version {closed.version}.")
    _compare(original, enrol(first))


def _phone(
    original: Detector, plan: Plan, seen: list[tuple[str, bool]], state: Path, server: Server
) -> None:
    with Detector(copy.copy(original.model), original.settings, state_dir=state) as detector:
        for text, hurt in random.sample(seen, _FEEDBACK):
            detector.conversation("game").message_feedback(text, hurt=hurt)
        detector.opt_in(plan)
        outcome = detector.contribute(server, now=True)
    if outcome.status != "sent":
        raise HeedfulError(f"a device could not contribute: {outcome.reason}")


def _compare(original: Detector, server: Server) -> None:
    fresh = Detector(copy.copy(original.model), original.settings)
    outcome = fresh.refresh(server)
    if "abuse" not in outcome.installed:
        raise HeedfulError(f"a fresh device took no head: {outcome.rejected or outcome.reason}")
    typer.echo("A fresh device checked and installed it. Its mean abuse score, on unseen texts:")
    for kind, hurts in (("insults", True), ("harmless", False)):
        texts = [text for text, hurt in messages()[1] if hurt == hurts]
        old, new = (sum(s["abuse"] for s in d.score(texts)) / len(texts) for d in (original, fresh))
        typer.echo(f"  {kind:9} {old:.2f} before, {new:.2f} after")


def _name(number: int) -> str:
    return f"heedful-trial-{number}"


def _first_unused(store: Store) -> int:
    """The number after those of earlier trials. Made-up feedback must never mix with real."""
    numbers = {store.pseudonym(_name(number)): number for number in range(10 * MAX_DEVICES)}
    with store.engine.connect() as connection:
        devices = set(connection.scalars(select(receipts.c.device).limit(len(numbers) + 1)))
    if devices - numbers.keys():
        raise HeedfulError("real devices use this server: run the trial without --state")
    return max(map(numbers.__getitem__, devices), default=-1) + 1


def _round(store: Store, id: int | None = None) -> Row[Any]:
    """The newest, unless one is named."""
    query = select(rounds).order_by(rounds.c.id.desc()).filter_by(**{"id": id} if id else {})
    with store.engine.connect() as connection:
        return connection.execute(query.limit(1)).one()
