import pytest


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
