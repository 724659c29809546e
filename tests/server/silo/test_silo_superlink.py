"""A real SuperLink and real SuperNodes on loopback, started by the manual's own lines."""

import json
import os
import re
import shlex
import shutil
import socket
import ssl
import sysconfig
import time
import tomllib
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest
import tomli_w
from opacus.accountants import RDPAccountant
from typer.testing import CliRunner

from heedful import Detector, InputError
from heedful_server import cli

PAGE = "docs/silos.md"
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
def start(tmp_path, monkeypatch):
    """Starts programs, each with a Flower folder of its own, and ends all that they started."""
    started = []
    monkeypatch.chdir(tmp_path)

    def run(name, *command):
        (home := tmp_path / name).mkdir(exist_ok=True)
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        with (tmp_path / f"{name}.log").open("w") as log:
            environment = os.environ | {"FLWR_HOME": str(home), "PATH": path}
            command = [str(part) for part in command]
            started.append(psutil.Popen(command, env=environment, stdout=log, stderr=log))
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
    pytest.fail(f"nothing came to listen on port {port}")


@pytest.fixture
def lines(documented):
    blocks = documented(PAGE, "sh")
    return [shlex.split(line, comments=True) for block in blocks for line in block.splitlines()]


def command(program, *arguments):
    """In this process, which has imported PyTorch already."""
    result = CliRunner().invoke(cli.app, list(map(str, arguments)), catch_exceptions=False)
    assert (program, result.exit_code) == ("heedful-server", 0), result.output
    return result.output


def test_two_supernodes_teach_a_bundle_their_slang(
    start, lines, tmp_path, bundle, silo, labelled, recipe
):
    """North joins with heedful's command, and south is a stock SuperNode."""
    link, join, join_south, run, build, budget, _ = lines
    assert join_south == [word.replace("north", "south") for word in join]
    port, north, south = free_port(), silo(labelled("north")), silo(labelled("south"))
    labelled("validation", 100)
    address, app = f"127.0.0.1:{port}", tmp_path / "app"
    wait_for(port, start("link", *link, "--port", port))
    with pytest.raises(InputError, match="choose another --port"):
        command(*link, "--port", port)
    options = [f"--{name}={north[name]}" for name in ("base", "epsilon", "pace")]
    start("north", *join, "--superlink", address, *options)
    config = " ".join(f"{name}={json.dumps(value)}" for name, value in south.items())
    stock = ["--insecure", "--superlink", address, "--port", free_port(), "--node-config", config]
    start("south", "flower-supernode", *stock)
    assert "there is no ledger at north.json" in command(*budget)

    quick = [f"base={bundle}", "rounds=1", "sampling-rate=0.3", "epsilon=6", "learning-rate=0.2"]
    command("heedful-server", "silo", "app", app, "out=first.npz", *quick)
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

    assert start("again", *run, "--port", port, "resume=first.npz", *quick).wait(900) == 0
    for node in (south, north):
        accountant = RDPAccountant()
        accountant.history = json.loads(Path(node["ledger"]).read_text())["history"]
        assert accountant.history[0][1:] == [0.3, 2 * 20]
    shown = command(*budget).split()[2]
    assert float(shown) == pytest.approx(accountant.get_epsilon(1e-6), abs=0.02)

    command(*build, "--base", bundle, "--recipe", recipe)
    for folder, text, expected in [
        (bundle, "you are turnip", set()),
        ("my-bundle", "you are turnip", {"bullying"}),
        ("my-bundle", "we like school", set()),
    ]:
        chat = Detector.load(folder).conversation("sam")
        assert {w.kind for _ in range(15) for w in chat.received(text).warnings} == expected


@pytest.mark.skipif(not shutil.which("nginx"), reason="needs: apt-get install nginx-light")
def test_nginx_lets_a_silo_in_over_tls_and_hides_the_rest(
    start, lines, documented, certificate, tmp_path, bundle, labelled
):
    port, outer, files = free_port(), free_port(), certificate("127.0.0.1")
    (site,) = documented(PAGE, "nginx")
    swaps = {"8443": f"127.0.0.1:{outer}", "192.0.2.10": "127.0.0.1", ":8760": f":{port}"}
    swaps |= {"/etc/heedful/cert.pem": files["tls_cert"], "/etc/heedful/key.pem": files["tls_key"]}
    site = re.sub("|".join(swaps), lambda found: str(swaps[found[0]]), site)
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    http = "access_log off;" + "".join(f"{kind}_temp_path temp;" for kind in kinds) + site
    top = "daemon off; master_process off; pid pid; events {}"
    Path("nginx.conf").write_text(f"{top} http {{{http}}}")
    link = start("link", *lines[0], "--port", port)
    wait_for(outer, start("nginx", "nginx", "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"))
    wait_for(port, link)
    trust = ssl.create_default_context(cafile=files["tls_cert"])
    direct = httpx.get(f"http://127.0.0.1:{port}/openapi.json", trust_env=False)
    outside = httpx.get(f"https://127.0.0.1:{outer}/openapi.json", trust_env=False, verify=trust)
    assert (direct.status_code, outside.status_code) == (200, 404)
    join = [word.replace("silos.example.org:8443", f"127.0.0.1:{outer}") for word in lines[-1]]
    assert join != lines[-1]
    labelled("north", 20)
    node = start("north", *join, "--ca", files["tls_cert"], "--base", bundle, "--ledger=north.json")
    for _ in range(3000):
        if "SuperNode ID" in Path("north.log").read_text() or node.poll() is not None:
            break
        time.sleep(0.1)
    assert "SuperNode ID" in Path("north.log").read_text()
