import json
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from heedful import Detector

SAMPLE = Path(__file__).with_name("format-1.zip")
TEXT = "See you at the station on Saturday!"


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"),
    reason="it needs an x86 machine with qemu-user",
)
@pytest.mark.parametrize("bundle", [[SAMPLE], []], ids=["stored", "default"])
def test_scores_are_the_same_on_a_processor_whose_int8_kernels_overflow(bundle):
    code = "import json, sys, heedful as h; "
    code += "print(json.dumps(h.Detector.load(*sys.argv[2:]).score(sys.argv[1:2])))"
    command = ["qemu-x86_64", "-cpu", "Haswell", sys.executable, "-c", code, TEXT, *bundle]
    emulated = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert emulated[0] == pytest.approx(Detector.load(*bundle).score([TEXT])[0], abs=0.002)
