"""The tables that compare models: the paper's Tables 3 to 7 and 9, and the emotion features."""

from statistics import fmean

import numpy as np
from scipy.stats import wilcoxon

from heedful_research.cyberbullying import paper
from heedful_research.cyberbullying.data import TEST, VALIDATION
from heedful_research.cyberbullying.emotions import READINGS
from heedful_research.cyberbullying.settings import MODELS, Trial
from heedful_research.cyberbullying.study import Study, figures, mean
from heedful_research.cyberbullying.wording import COLUMNS, how, name, tenths
from heedful_research.experiment.results import Figures, Line, Plot, Table

_BLOCKS = 5  # of each silo's test rows


def local_and_global(study: Study) -> Table:
    posts, settings = study.features.posts, study.settings
    never = study.test(np.full(len(posts.among(TEST)), -1, np.float32))
    majority = {"accuracy": round(100 - 100 * paper.POSITIVES / paper.ROWS, 1)}
    lines = [Line('Always "no"', [never], majority)]
    for model in MODELS:
        own = zip(*(study.tested(Trial(model, alone=s), s) for s in study.silos), strict=True)
        label, shared = name(model, settings), study.tested(Trial(model))
        lines.append(Line(f"{label}, local", list(map(mean, own)), paper.LOCAL.get(model, {})))
        lines.append(Line(f"{label}, global", shared, paper.GLOBAL.get(model, {})))
    title = "Local and global models (Tables 3 to 7)"
    return Table(title, "Model", COLUMNS, lines, how(settings, *MODELS), tenths(COLUMNS))


def by_silo(study: Study) -> Table:
    columns = {str(silo): label for silo, label in enumerate(study.features.posts.names)}
    columns["elsewhere"] = "On other silos"
    lines = []
    for model in MODELS:
        local = zip(*(study.runs(Trial(model, alone=s)) for s in study.silos), strict=True)
        shared = ([run] * len(study.silos) for run in study.runs(Trial(model)))
        for kind, seeds in ("local", local), ("global", shared):
            found = [_f1_by_silo(study, [run["test"] for run in runs]) for runs in seeds]
            lines.append(Line(f"{name(model, study.settings)}, {kind}", found))
    departs = (
        "The same runs. The last column tests each silo's model on every other silo, which the "
        "paper does not. It does not name its clients' platforms, so its figures are left out."
    )
    title = "F1 on each silo (Tables 3 to 6)"
    return Table(title, "Model", columns, lines, departs, tenths(columns))


def _f1_by_silo(study: Study, logits: list[np.ndarray]) -> Figures:
    f1 = {(a, b): study.test(logits[a], b)["f1"] for a in study.silos for b in study.silos}
    elsewhere = fmean(value for (trained, tested), value in f1.items() if trained != tested)
    return {str(silo): f1[silo, silo] for silo in study.silos} | {"elsewhere": elsewhere}


def emotion_features(study: Study) -> Table:
    headings = {"none": "without", "product": "equation 4", "share": "as shares"}
    columns = {f"{r}_{f}": f"{COLUMNS[f]}, {headings[r]}" for f in ("f1", "auc") for r in READINGS}
    lines = []
    for model in MODELS:
        readings = [r for r in READINGS if r != "share" or model in ("dnn", "frozen")]
        seeds = zip(*(study.tested(Trial(model, reading)) for reading in readings), strict=True)
        runs = [
            {f"{r}_{f}": run[f] for r, run in zip(readings, seed, strict=True) for f in COLUMNS}
            for seed in seeds
        ]
        lines.append(Line(name(model, study.settings), runs))
    departs = (
        "Global models, trained as above. The paper has no such table. A share is matching words "
        "over all words, which equation 4 may have meant; only the two cheapest models try it."
    )
    title = "With and without emotion features"
    return Table(title, "Model", columns, lines, departs, tenths(columns))


def significance(study: Study) -> Table:
    blocks = {model: _blocks(study, model) for model in paper.GLOBAL}
    lines = []
    for pair, stated in paper.WILCOXON.items():
        found = {}
        for figure in "f1", "accuracy":
            gaps = [
                a[figure] - b[figure] for a, b in zip(*map(blocks.__getitem__, pair), strict=True)
            ]
            found[f"{figure}_gap"] = fmean(gaps)
            found[f"{figure}_p"] = float(wilcoxon(gaps).pvalue) if any(gaps) else 1.0
        label = " − ".join(name(model, study.settings) for model in pair)
        lines.append(Line(label, [found], dict(zip(("f1_p", "accuracy_p"), stated, strict=True))))
    columns = {"f1_gap": "F1 gap", "f1_p": "p", "accuracy_gap": "Accuracy gap", "accuracy_p": "p"}
    departs = (
        f"Two-tailed, on {len(blocks['dnn'])} pairs: each silo's test rows in {_BLOCKS} blocks, "
        "averaged over seeds. The paper does not say what it pairs."
    )
    digits = {column: 5 if column.endswith("_p") else 1 for column in columns}
    title = "Wilcoxon signed-rank tests (Table 9)"
    return Table(title, "Global models", columns, lines, departs, digits)


def _blocks(study: Study, model: str) -> list[Figures]:
    posts, runs = study.features.posts, study.runs(Trial(model))
    labels, silos = posts.labels[posts.among(TEST)], posts.silos[posts.among(TEST)]
    blocks = (np.flatnonzero(silos == s)[n::_BLOCKS] for s in study.silos for n in range(_BLOCKS))
    return [mean([figures(r["test"][b], labels[b]) for r in runs]) for b in blocks if len(b)]


def learning_curves(study: Study) -> Plot:
    posts, curves = study.features.posts, {}
    signs = np.where(posts.labels[posts.among(VALIDATION)], -1, 1)
    for model in MODELS:
        logits = np.array([run["validation"] for run in study.runs(Trial(model))])
        losses = np.logaddexp(0, signs * logits).mean((0, 2)).tolist()
        curves[name(model, study.settings)] = list(range(1, len(losses) + 1)), losses
    return Plot("rounds", "Global models, round by round", "Round", "Validation loss", curves)
