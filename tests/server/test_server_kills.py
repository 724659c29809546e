"""kill -9 at every point of a first start, of taking an update and of closing a round."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import numpy as np
import pytest

from heedful.learning.task import bundle_id
from heedful.sharing import wire
from heedful_server.rounds import Training
from heedful_server.settings import Settings
from heedful_server.store import Store


@pytest.mark.parametrize("replicas", [1, 2])
def test_no_acknowledged_update_is_lost_or_counted_twice(serve, database, tiny, tmp_path, replicas):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"state": str(tmp_path / "state"), "database": database, "port": port}
    settings |= {"bundle": str(tiny.folder), "cohort": 3, "strategy": "fedavgm"}
    settings |= {"requests_per_minute": 10**6}
    points, script = tmp_path / "points", Path(__file__).with_name("dying_server.py")
    command = [sys.executable, script, points, json.dumps(settings)]
    supervisor = subprocess.Popen(command, start_new_session=True)
    http, deadline = httpx.Client(trust_env=False, verify=False), time.monotonic() + 300
    urls = [f"http://127.0.0.1:{port}"]

    def pause():
        assert supervisor.poll() is None and time.monotonic() < deadline
        time.sleep(0.03)

    def call(path, token="none", payload=None):
        """As a phone behind a load balancer does: until some replica answers."""
        while True:
            for url in urls:
                try:
                    method = "GET" if payload is None else "POST"
                    headers = {"Authorization": f"Bearer {token}"}
                    reply = http.request(method, url + path, content=payload, headers=headers)
                    return reply.raise_for_status()
                except httpx.TransportError:
                    pause()

    try:
        call("/healthz")
        store, bundle = Store(Settings(**settings)), bundle_id(tiny)
        other = serve(strategy="fedavgm", requests_per_minute=10**6) if replicas == 2 else None
        urls += [other.url] if other else []

        def check_in(device):
            reply = call(f"/v1/bundles/{bundle}", store.token(device))
            return wire.read(reply.content, store.key())[0]

        training = Training(tiny, "abuse", strategy="fedavgm")
        weights, state = training.start, b""
        for version, devices in enumerate(("abc", "def", "ghi"), 1):
            changes = []
            for number, device in enumerate(devices):
                offer, payload = check_in(device).offer, bytes([number])
                path = wire.UPDATE.format(bundle=bundle, head="abuse", round=offer.round)
                call("/healthz")
                call(path, store.token(device), payload)
                changes.append(training.decode(payload, offer.seed))
            weights, state = training.aggregate(weights, changes, state)
            while check_in("onlooker").offer.round == offer.round:
                # The healthy replica closes a round that the dying one was killed in the middle of.
                if other and version == 1 and "DELETE FROM updates" in points.read_text():
                    other.settle()
                pause()
            (release,) = check_in("onlooker").releases
            assert release.version == version
            np.testing.assert_allclose(release.weights, weights, atol=1e-4)
    finally:
        os.killpg(supervisor.pid, signal.SIGKILL)
        supervisor.wait()
        http.close()
    site, killed = other or serve(), points.read_text().splitlines()
    assert (site.cohorts(), site.column("SELECT device FROM updates")) == ([3, 3, 3], [])
    assert "aggregating" in killed
    assert any("INSERT INTO receipts > INSERT INTO updates" in point for point in killed)
    assert any("releases > INSERT INTO rounds > COMMIT > done" in point for point in killed)
    store.engine.dispose()
