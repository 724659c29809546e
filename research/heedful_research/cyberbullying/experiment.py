"""From files to results."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from heedful_export.data import public
from heedful_research.cyberbullying import comparisons, data, emotions, variations
from heedful_research.cyberbullying.features import Features
from heedful_research.cyberbullying.settings import Settings
from heedful_research.cyberbullying.study import Study
from heedful_research.experiment.cache import Cache
from heedful_research.experiment.results import Line, Results, Table

_STAND_INS = (
    "The data are stand-ins, so this is no replication of the paper's figures: Elsafoury's "
    "Kaggle, Twitter and YouTube sets, and Jigsaw's Wikipedia comments."
)
_FIGURES = (
    "Figures are in per cent, on each silo's test rows, averaged over the silos. Precision, recall "
    "and F1 are those of the bullying class. The paper's are probably weighted over both classes."
)


def run(
    files: Sequence[Path],
    vectors: Path | None,
    lexicon: Path | None,
    settings: Settings,
    cache: Cache,
) -> Results:
    felt = emotions.read_lexicon(lexicon) if lexicon else emotions.derive_lexicon(public.xed())
    posts = data.split(data.read_silos(files) if files else data.stand_ins(), settings.rows)
    study = Study(Features(posts, felt, vectors, cache), settings)
    about = [
        f"The data are {', '.join(file.name for file in files)}." if files else _STAND_INS,
        f"Word vectors are from {vectors.name if vectors else 'the training text'}, and the "
        f"emotion lexicon is from {lexicon.name if lexicon else 'XED'}. "
        f"A federation runs for {settings.rounds} rounds.",
        _FIGURES,
    ]
    tables = [
        _sizes(posts),
        comparisons.local_and_global(study),
        comparisons.by_silo(study),
        comparisons.emotion_features(study),
        comparisons.significance(study),
        variations.clients(study),
        variations.selection(study),
        variations.privacy(study),
    ]
    title = "Federated detection of cyberbullying (Samee et al. 2023)"
    return Results(title, about, asdict(settings), tables, [comparisons.learning_curves(study)])


def _sizes(posts: data.Posts) -> Table:
    parts = {"training": data.TRAIN, "validation": data.VALIDATION, "test": data.TEST}
    lines = []
    for silo, name in enumerate(posts.names):
        sizes = {part: float(len(posts.among(number, silo))) for part, number in parts.items()}
        lines.append(
            Line(name, [sizes | {"share": 100 * posts.labels[posts.silos == silo].mean()}])
        )
    columns = {part: part.title() for part in parts} | {"share": "% bullying"}
    departs = "The paper has 115,864 rows, 12.8% of them bullying, and does not give its split."
    return Table("Data", "Silo", columns, lines, departs, dict.fromkeys(parts, 0) | {"share": 1})
