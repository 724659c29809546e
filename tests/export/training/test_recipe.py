import pytest

from heedful import InputError
from heedful_export.training.recipe import MINILM, RECIPES, Recipe


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "mine.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
        return Recipe.read(str(tmp_path / "mine.toml"))

    return read


def test_every_recipe_that_comes_with_heedful_names_its_encoder_and_sources():
    recipes = [Recipe.read(path.stem) for path in RECIPES.iterdir()]
    assert all(recipe.encoder and recipe.sources for recipe in recipes)


def test_a_quoted_value_means_what_it_says(read):
    assert read('freeze = "false"\nepochs = "2"') == Recipe(MINILM, epochs=2)


@pytest.mark.parametrize(
    ("text", "encoder"),
    [
        ("freeze = true\nseed = 1\n[sources]\nlines = {}", ""),
        ("freeze = false", MINILM),
        ("freeze = true\nlayers = 3", MINILM),
        ('window_features = "joined"', MINILM),
        ('layers = 3\nencoder = "mine"', "mine"),
    ],
)
def test_only_a_field_that_needs_one_brings_a_new_encoder(read, text, encoder):
    assert read(text).encoder == encoder


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("epocs = 2", "no field epocs"),
        ("epochs: 2", "not TOML.*line 1"),
        ("epochs = 2.5", "epochs is 2.5"),
        ("keep_meaning = nan", "keep_meaning is nan"),
        ("false_warnings = 1", "between 0 and 1"),
        ('runtimes = ["tflite"]', "onnx or executorch"),
        ('pooling = "max"', "pooling is 'max'"),
        ("[sources]\nlines = { share = 40 }", "at most 1, got 40"),
        ("[sources]\nlines = { shares = 1 }", "no field sources.lines.shares"),
        ("[sources]\nlines = {}\nepochs = 2", "sources.epochs is 2"),
    ],
)
def test_a_fault_is_named(read, text, cause):
    with pytest.raises(InputError, match=f"mine.toml.*{cause}"):
        read(text)
