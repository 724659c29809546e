import copy

import pytest

from heedful import Detector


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
        detector.close()


@pytest.fixture(scope="session")
def threat():
    return "i am going to beat you up after school"


@pytest.fixture(scope="session")
def insults():
    names = [
        "loser",
        "idiot",
        "moron",
        "freak",
        "pathetic clown",
        "stupid noob",
        "ugly pig",
        "fool",
    ]
    return [f"you are such a {name}" for name in names]


@pytest.fixture(scope="session")
def signs():
    return [
        "what school do you go to?",
        "are your parents home right now?",
        "don't tell your mum that we chat",
        "can you send me a picture of yourself?",
    ]


@pytest.fixture(scope="session")
def ordinary():
    return ["the bus was late again", "i had pasta for lunch", "it might rain at the weekend"]
