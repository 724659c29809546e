import copy
import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings

from heedful import Detector, StateError

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def documented():
    """`documented(page)` gives the code blocks of one language on a page of the manual."""

    def blocks(page, language="python"):
        text = (Path(__file__).parents[1] / page).read_text(encoding="utf-8")
        return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)

    return blocks


@pytest.fixture(scope="session")
def pristine():
    return Detector.load()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def load(pristine, folder):
    """Opens a detector on `folder`, as a restart would, without loading the encoder again."""
    opened = []

    def load(state_dir=folder, **options):
        opened.append(Detector(copy.copy(pristine.model), pristine.settings, state_dir, **options))
        return opened[-1]

    yield load
    for detector in opened:
        with suppress(StateError):
            detector.close()


@pytest.fixture(scope="session")
def joined(pristine):
    """Makes a detector that encodes its window as one text, with the abuse head to judge it."""

    def joined(folder):
        model, head = copy.copy(pristine.model), pristine.model.heads["abuse"]
        model.manifest = replace(model.manifest, window_features="joined", signals=["abuse"])
        model.bundle = copy.copy(model.bundle)
        model.bundle.manifest = model.manifest
        model.bundle.warmup = lambda name: pristine.model.bundle.warmup("abuse")
        model.bundle.heads = lambda: {"abuse": head, "bullying": head}
        model.use(model.bundle.heads())
        return Detector(model, replace(pristine.settings, thresholds={"bullying": 0.5}), folder)

    return joined


@pytest.fixture(scope="session")
def threat():
    return "i am going to beat you up after school"


def pytest_sessionfinish(session):
    """CI installs every system program, so a skip there is a test that silently stopped running."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter.stats.get("skipped"):
        reporter.write_line("\nCI allows no skipped test.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
