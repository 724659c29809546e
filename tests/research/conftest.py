import shlex

import pytest
from typer.testing import CliRunner

from heedful_research.cli import app


@pytest.fixture(scope="session")
def research():
    def research(*arguments):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    return research


@pytest.fixture(scope="session")
def examples(documented):
    """The arguments of each `heedful-research` command on a page of the manual."""

    def examples(page):
        lines = "".join(documented(page, "sh")).splitlines()
        typed = (shlex.split(line, comments=True) for line in lines)
        return [words[1:] for words in typed if words[:1] == ["heedful-research"]]

    return examples
