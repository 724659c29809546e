"""The shell examples of the model builder's pages, as they are written, on small files."""

import csv
import json
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

from heedful import Detector, cli
from heedful.signals import KINDS
from heedful_export.data import public
from heedful_export.training.recipe import Recipe, Source

PAGES = ("docs/training.md", "docs/bundles.md", "docs/evaluation.md")
SAID = {False: "the bus was late", True: "do you want to meet up at the park"}
CHATS = {
    f"c{n}": [(who, f"{SAID[who == 'p']} {at}") for at in range(6) for who in ("ap"[n % 2], "b")]
    for n in range(20)
}


@pytest.fixture
def shrunk(monkeypatch, recipe):
    """Each recipe is read as it is, then cut down to the tiny encoder and a few of our lines."""
    whole = Recipe.of

    def of(fields):
        given = whole(fields)
        small = replace(recipe, freeze=given.freeze, layers=given.layers, epochs=1)
        sources = {"lines": Source(share=0.03)} if given.sources else {}
        return replace(small, encoder=given.encoder and recipe.encoder, sources=sources)

    monkeypatch.setattr(Recipe, "of", of)


@pytest.fixture
def files(monkeypatch, tmp_path, rows):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(public, "fetch", lambda dataset, file: Path(file))
    Path("test_suite_cases.csv").write_text("test_case,label_gold\nhello,non-hateful\n")
    Path("chat.txt").write_text("sam: hello")
    Path("chats.jsonl").write_text(json.dumps({"bullying": 0, "messages": [{"text": "hello"}]}))
    with Path("messages.csv").open("w", newline="") as file:
        cells = ((row.text, row.labels["abuse"]) for row in rows[:200])
        csv.writer(file).writerows([("text", "label"), *cells])
    Path("predators.txt").write_text("p")
    Path("pan12-training.xml").write_text(f"<all>{''.join(map(conversation, CHATS))}</all>")
    for part in ("train", "test"):
        pack = {"chats": {name: packed(name) for name in CHATS}}
        Path(f"datapack-PANC-{part}.json").write_text(json.dumps(pack))


def conversation(name):
    line = "<message><author>{}</author><text>{}</text></message>"
    return (
        f"<conversation id='{name}'>{''.join(line.format(*s) for s in CHATS[name])}</conversation>"
    )


def packed(name):
    content = [{"author": a, "body": text, "isFromPredator": a == "p"} for a, text in CHATS[name]]
    return {"className": "predator" if content[0]["author"] == "p" else "no", "content": content}


def test_every_example_runs(documented, export, shrunk, files):
    lines = [line for page in PAGES for b in documented(page, "sh") for line in b.splitlines()]
    for program, *words in (shlex.split(line, comments=True) for line in lines):
        if program == "heedful":
            assert CliRunner().invoke(cli.app, words, catch_exceptions=False).exit_code == 0
        elif words[0] == "build":
            (words[1],) = Path().glob(words[1])
            # ExecuTorch's export is slow, and has tests of its own.
            assert "of float32" in export(*words, "--runtime", "onnx")
        else:
            assert {"train": "Wrote", "evaluate": "Ranges"}[words[0]] in export(*words)
            if words == ["train", "messages.csv", "--out", "my-bundle"]:
                assert Detector.load("my-bundle").model.window_heads.names == KINDS
    assert Detector.load("rebuilt").model.manifest == Detector.load("small-bundle").model.manifest
    assert Path("report/bullying.png").exists()
