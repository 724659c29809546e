"""The manual's examples run, and it names what the product has."""

import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path

import pytest
from typer.main import get_command

import heedful

ROOT = Path(__file__).parents[1]
PAGES = sorted(
    str(page.relative_to(ROOT)) for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
)
# These need a server or a screen: tests/server and tests/demo run them.
ELSEWHERE = {"docs/protocol.md", "docs/server.md", "docs/demo.md"}


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def programs():
    points = distribution("heedful").entry_points
    return {point.name: get_command(import_module(point.module).app) for point in points}


@pytest.fixture
def in_a_clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def command_lines(documented, programs):
    lines = (line for p in PAGES for block in documented(p, "sh") for line in block.splitlines())
    typed = (shlex.split(re.split(r" [|>\\]", line)[0], comments=True) for line in lines)
    return [words for words in typed if words and words[0] in programs]


@pytest.mark.parametrize("page", [p for p in PAGES if "```python" in text_of(p)])
def test_a_pages_python_examples_run_and_print(page, documented, in_a_clone, capsys):
    for block in documented(page):
        example = compile(block, page, "exec")
        if page not in ELSEWHERE:
            exec(example, {})
            assert capsys.readouterr().out or "print(" not in block


def test_commands_on_the_bundled_examples_run(command_lines, in_a_clone):
    runnable = [w for w in command_lines if any(word.startswith("examples/") for word in w)]
    assert runnable
    for program, *arguments in runnable:
        assert subprocess.check_output([Path(sys.executable).with_name(program), *arguments])


def test_every_command_and_option_in_an_example_exists(command_lines, programs):
    for program, *words in command_lines:
        command = programs[program]
        while subcommands := getattr(command, "commands", None):
            command = subcommands[words.pop(0)]
        known = {name for p in command.params for name in p.opts + p.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= known, (program, words)


def test_the_reference_names_every_command(programs):
    for program, command in programs.items():
        for name in getattr(command, "commands", [""]):
            assert f"`{program} {name}".strip() in text_of("docs/commands.md")


def test_the_reference_names_everything_public():
    members = [*vars(heedful.Detector), *vars(heedful.Conversation)]
    public = {*heedful.__all__, *(name for name in members if not name.startswith("_"))}
    between_modules = {"device", "take"}
    assert public - between_modules <= set(re.findall(r"[`.](\w+)", text_of("docs/api.md")))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    for link in re.findall(r"(?:\]\(|src=\")(?!https?:)([^)\"\s]+)", text_of(page)):
        path, _, anchor = link.partition("#")
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r'(?:^#+ |<a id=")([^"\n]+)', text_of(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
