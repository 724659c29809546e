"""`heedful-server`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from heedful import command
from heedful_server.silo import cli as silo

if TYPE_CHECKING:
    from heedful_server.store import Store

app = command.new_app("Aggregate phones' private updates, and release signed heads.")
app.add_typer(silo.app, name="silo")


def _option(help: str, default: object = False) -> Any:
    return typer.Option(help=help, show_default=str(default) if default else False)


State = Annotated[Path | None, _option("Folder of keys, bundles and SQLite.", "heedful-state")]
Config = Annotated[Path | None, _option("A TOML file of settings.", "STATE/settings.toml")]
Database = Annotated[str | None, _option("A PostgreSQL URL, for several replicas.")]


@app.command()
def run(
    state: State = None,
    config: Config = None,
    database: Database = None,
    host: Annotated[str | None, _option("Beyond loopback, TLS is needed.", "127.0.0.1")] = None,
    port: Annotated[int | None, _option("0 takes any free one.", 8750)] = None,
    tls_cert: Annotated[Path | None, _option("The certificate chain, in PEM.")] = None,
    tls_key: Annotated[Path | None, _option("Its private key, in PEM.")] = None,
    proxy: Annotated[str | None, _option("Address or network of a proxy that ends TLS.")] = None,
    requests_per_minute: Annotated[int | None, _option("For each device.", 30)] = None,
    bundle: Annotated[Path | None, _option("The bundle in your app.", "the default")] = None,
    head: Annotated[str | None, _option("The signal or warning to train.", "abuse")] = None,
    validation: Annotated[Path | None, _option("A table of text and label, to gate on.")] = None,
    trust_devices: Annotated[
        bool | None, _option("Train beyond loopback without validation data. For your own devices.")
    ] = None,
    strategy: Annotated[str | None, _option("fedavg, fedavgm or fedadam.", "fedavg")] = None,
    cohort: Annotated[int | None, _option("The updates that close a round.", 500)] = None,
    plan: Annotated[str | None, _option("whole-device or dp-sgd.", "whole-device")] = None,
    epsilon: Annotated[float | None, _option("At most your app's.", "the plan's")] = None,
) -> None:
    """Serve phones. Each flag can also be set in TOML, or as HEEDFUL_SERVER_<FLAG>."""
    flags = dict(locals())
    from heedful_server.serving import Service
    from heedful_server.settings import load_settings

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("heedful_server").setLevel(logging.INFO)
    service = Service(load_settings(**flags))
    typer.echo(service.welcome())
    service.run()


@app.command()
def trial(
    state: Annotated[
        Path | None, _option("Play against the running server of this folder.")
    ] = None,
    port: Annotated[int | None, _option("That server's port.", 8750)] = None,
    stay: Annotated[bool, _option("Keep the trial's own server up, to see its page.")] = False,
) -> None:
    """Watch a fleet of real SDK clients close a round, on a throwaway server or on yours."""
    from heedful_server.trial import run_trial

    run_trial(state, port, stay)


@app.command()
def token(
    device: Annotated[str, typer.Argument(help="A stable name for one installation.")],
    days: Annotated[float, typer.Option(min=0, max=3650, help="Until it expires.")] = 365,
    state: State = None,
    config: Config = None,
) -> None:
    """Print an enrolment token."""
    from heedful_server import folder, tokens
    from heedful_server.settings import load_settings

    secret = folder.read_secret(load_settings(config, state=state).state / folder.ENROLMENT_SECRET)
    typer.echo(tokens.issue(secret, device, days))


@app.command()
def revoke(
    devices: Annotated[list[str], typer.Argument(help="The names in their tokens.")],
    state: State = None,
    config: Config = None,
    database: Database = None,
) -> None:
    """Refuse these devices from now on, and drop their waiting updates."""
    with _open(state, config, database) as store:
        store.revoke(devices)
    typer.echo(f"Revoked: {command.printable(', '.join(devices))}")


@app.command()
def key(state: State = None, config: Config = None, database: Database = None) -> None:
    """Print the public key that apps pin."""
    with _open(state, config, database) as store:
        typer.echo(store.key())


@app.command()
def rotate_key(state: State = None, config: Config = None, database: Database = None) -> None:
    """Sign with a new key from now on, and print it. Apps that pin an old one follow."""
    with _open(state, config, database) as store:
        typer.echo(store.rotate_key())


@app.command()
def pause(state: State = None, config: Config = None, database: Database = None) -> None:
    """Ask for no updates and close no round. Heads are still served."""
    with _open(state, config, database) as store:
        store.pause()
    typer.echo("Paused.")


@app.command()
def resume(state: State = None, config: Config = None, database: Database = None) -> None:
    """Undo pause."""
    with _open(state, config, database) as store:
        store.pause(False)
    typer.echo("Resumed.")


@app.command()
def rollback(
    version: Annotated[int, typer.Argument(help="To go back to. 0 is the bundle's own head.")],
    head: Annotated[str | None, _option("Which head.", "the latest released")] = None,
    bundle: Annotated[str | None, _option("The bundle's id.", "the latest released")] = None,
    state: State = None,
    config: Config = None,
    database: Database = None,
) -> None:
    """Release an earlier head again, under a new version."""
    from heedful_server.releases import roll_back

    with _open(state, config, database) as store:
        bundle, new = roll_back(store, version, head, bundle)
    typer.echo(f"{new.head} of bundle {bundle}: version {new.version} restores version {version}.")


@app.command()
def move(state: State = None, config: Config = None, database: Database = None) -> None:
    """Move a stopped server's SQLite into an empty PostgreSQL database."""
    from heedful_server.database import moving
    from heedful_server.settings import load_settings

    moving.move(load_settings(config, state=state, database=database))
    typer.echo("Moved. From now on, give every command this database.")


@contextmanager
def _open(state: Path | None, config: Path | None, database: str | None) -> Iterator["Store"]:
    from heedful_server.settings import load_settings
    from heedful_server.store import Store

    store = Store(load_settings(config, state=state, database=database))
    try:
        yield store
    finally:
        store.engine.dispose()


def main() -> None:
    command.run(app, "server")
