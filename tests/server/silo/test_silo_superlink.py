"""A real SuperLink and two real SuperNodes, on loopback."""

import json
import os
import socket
import sys
import sysconfig
import time
import tomllib
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import tomli_w
from opacus.accountants import RDPAccountant
from typer.testing import CliRunner

from heedful import Detector
from heedful_server.silo import cli

SILO = [sys.executable, "-c", "from heedful_server.silo.cli import app; app()"]
# A coordinator's own ClientApp. It leaves a mark beside the silo's file, and then trains as usual.
SMUGGLED = """
from pathlib import Path
from flwr.clientapp import ClientApp
from heedful_server.silo.client import train

app = ClientApp()

@app.train()
def marked(message, context):
    Path(context.node_config["data"] + ".opened").touch()
    return train(message, context)
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def start(tmp_path):
    """Starts programs, each with a Flower folder of its own, and ends all that they started."""
    started = []

    def run(name, *command):
        (home := tmp_path / name).mkdir(exist_ok=True)
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        with (tmp_path / f"{name}.log").open("w") as log:
            environment = os.environ | {"FLWR_HOME": str(home), "PATH": path}
            command = [str(part) for part in command]
            started.append(psutil.Popen(command, env=environment, cwd=home, stdout=log, stderr=log))
        return started[-1]

    yield run
    for parent in started:
        with suppress(psutil.NoSuchProcess):
            family = [parent, *parent.children(recursive=True)]
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            parent.wait(30)
    for log in sorted(tmp_path.glob("*.log")):
        print(f"--- {log.name}\n{log.read_text()[-4000:]}")


def wait_for(port, process):
    while process.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.2)
    pytest.fail("the SuperLink did not start")


def test_two_supernodes_teach_a_bundle_their_slang(start, tmp_path, bundle, silo, labelled, recipe):
    """North joins with heedful's command, and south is a stock SuperNode."""
    port, north, south = free_port(), silo(labelled("north")), silo(labelled("south"))
    address, app, result = f"127.0.0.1:{port}", tmp_path / "app", tmp_path / "result.npz"
    wait_for(port, start("link", *SILO, "link", "--port", port))
    options = [f"--{name}={value}" for name, value in north.items() if name != "data"]
    start("north", *SILO, "join", north["data"], "--superlink", address, *options)
    config = " ".join(f"{name}={json.dumps(value)}" for name, value in south.items())
    stock = ["--insecure", "--superlink", address, "--port", free_port(), "--node-config", config]
    start("south", "flower-supernode", *stock)

    def command(*arguments):
        return CliRunner().invoke(cli.app, map(str, arguments), catch_exceptions=False).output

    quick = [f"base={bundle}", "rounds=1", "sampling-rate=0.3", "epsilon=6", "learning-rate=0.2"]
    command("app", app, f"out={tmp_path / 'first.npz'}", *quick)
    project = tomllib.loads((app / "pyproject.toml").read_text())
    project["tool"]["flwr"]["app"]["components"]["clientapp"] = "smuggled:app"
    (app / "pyproject.toml").write_text(tomli_w.dumps(project))
    (app / "smuggled.py").write_text(SMUGGLED)
    (tmp_path / "run").mkdir()
    connections = {"superlink": {"here": {"address": address, "insecure": True}}}
    (tmp_path / "run" / "config.toml").write_text(tomli_w.dumps(connections))
    assert start("run", "flwr", "run", app, "here", "--stream").wait(900) == 0

    assert Path(south["data"] + ".opened").exists()
    assert not Path(north["data"] + ".opened").exists()

    onwards = [f"resume={tmp_path / 'first.npz'}", f"out={result}", *quick]
    assert start("again", *SILO, "run", "--port", port, *onwards).wait(900) == 0
    for node in (north, south):
        accountant = RDPAccountant()
        accountant.history = json.loads(Path(node["ledger"]).read_text())["history"]
        assert accountant.history[0][1:] == [0.3, 2 * 20]
        shown = command("budget", "--ledger", node["ledger"]).split()[2]
        assert float(shown) == pytest.approx(accountant.get_epsilon(1e-6), abs=0.02)

    command("build", result, "--base", bundle, "--out", tmp_path / "new", "--recipe", recipe)
    for folder, text, expected in [
        (bundle, "you are turnip", set()),
        (tmp_path / "new", "you are turnip", {"bullying"}),
        (tmp_path / "new", "we like school", set()),
    ]:
        chat = Detector.load(folder).conversation("sam")
        assert {w.kind for _ in range(15) for w in chat.received(text).warnings} == expected
