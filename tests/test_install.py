"""The base install, as a user gets it. These tests fetch its dependencies with pip."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NO_SOCKETS = """\
import os, sys

def refuse(event, arguments):
    if event.startswith("socket."):
        os._exit(97)  # an exception could be caught

sys.addaudithook(refuse)
"""


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


def install(folder, requirement):
    """A fresh environment outside the checkout, in which opening a socket ends the process."""
    venv.create(folder / "venv", symlinks=True)
    programs = folder / "venv" / "bin"
    pip("--python", programs / "python", "install", "--no-compile", requirement)
    (folder / "sitecustomize.py").write_text(NO_SOCKETS)
    shutil.copy(ROOT / "examples" / "bullying.txt", folder)
    shutil.copy(ROOT / "tests/sdk/bundles/format-1.zip", folder / "heads.zip")
    (folder / "rows.csv").write_text("text,label\nsee you soon,0\nnobody likes you,1\n")
    options = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(folder)}, "text": True}

    def run(program, *arguments):
        return subprocess.run([programs / program, *arguments], capture_output=True, **options)

    return run


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return install(folder, next(folder.glob("heedful-*.whl")))


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("needs git, and a clone")
    return install(tmp_path_factory.mktemp("git"), f"git+{ROOT.as_uri()}")


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_scan_works_with_no_torch_and_no_socket(request, source):
    run = request.getfixturevalue(source)
    assert run("python", "-c", "import socket; socket.socket()").returncode == 97
    for module in ("torch", "transformers"):
        assert "ModuleNotFoundError" in run("python", "-c", f"import {module}").stderr
    done = run("heedful", "scan", "bullying.txt")
    assert (done.returncode, done.stderr) == (0, "")
    assert "arning at message" in done.stdout


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("heedful scan bullying.txt --runtime executorch", "export"),
        ("heedful-export build encoder heads.zip --out bundle", "export"),
        ("heedful-server key", "server"),
        ("heedful-demo --screenshot chat.png", "demo"),
        ("heedful-research simulate --data rows.csv", "simulate"),
    ],
)
def test_a_command_without_its_extra_says_how_to_install_it(from_wheel, command, extra):
    assert from_wheel(command.split()[0], "--help").returncode == 0
    done = from_wheel(*command.split())
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert "pip install" in line
    assert f"[{extra}]" in line
