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
