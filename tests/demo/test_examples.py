import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import heedful_demo
from heedful.bundle import DEFAULT
from heedful.chats import read_chats

EXAMPLES = Path(heedful_demo.__file__).with_name("examples")
BANNER, AMBER = (4, 80), (0xFF, 0xF1, 0xD0)


def demo(tmp_path, *options, **variables):
    """Run the command as on a server: no screen, no clipboard tool, and an empty home folder."""
    home = tmp_path / "home"
    home.mkdir(exist_ok=True)
    command = [Path(sys.executable).with_name("heedful-demo"), *options]
    variables |= {"HOME": str(home), "PATH": str(home)}
    return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=variables)


@pytest.mark.parametrize(
    ("example", "kinds"),
    [
        ("friendly", set()),
        ("bullying", {"bullying"}),
        ("contact-risk", {"grooming"}),
        ("group", {"bullying"}),
    ],
)
def test_each_example_raises_the_warning_that_it_is_named_for(load, example, kinds):
    (messages,) = read_chats(EXAMPLES / f"{example}.txt").values()
    summary = load(None).conversation(example).replay(messages)
    assert {warning.kind for warning in summary.warnings} == kinds


def test_the_manuals_replay_saves_its_last_frame_and_keeps_no_chat(documented, tmp_path):
    (tmp_path / "android_demo").symlink_to(EXAMPLES.parents[1])
    (line,) = (block for block in documented("docs/demo.md", "sh") if "--replay" in block)
    done = demo(tmp_path, *shlex.split(line)[1:])
    assert (done.returncode, done.stderr) == (0, "")
    frame = Image.open(tmp_path / "warning.png").convert("RGB")
    assert frame.size == (390, 780)
    assert frame.getpixel(BANNER) == AMBER  # the banner, so the frame is the right way up
    assert not list((tmp_path / "home").rglob("*.sqlite*"))


def test_another_bundle_decides_the_warnings(tmp_path):
    bundle, png = shutil.copytree(DEFAULT, tmp_path / "bundle"), tmp_path / "frame.png"
    manifest = json.loads((bundle / "manifest.json").read_text())
    (bundle / "manifest.json").write_text(json.dumps(manifest | {"skepticism": 10}))
    demo(tmp_path, "--bundle", bundle, "--replay", EXAMPLES / "bullying.txt", "--screenshot", png)
    assert Image.open(png).convert("RGB").getpixel(BANNER) != AMBER


def test_the_demo_imports_only_the_public_interface():
    sources = "".join(path.read_text("utf-8") for path in EXAMPLES.parent.rglob("*.py"))
    modules = set(re.findall(r"(?:from|import) (heedful(?:\.[\w.]+)?)\s", sources))
    assert modules == {"heedful", "heedful.chats", "heedful.command"}  # the last is for the CLI


def test_a_list_builds_only_the_rows_in_view_and_long_text_is_cut_between_words():
    subprocess.run([sys.executable, Path(__file__).with_name("scrolled.py")], check=True)


def test_awkward_messages_are_drawn(tmp_path):
    texts = ["a" * 70_000, "x\\n" * 5000, "\\u0000\\ud800 \\u202e", "\\u200d", "你好 مرحبا", "[b"]
    lines = [f'{{"sender": "[i]\\u0000", "text": "{text}"}}\n' for text in texts]
    (tmp_path / "odd.jsonl").write_text("".join(lines), encoding="utf-8")
    done = demo(tmp_path, "--replay", tmp_path / "odd.jsonl", "--screenshot", tmp_path / "odd.png")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--size", "big"], "--size must be like"),
        (["--replay", "absent.txt"], "absent.txt"),
        (["--bundle", "absent", "--screenshot", "x.png"], "absent has no manifest.json"),
        (["--me", "Ann"], "pass the export as --replay"),
        (["--screenshot", "absent/x.png"], "a folder that exists"),
        ([], "there is no screen"),
    ],
)
def test_a_mistake_is_one_line(tmp_path, options, cause):
    done = demo(tmp_path, *options)
    assert done.returncode == 1 and cause in done.stderr and done.stderr.count("\n") == 1


def test_a_screen_that_does_not_answer_is_one_line(tmp_path):
    done = demo(tmp_path, DISPLAY=":")
    assert done.stderr.startswith("error: no window") and done.stderr.count("\n") == 1
