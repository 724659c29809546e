"""As much of Android as a desktop can run: ARM64, the Java bridge, and the staged folder."""

import configparser
import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pytest

from heedful import Detector
from heedful.bundle import DEFAULT, PTE
from heedful_export.building.drift import sample_texts

ANDROID = Path(__file__).parents[2] / "android_demo"
_spec = configparser.ConfigParser()
_spec.read(ANDROID / "buildozer.spec")
SPEC = _spec["app"]
I8MM = "max,sme=off,sve=off"  # qemu's nearest to a recent phone, which has other int8 kernels
TEXTS = [
    "hi",
    "see you at practice tomorrow 🎉",
    "nobody likes you, loser",
    "that was a bit stupid of you",
    "don't tell your parents that we talk",
    "which school do you go to?",
    "we went to the lake on Sunday and it rained all day, so we played cards " * 3,
    *sample_texts(int(os.environ.get("HEEDFUL_ARM_LINES", 93))),
]


def table(scores):
    return np.array([list(signals.values()) for signals in scores])


@pytest.fixture(scope="module")
def on_x86():
    detector = Detector.load(runtime="executorch")
    return table(detector.score([text])[0] for text in TEXTS)


def stage(*options):
    command = [sys.executable, "-S", ANDROID / "stage.py", *options]
    return subprocess.run(command, capture_output=True, text=True)


def in_a_clone(folder, script):
    built = shutil.ignore_patterns("staged", "bin", ".buildozer")
    shutil.copytree(ANDROID, folder / "android_demo", ignore=built)
    (folder / "sdk").symlink_to(ANDROID.with_name("sdk"))
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"}
    subprocess.run(["bash", "-ec", script], cwd=folder, env=path, check=True)


@pytest.mark.parametrize("cpu", ["cortex-a53", "cortex-a76", I8MM])
def test_the_shipped_pte_on_arm64_matches_x86_through_the_java_bridge(cpu, arm, jvm, on_x86):
    # Many threads at once, because the AAR reuses its output buffer.
    script = (
        "import json, sys; from concurrent.futures import ThreadPoolExecutor\n"
        "from heedful import Detector\n"
        "detector = Detector.load(runtime='android')\n"
        "score = lambda text: detector.score([text])[0]\n"
        "print(json.dumps(list(ThreadPoolExecutor(4).map(score, json.load(sys.stdin)))))"
    )
    environment = os.environ | jvm | {"PTE_RUNNER": str(arm(cpu))}
    command = [sys.executable, "-c", script]
    printed = subprocess.check_output(command, input=json.dumps(TEXTS).encode(), env=environment)
    on_arm = table(json.loads(printed))
    print(f"{cpu}, {len(TEXTS)} messages: at most {np.abs(on_arm - on_x86).max():g} apart")
    assert np.ptp(on_x86) > 0.5
    # Any difference in the last digit would, on a rare message, grow to more than 0.01.
    np.testing.assert_array_equal(on_arm, on_x86)


def test_an_app_without_the_bridge_is_told_what_to_add(jvm):
    script = "from heedful import Detector; Detector.load(runtime='android')"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "BundleError: cannot find the Java class org.heedful.Encoder: add" in done.stderr


def test_the_staged_app_runs_with_only_the_packages_in_the_spec(documented, launch, jvm, tmp_path):
    staged, packages = tmp_path / "android_demo/staged", tmp_path / "packages"
    lines = documented("docs/android.md", "sh")[0].splitlines()
    in_a_clone(tmp_path, "\n".join(x for x in lines if x.startswith(("cd ", "python stage.py"))))
    assert list(staged.rglob(PTE)) and not list(staged.rglob("*.onnx"))
    extensions = {path.suffix[1:] for path in staged.rglob("*")} - {""}
    assert extensions <= set(SPEC["source.include_exts"].split(","))
    # python-for-android ships optimised bytecode, and no source.
    subprocess.run([sys.executable, "-OO", "-m", "compileall", "-qb", staged], check=True)
    for source in staged.glob("*/**/*.py"):
        source.unlink()

    named = {name.partition("==")[0] for name in SPEC["requirements"].split(",")}
    from_recipes = {"cffi", "filetype"}  # what those of cryptography and Kivy bring
    packages.mkdir()
    for package in map(distribution, named - {"python3", "sqlite3", "android"} | from_recipes):
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            (packages / top).symlink_to(package.locate_file(top))

    path = f"{staged}{os.pathsep}{packages}"
    variables = jvm | {"PYTHONPATH": path, "ANDROID_PRIVATE": str(tmp_path)}
    bare = (sys.executable, "-S")  # no site-packages
    every_module = "import heedful as h, heedful.chats; [getattr(h, name) for name in h.__all__]"
    subprocess.run([*bare, "-c", every_module], env=os.environ | variables, check=True)
    window = launch(script=staged / "main.py", python=bare, **variables)
    for label in ("New chat", "Start", "<swap>"):
        window.tap(label)
    window.type("see you at practice")
    window.type("you are a stupid ugly loser")
    assert window.shows("see you at practice") and window.shows("This may hurt")
    for label in ("see you at practice", "It was fine", "<back>", "<back>", "<lock>"):
        window.tap(label)
    assert window.shows("1 on this phone")


def test_the_manuals_staging_for_kotlin_can_be_repeated(documented, tmp_path):
    (main := tmp_path / "MY_APP/app/src/main").joinpath("java").mkdir(parents=True)
    (block,) = (block for block in documented("docs/android.md", "sh") if "MY_APP" in block)
    in_a_clone(tmp_path, block * 2)
    assert [path.name for path in (main / "heedful").glob("[!.]*")] == ["heedful"]
    assert (main / "java/org/heedful/Encoder.java").exists()


def test_staging_never_empties_a_folder_that_it_did_not_make(tmp_path):
    (tmp_path / "mine.py").write_text("precious")
    assert "holds other files" in stage("--out", tmp_path).stderr
    assert (tmp_path / "mine.py").read_text() == "precious"


@pytest.mark.parametrize(
    ("log", "permission", "verdict"),
    [
        ("heedful is ready", "INTERNET", "smoke test passed"),
        ("heedful is ready", "CAMERA", "it asks for android.permission.CAMERA"),
        ("heedful is ready Traceback", "INTERNET", "Python raised an exception"),
        ("", "INTERNET", "the app did not start"),
    ],
)
def test_the_smoke_script_judges_what_adb_tells_it(tmp_path, log, permission, verdict):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/demo-debug.apk").touch()
    phone = f"""
        sleep() {{ :; }}
        adb() {{ case $* in
          logcat*) echo "{log}" ;;
          *pidof*) echo 42 ;;
          *dumpsys*) printf '%s\\n' "requested permissions:" android.permission.{permission} ;;
        esac }}
        source "$0"
    """
    command = ["bash", "-c", phone, shutil.copy(ANDROID / "smoke.sh", tmp_path)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert verdict in done.stdout + done.stderr and (done.returncode == 0) == ("passed" in verdict)


def test_staging_refuses_a_bundle_from_another_executorch(tmp_path):
    manifest = json.loads((DEFAULT / "manifest.json").read_text())
    manifest["runtimes"]["executorch"] = "9.9.9"
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    (tmp_path / PTE).touch()
    assert "change it to 9.9.9" in stage("--bundle", tmp_path, "--out", tmp_path / "out").stderr


def test_the_spec_asks_only_for_the_network_and_allows_no_backup():
    assert SPEC["android.permissions"] == "android.permission.INTERNET"
    assert not SPEC.getboolean("android.allow_backup")
    files = ("icon.filename", "android.add_src", "android.res_xml")
    assert all((ANDROID / SPEC[name]).exists() for name in files)
