"""A tiny real bundle, both databases, and real servers on loopback."""

import copy
import datetime
import glob
import ipaddress
import itertools
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx
import numpy as np
import psycopg
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from onnx import TensorProto, helper, numpy_helper, save
from sqlalchemy import text

import heedful_server  # noqa: F401  (turns telemetry off)
from heedful import Detector
from heedful.bundle import Bundle, seal
from heedful.manifest import Manifest
from heedful.sharing import wire
from heedful_server.local import local_server

WORDS = ["idiot", "haha", "turnip", "beast", "you", "are", "hello"]
SIGNALS = ["abuse", "joy", "secrecy"]
WIDTH = len(WORDS) + 1  # a feature for each word, and one that only public examples have
WINDOW_WIDTH = 6 * len(SIGNALS) + 5


def build_bundle(folder, seed=0):
    """Its features say which words a message has. It knows "idiot", but not the slang."""
    folder.mkdir()
    (folder / "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *WORDS]))
    spelling = {"lowercase": True, "words": "", "lookalikes": {}}
    (folder / "spelling.json").write_text(json.dumps(spelling))
    table = np.vstack([np.zeros((4, WIDTH)), np.eye(len(WORDS), WIDTH)]).astype(np.float32)
    nodes = [
        helper.make_node("Gather", ["table", "tokens"], ["rows"]),
        helper.make_node("ReduceMax", ["rows"], ["features"], axes=[0], keepdims=0),
        helper.make_node("Constant", [], ["overflows"], value=numpy_helper.from_array(np.False_)),
    ]
    tokens = helper.make_tensor_value_info("tokens", TensorProto.INT64, ["length"])
    features = helper.make_tensor_value_info("features", TensorProto.FLOAT, [WIDTH])
    overflows = helper.make_tensor_value_info("overflows", TensorProto.BOOL, [])
    weights = [numpy_helper.from_array(table, "table")]
    graph = helper.make_graph(nodes, "words", [tokens], [features, overflows], weights)
    opset = [helper.make_opsetid("", 17)]
    save(helper.make_model(graph, opset_imports=opset, ir_version=8), folder / "encoder.onnx")

    # Public examples are told apart by a feature that no chat has, and by a wide margin. So noise
    # never fails the public test, and a test that wants a failure has to cause one.
    heads = {name: np.zeros(WIDTH + 1) for name in SIGNALS}
    heads["abuse"][[0, 3, -2, -1]] = 6, 1, 1000, -1
    heads["joy"][[1, -1]] = 10, -5
    heads["secrecy"][-1] = -20
    heads |= {kind: np.zeros(WINDOW_WIDTH + 1) for kind in ("bullying", "grooming")}
    heads["bullying"][[2, 3, -1]] = 1000, 3, -1.5
    heads["grooming"][-1] = -20
    random, labels, public = np.random.RandomState(seed), np.arange(100) % 2, {}
    for head, margin in (("abuse", WIDTH - 1), ("bullying", 2)):
        rows = random.uniform(0, 1, (100, len(heads[head]) - 1))
        rows[:, margin] = labels - 0.5
        public |= {f"{head}.features": rows, f"{head}.labels": labels}
    np.savez(folder / "heads.npz", **heads)
    np.savez(folder / "warmup.npz", **public)
    manifest = Manifest(
        encoder=f"words-{seed}",
        pooling="mean",
        dimension=WIDTH,
        max_tokens=64,
        signals=SIGNALS,
        thresholds={"balanced": {"bullying": 0.5, "grooming": 0.5}},
        probe_tokens=[2, 4, 3],
        probe_features=table[4].tolist(),
    )
    seal(folder, manifest)
    return Bundle(folder)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return build_bundle(tmp_path_factory.mktemp("bundles") / "tiny")


@pytest.fixture(scope="session")
def newer(tmp_path_factory):
    return build_bundle(tmp_path_factory.mktemp("bundles") / "newer", seed=1)


@pytest.fixture(scope="session")
def postgresql():
    """A cluster of our own, which listens on a socket in its folder and on no port."""
    found = glob.glob("/usr/lib/postgresql/*/bin/pg_ctl") or [shutil.which("pg_ctl")]  # noqa: PTH207
    if not found[-1]:
        pytest.skip("PostgreSQL is not installed: apt-get install postgresql")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory(prefix="heedful-pg-", dir="/tmp") as folder:
        if user:
            shutil.chown(folder, user)

        def pg_ctl(*arguments):
            command = [found[-1], "--silent", "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, timeout=120)

        pg_ctl("init", "-o", "--username=heedful --auth=trust --no-sync --no-locale -E UTF8")
        options = f"-k {folder} -c listen_addresses= -c fsync=off"
        pg_ctl("start", "-l", f"{folder}/log", "-o", options)
        yield folder
        pg_ctl("stop", "-m", "immediate")


_numbers = itertools.count()


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    """The `database` setting. A test that asks for it runs on both."""
    if request.param == "sqlite":
        return None
    folder, name = request.getfixturevalue("postgresql"), f"test{next(_numbers)}"
    with psycopg.connect(host=folder, user="heedful", dbname="postgres", autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    return f"postgresql://heedful@/{name}?host={folder}"


class Site:
    """A running server, with short ways to call it and to look into its database."""

    def __init__(self, local, http):
        self.local, self.http, self.store = local, http, local.store
        self.url, self.enrol, self.settle = local.url, local.enrol, local.settle
        self.track, self.gate = next(iter(local.gateway.tracks.trained.values()))
        self.login = ("operator", local.password)

    def headers(self, device):
        return {"Authorization": f"Bearer {self.store.token(device)}"}

    def get(self, device, bundle=None):
        path = f"/v1/bundles/{bundle or self.track.bundle}"
        return self.http.get(path, headers=self.headers(device))

    def check_in(self, device, bundle=None):
        return wire.read(self.get(device, bundle).raise_for_status().content, self.local.key)[0]

    def post(self, device, payload=b"\1", round=None, head=None, bundle=None):
        if round is None:
            with self.store.engine.connect() as connection:
                round = self.track.open_round(connection)
        bundle, head = bundle or self.track.bundle, head or self.track.head
        path = f"/v1/bundles/{bundle}/heads/{head}/rounds/{round}"
        return self.http.post(path, content=payload, headers=self.headers(device))

    def fill(self, *devices, payload=b"\1"):
        for device in devices:
            assert self.post(device, payload).json() == {"receipt": "counted"}
        self.settle()

    def column(self, query):
        with self.store.engine.connect() as connection:
            return connection.scalars(text(query)).all()

    def cohorts(self):
        return self.column("SELECT cohort FROM rounds WHERE closed IS NOT NULL ORDER BY id")


@pytest.fixture
def serve(request, tmp_path, tiny, monkeypatch):
    """Starts servers on one state folder. Rounds close when the test calls `settle`."""
    monkeypatch.setattr("heedful_server.serving.TICK", 600)
    database = request.getfixturevalue("database") if "database" in request.fixturenames else None
    usual = {"state": tmp_path / "state", "database": database, "bundle": tiny.folder, "cohort": 3}
    with ExitStack() as stack:

        def start(**settings):
            local = stack.enter_context(local_server(**(usual | settings)))
            http = httpx.Client(base_url=local.url, trust_env=False, verify=False, timeout=60)
            return Site(local, stack.enter_context(http))

        yield start


@pytest.fixture
def phone(tmp_path, tiny):
    """Makes real detectors, each with its own state. The same name opens the same state again."""
    loaded = Detector.load(tiny.folder)
    with ExitStack() as stack:

        def start(name="phone", opt_in=True, **options):
            state = Path(tmp_path, "phones", name)
            detector = Detector(copy.copy(loaded.model), loaded.settings, state_dir=state)
            if opt_in:
                detector.opt_in(**options)
            return stack.enter_context(detector)

        yield start


@pytest.fixture
def validation(tmp_path):
    """Writes validation data for the tiny bundle, with so many rows of each label."""

    def write(each):
        rows = ["you idiot,1", "are beast,0", "are turnip,1", "hello,0"] * each
        (tmp_path / "validation.csv").write_text("\n".join(["text,label", *rows[: 2 * each]]))
        return tmp_path / "validation.csv"

    return write


@pytest.fixture
def certificate(tmp_path):
    """Makes the TLS settings of a server that has signed its own certificate, for an address."""

    def make(address):
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
        name, hour = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(hours=1)
        names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
        builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - hour, now + hour)
        signed = builder.add_extension(names, False).sign(key, hashes.SHA256())
        pem, pkcs8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
        files = {"tls_cert": tmp_path / f"{address}.crt", "tls_key": tmp_path / f"{address}.key"}
        files["tls_cert"].write_bytes(signed.public_bytes(pem))
        files["tls_key"].write_bytes(key.private_bytes(pem, pkcs8, serialization.NoEncryption()))
        return files

    return make
