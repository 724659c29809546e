import subprocess
import sys

import pytest

from heedful import WholeDevice
from heedful.learning.task import Task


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


@pytest.fixture
def spent(load, threat):
    """State with a warning, an answer, and a budget that has been spent."""
    with load() as detector:
        detector.conversation("old").received(threat)
        detector.conversation("old").message_feedback(threat, hurt=True)
        detector.opt_in()
        device = detector.device
        task = Task(device.bundle_id, 1, "abuse", WholeDevice(), device.head("abuse"), b"seed")
        assert device.answer(task, now=True)

    def is_intact(detector):
        status = detector.privacy()
        kept = bool(detector.conversation("old").warnings)
        return (kept, status.feedback, status.remaining, status.damaged) == (True, 1, 0, False)

    return is_intact
