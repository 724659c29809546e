import subprocess
import sys

import pytest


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
