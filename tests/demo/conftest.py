import json
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

HERE = Path(__file__).parent
DEMO = Path(sys.executable).with_name("heedful-demo")
PATIENCE = 90  # seconds; only a failing test waits this long


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {', '.join(missing)}")


class Window:
    """The real app in its own process, used as a person would: by looking, clicking and typing."""

    def __init__(self, command, environment):
        self.environment = environment
        self.process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment,
        )
        self.watchdog = threading.Timer(4 * PATIENCE, self.process.kill)
        self.watchdog.daemon = True
        self.watchdog.start()
        self.look()
        # There is no window manager to give it the keyboard.
        pointer = self.xdotool("mousemove", 5, 5, "getmouselocation")
        self.xdotool("windowfocus", pointer.partition("window:")[2].strip())

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.check_output(command, env=self.environment, text=True, timeout=PATIENCE)

    def look(self):
        """What is on the screen, once the app has nothing left to do."""
        while True:
            print(file=self.process.stdin, flush=True)
            answer = next((line for line in self.process.stdout if line.startswith("@")), None)
            assert answer, "the app has stopped"
            if not (screen := json.loads(answer[1:]))["busy"]:
                return screen

    def texts(self):
        return [label["text"] for label in self.look()["texts"]]

    def shows(self, words):
        return any(words in text for text in self.texts())

    def find(self, words, scroll=0):
        """The label with these words, waiting for it. `scroll` is 1 for down, or -1 for up."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            labels = [label for label in self.look()["texts"] if words in label["text"]]
            if labels:
                return min(labels, key=lambda label: label["text"] != words)
            if scroll:
                self.xdotool("mousemove", 5, 300, "click", 5 if scroll > 0 else 4)
        pytest.fail(f"{words!r} is not among {self.texts()}")

    def tap(self, words, scroll=0):
        label = self.find(words, scroll)
        self.xdotool("mousemove", label["x"], label["y"], "click", "--delay", 1, 1)
        self.look()

    def type(self, text, enter=True):
        self.xdotool("type", "--delay", 2, "--", text)
        if enter:
            self.xdotool("key", "Return")
        self.look()

    def back(self):
        self.xdotool("key", "Escape")
        self.look()

    def clipboard(self):
        read = ["xclip", "-out", "-selection", "clipboard"]
        return subprocess.check_output(read, env=self.environment, text=True)

    def kill(self):
        self.watchdog.cancel()
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="session")
def display():
    need("Xvfb", "xdotool", "xclip")
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "900x1900x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as xvfb:
        yield f":{int(xvfb.stdout.readline())}"
        xvfb.terminate()


@pytest.fixture
def launch(display, tmp_path):
    """Start the app. Within one test, it keeps its data from one start to the next."""
    windows = []

    def start(*options, size="360x640", script=None, python=(sys.executable,), **variables):
        placed = {"KCFG_GRAPHICS_POSITION": "custom", "KCFG_GRAPHICS_MULTISAMPLES": "0"}
        # Tests tap faster than people do.
        placed |= {f"KCFG_POSTPROC_{taps}_TAP_TIME": "0" for taps in ("DOUBLE", "TRIPLE")}
        environment = os.environ | placed | {"DISPLAY": display, "LP_NUM_THREADS": "0"} | variables
        command = [script] if script else [DEMO, "--data", tmp_path / "data", "--size", size]
        windows.append(Window([*python, HERE / "watched.py", *command, *options], environment))
        return windows[-1]

    yield start
    for window in windows:
        if window.process.returncode is None:
            window.kill()


@pytest.fixture(scope="session")
def arm(request, tmp_path_factory):
    """`arm(cpu)` is a program that runs a .pte on that emulated CPU, as runner.cpp describes."""
    need("aarch64-linux-gnu-g++", "qemu-aarch64")
    # 1.5.1 is the first ARM64 wheel whose libraries can be linked without torch.
    wheel = request.config.cache.mkdir("executorch-1.5.1-aarch64") / "executorch"
    if not wheel.exists():
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile"]
        arm64 = ["--platform", "manylinux_2_28_aarch64", "--python-version", "3.11"]
        subprocess.run([*pip, *arm64, "--target", wheel.parent, "executorch==1.5.1"], check=True)
    folder, include, lib = tmp_path_factory.mktemp("arm"), wheel / "include", wheel / "lib"
    libraries = ["", "_backend_xnnpack", "_kernels_optimized", "_threadpool"]
    subprocess.run(
        [
            *("aarch64-linux-gnu-g++", "-std=c++17", "-w", "-DC10_USING_CUSTOM_GENERATED_MACROS"),
            *(f"-I{include}", f"-I{include}/executorch/runtime/core/portable_type/c10"),
            *(HERE / "runner.cpp", "-o", folder / "runner", f"-L{lib}", f"-Wl,-rpath,{lib}"),
            *("-Wl,--no-as-needed", *(f"-lexecutorch{name}" for name in libraries)),
        ],
        check=True,
    )

    def program(cpu):
        qemu = f"qemu-aarch64 -cpu {cpu} -L /usr/aarch64-linux-gnu"
        (folder / cpu).write_text(f'#!/bin/sh\nexec {qemu} "{folder}/runner" "$1"\n')
        (folder / cpu).chmod(0o755)
        return folder / cpu

    return program


@pytest.fixture(scope="session")
def jvm(arm, tmp_path_factory):
    """Environment variables under which pyjnius finds the bridge, and the AAR's stand-in."""
    need("javac")
    classes = tmp_path_factory.mktemp("classes")
    bridge = HERE.parents[1] / "android_demo" / "bridge"
    subprocess.run(["javac", "-d", classes, *HERE.glob("aar/**/*.java")], check=True)
    # Java 8 is what python-for-android compiles to.
    strict = ["--release", "8", "-Xlint:all,-options", "-Werror", "-cp", classes, "-d", classes]
    subprocess.run(["javac", *strict, *bridge.rglob("*.java")], check=True)
    return {"CLASSPATH": str(classes), "PTE_RUNNER": str(arm("cortex-a53"))}
