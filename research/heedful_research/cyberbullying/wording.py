"""Names for the report, and how each model's runs depart from the paper."""

from collections.abc import Iterable
from pathlib import PurePath

from heedful_research.cyberbullying.settings import Settings

COLUMNS = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "weighted_f1": "Weighted F1",
    "accuracy": "Accuracy",
    "auc": "AUC",
}


def tenths(columns: Iterable[str]) -> dict[str, int]:
    return dict.fromkeys(columns, 1)


def name(model: str, settings: Settings) -> str:
    recipe = settings.recipe(model)
    if not recipe.encoder:
        return model.upper()
    encoder = "MiniLM" if "MiniLM" in recipe.encoder else PurePath(recipe.encoder).name
    encoder = "BERT" if encoder == "bert-base-uncased" else encoder
    cut = f"{recipe.layers}-layer " if recipe.layers else ""
    return f"{'Frozen' if model == 'frozen' else 'Fine-tuned'} {cut}{encoder}"


def how(settings: Settings, *models: str) -> str:
    """What was run, beside what the paper ran."""
    ours = "; ".join(f"{name(model, settings)}: {_how(model, settings)}" for model in models)
    return f"{ours}. The paper trains for 200 epochs a round, and fine-tunes the whole of BERT."


def _how(model: str, settings: Settings) -> str:
    recipe = settings.recipe(model)
    parts = [f"{_count(recipe.epochs, 'epoch')} a round", _count(recipe.seeds, "seed")]
    if recipe.length:
        parts.append(f"the first {recipe.length} {'tokens' if recipe.encoder else 'words'}")
    if recipe.shrink > 1 and not recipe.encoder:
        parts.append(f"1/{recipe.shrink} of the width")
    if model == "frozen":
        parts.append("only a linear head is trained")
    return ", ".join(parts)


def _count(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'s' * (number != 1)}"
