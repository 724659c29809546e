"""The server's cost beside a stock SuperLink's, on loopback: python benchmarks/server.py [PLAN]"""

import os
import socket
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from heedful.bundle import Bundle
from heedful.learning.task import bundle_id
from heedful.sharing import Server, wire
from heedful_server.settings import Settings
from heedful_server.store import Store
from heedful_server.trial.community import messages

DEVICES, WIDTH = 10_000, Bundle().manifest.dimension + 1
LINK_ROUNDS, NODES = 5, 2

APP = f"""
import pathlib, time, numpy as np
from flwr.app import ArrayRecord, Message, MetricRecord, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp import ServerApp
from flwr.serverapp.strategy import FedAvg

client = ClientApp()
server = ServerApp()

@client.train()
def train(message, context):
    reply = dict(arrays=message.content["arrays"], metrics=MetricRecord({{"num-examples": 1}}))
    return Message(RecordDict(reply), reply_to=message)

@server.main()
def main(grid, context):
    def mark(round, arrays):
        pathlib.Path(context.run_config["marks"], str(round)).touch()

    head = ArrayRecord([np.zeros({WIDTH}, np.float32)])
    FedAvg(fraction_evaluate=0).start(grid, head, {LINK_ROUNDS + 1}, evaluate_fn=mark)
    time.sleep(5)
"""
PROJECT = """
[project]
name = "echo"
version = "1.0.0"
description = "Sends a head back unchanged"
dependencies = []
[tool.flwr.app]
publisher = "heedful"
[tool.flwr.app.components]
serverapp = "echo:server"
clientapp = "echo:client"
[tool.flwr.app.config]
marks = "{marks}"
"""


@contextmanager
def running(command, **options):
    process = psutil.Popen(list(map(str, command)), stdout=sys.stderr, **options)
    try:
        yield process
    finally:
        for member in family(process) if process.poll() is None else ():
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


def family(process):
    return [process, *process.children(recursive=True)]


def cpu(processes):
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def until(ready):
    deadline = time.monotonic() + 500
    while not ready():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.2)


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


def superlink(folder):
    """CPU seconds an update, after a first round, in the link alone and with its ServerApp."""
    port, app = free_port(), folder / "app"
    app.mkdir()
    (app / "echo.py").write_text(APP)
    (app / "pyproject.toml").write_text(PROJECT.format(marks=folder))
    address = f"127.0.0.1:{port}"
    (folder / "config.toml").write_text(f'[superlink.here]\naddress = "{address}"\ninsecure = true')

    def start(*command, home=folder):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return running(command, env=os.environ | {"FLWR_HOME": str(home), "PATH": path})

    def node(name):
        options = "--insecure", "--superlink", address, "--host", "127.0.0.1", "--port", free_port()
        return start("flower-supernode", *options, home=folder / name)

    options = "--insecure", "--disable-runtime-dependency-installation", "--host", "127.0.0.1"
    with start("flower-superlink", *options, "--port", port) as link:
        until(lambda: listens(port))
        with node("first"), node("second"), start("flwr", "run", app, "here") as run:
            assert run.wait() == 0
            readings = []
            for round in (1, LINK_ROUNDS + 1):
                until((folder / str(round)).exists)
                readings.append([cpu([link]), cpu(family(link))])
    return np.diff(readings, axis=0)[0] / (LINK_ROUNDS * NODES)


def gateway(folder, plan):
    """One round. Each device checks in, then sends an update, each on a new connection."""
    port, state, validation = free_port(), folder / "state", folder / "validation.csv"
    rows = [f"{text.replace(',', '')},{hurt}" for part in messages() for text, hurt in part]
    validation.write_text("\n".join(["text,label", *rows]))
    options = ["--state", state, "--port", port, "--cohort", DEVICES, "--plan", plan]
    options += ["--validation", validation]
    with running([sys.executable, "-m", "heedful_server", "run", *options]) as server:
        until(lambda: listens(port))
        store, bundle = Store(Settings(state=state)), bundle_id(Bundle())
        key, random = store.key(), np.random.default_rng(0)

        def check_in(name):
            client = Server(f"http://127.0.0.1:{port}", store.token(str(name)), key)
            return client, wire.read(client.request(wire.CHECK_IN.format(bundle=bundle)), key)[0]

        def device(number):
            client, reply = check_in(number)
            payload = bytes([number % 16])
            if plan == "dp-sgd":
                payload = reply.offer.plan.encode(random.normal(size=WIDTH))
            path = wire.UPDATE.format(bundle=bundle, head="abuse", round=reply.offer.round)
            receipt = client.request(path, payload)
            assert wire.read_receipt(receipt).receipt == "counted"

        round, began, before = check_in("first")[1].offer.round, time.monotonic(), cpu([server])
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(device, range(DEVICES)))
        until(lambda: check_in(time.time())[1].offer.round != round)
        status = Path(f"/proc/{server.pid}/status").read_text()
        peak = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
        return (cpu([server]) - before) / DEVICES, peak, time.monotonic() - began


def main(plan="whole-device"):
    with tempfile.TemporaryDirectory() as name:
        alone, whole = superlink(Path(name))
        each, peak, seconds = gateway(Path(name), plan)
    print(f"SuperLink: {alone * 1e3:.0f} ms an update; {whole * 1e3:.0f} with its ServerApp")
    print(
        f"{plan}: {each * 1e3:.2f} ms an update, 1/{alone / each:.0f} of the link alone, "
        f"1/{whole / each:.0f} of both; {DEVICES:,} in {seconds:.0f} s; peak {peak:.0f} MB"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
