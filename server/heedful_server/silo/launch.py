"""Starting Flower's own programs with telemetry off, and with TLS everywhere but on loopback."""

import os
import socket
import subprocess
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

import tomli_w

from heedful.errors import HeedfulError, InputError
from heedful.sharing.connection import is_loopback
from heedful_server.silo.checks import check
from heedful_server.silo.result import Result
from heedful_server.silo.settings import Run

_PATHS = ("out", "base", "resume", "validation")


def read_run(settings: Sequence[str]) -> Run:
    """From KEY=VALUE. Paths become absolute, since the ServerApp runs in the SuperLink's folder."""
    if odd := [setting for setting in settings if "=" not in setting]:
        raise InputError(f"write a setting as KEY=VALUE, such as rounds=5, got {odd[0]!r}")
    run = Run.read(dict(setting.split("=", 1) for setting in settings))
    paths = {name: getattr(run, name) for name in _PATHS if getattr(run, name)}
    return run.model_copy(update={k: str(Path(v).expanduser().resolve()) for k, v in paths.items()})


def write_app(folder: Path, run: Run) -> None:
    """The app holds no code: it names the installed ServerApp and ClientApp."""
    app = {
        "publisher": "heedful",
        "components": {
            "serverapp": "heedful_server.silo.server:app",
            "clientapp": "heedful_server.silo.client:app",
        },
        "config": run.model_dump(by_alias=True),
    }
    project = {
        "name": "heedful-silos",
        "version": "1.0.0",
        "description": "Trains heedful on each organisation's own file, with DP-SGD",
        "license": "Apache-2.0",
    }
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "pyproject.toml").open("xb") as file:
        tomli_w.dump({"project": project, "tool": {"flwr": {"app": app}}}, file)


def node_arguments(superlink: str, ca: Path | None) -> list[str]:
    try:
        parts = urlsplit(f"//{superlink}")
        if not parts.hostname or not parts.port or parts.path:
            raise ValueError
    except ValueError:
        raise InputError(f"the SuperLink's address must be HOST:PORT, got {superlink!r}") from None
    if ca:
        return ["--superlink", superlink, "--root-certificates", str(ca.resolve(strict=True))]
    return ["--superlink", superlink, *["--insecure"] * is_loopback(parts.hostname)]


def become_link(port: int) -> None:
    """On loopback only: the same port lets anyone, with no login, run code on this machine."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:  # Flower would bury this in its log
        cause = os.strerror(error.errno or 0)
        raise InputError(f"cannot listen on port {port}: {cause}: choose another --port") from None
    options = ["--insecure", "--host", "127.0.0.1", "--port", str(port)]
    command = ["flower-superlink", *options, "--disable-runtime-dependency-installation"]
    os.execvpe(command[0], command, _environment())


def submit(run: Run, port: int) -> None:
    """`flwr run`, with a config of its own: Flower's default one starts its simulation engine."""
    config = {"superlink": {"silos": {"address": f"127.0.0.1:{port}", "insecure": True}}}
    check(run)
    with tempfile.TemporaryDirectory(prefix="heedful-") as home:
        Path(home, "config.toml").write_text(tomli_w.dumps(config), encoding="utf-8")
        write_app(Path(home, "app"), run)
        command = ["flwr", "run", str(Path(home, "app")), "silos", "--stream"]
        if subprocess.run(command, env=_environment() | {"FLWR_HOME": home}).returncode:
            raise HeedfulError(f"no SuperLink on port {port} took the run: start `silo link`")
    done = Result.read(Path(run.out)).rounds if Path(run.out).exists() else 0
    if done < run.rounds:  # `flwr run` succeeds whatever becomes of the run
        kept = (
            f"they are in {run.out}, which resume can go on from" if done else "see the log above"
        )
        raise HeedfulError(f"{done} of {run.rounds} rounds finished: {kept}")


def _environment() -> dict[str, str]:
    """Flower starts its programs by name, so this installation's must come first."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
    return os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"}
