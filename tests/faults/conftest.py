import copy
import subprocess
import sys
from contextlib import suppress

import pytest

from heedful import Detector, StateError


@pytest.fixture(scope="session")
def pristine():
    return Detector.load()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def load(pristine, folder):
    """Opens a detector on `folder`, as a restart would, without loading the encoder again."""
    opened = []

    def load(state_dir=folder):
        opened.append(Detector(copy.copy(pristine.model), pristine.settings, state_dir))
        return opened[-1]

    yield load
    for detector in opened:
        with suppress(StateError):
            detector.close()


@pytest.fixture(scope="session")
def threat():
    return "i am going to beat you up after school"


@pytest.fixture(scope="session")
def insult():
    return "you are a stupid worthless idiot"


@pytest.fixture(scope="session")
def child():
    """Runs code in a process that has 1 GiB and a minute of CPU time, however busy the machine."""
    pytest.importorskip("resource", reason="it caps a process with setrlimit")
    caps = (
        "import os, resource, sys\n"
        "os.environ['OPENBLAS_NUM_THREADS'] = '1'\n"  # each thread would reserve memory
        "resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))\n"
        "resource.setrlimit(resource.RLIMIT_CPU, (60, 60))\n"
    )

    def child(code, *arguments, status=0):
        command = [sys.executable, "-c", caps + code, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == status, done.stderr[-2000:]
        return done.stdout

    return child
