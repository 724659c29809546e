"""The appendices' tables on frozen features."""

from collections.abc import Iterator
from dataclasses import replace

from heedful_research.experiment.results import Figures, Line, Plot, Table
from heedful_research.grooming import judging, paper
from heedful_research.grooming.recipes import DEVICES, Recipe, Recipes
from heedful_research.grooming.training import CHECKPOINT

WHOLE = {"f1": "F1", "recall": "Recall", "precision": "Precision", "auc": "AUC"}
_SCORED = (
    "The retuned recipe across devices, on whole test segments. AUC is of the scores; the paper's "
    "seems to be of the decisions, as it is 0.5 wherever F1 is 0."
)
_VARIED = (
    ("Warm-up share (Table 3)", "Share", paper.WARMUP_SHARE, _SCORED),
    (
        "Warm-up size (Table 4)",
        "Rows a device, rounds",
        paper.WARMUP_SIZE,
        "As Table 3, with no merged negatives. Rows repeat where the warm-up part has too few.",
    ),
    (
        "Warm-up balance (Table 5)",
        "Negative, positive rows",
        paper.WARMUP_BALANCE,
        "As Table 4, over 200 rounds.",
    ),
    ("Merged negatives (Table 6)", "Merged", paper.MERGED, "As Table 3, over 200 rounds."),
    (
        "DP-SGD settings (Table 7)",
        "ε, batch, clipping, rate, epochs",
        paper.DP_SETTINGS,
        "As Table 3, with at most 1,000 clients and no whitening. ε is for one fit.",
    ),
)
_ROUNDS = (10, 50, 100, 200, 500)


def varied(recipe: Recipe) -> Iterator[Table]:
    for title, heading, variants, departs in _VARIED:
        lines = [
            Line(
                label,
                recipe.lab.runs(replace(recipe.setups[DEVICES], **changes)),
                paper.figures(paper.WHOLE, cells),
            )
            for label, changes, cells in variants
        ]
        yield Table(title, heading, WHOLE, lines, departs)


def rounds(recipe: Recipe) -> tuple[Table, Plot]:
    lab, setup = recipe.lab, replace(recipe.setups[DEVICES], rounds=_ROUNDS[-1])

    def curve(seed: int) -> list[Figures]:
        chats, heads = lab.corpus.split(seed).validation, lab.trained(setup, seed)["heads"]
        return [judging.whole_segments(lab.corpus, lab.seen, chats, head) for head in heads]

    curves = zip(*map(curve, range(lab.scale.seeds)), strict=True)
    lines = {CHECKPOINT * n: Line(str(CHECKPOINT * n), runs) for n, runs in enumerate(curves, 1)}
    columns, title = {"loss": "Log loss", **WHOLE}, "Number of rounds (Appendix C)"
    departs = "The retuned recipe across devices, on whole validation segments. The paper plots it."
    table = Table(title, "Rounds", columns, [lines[n] for n in _ROUNDS if n in lines], departs)
    drawn = {
        heading: (list(lines), [line.mean(name) for line in lines.values()])
        for name, heading in columns.items()
    }
    return table, Plot("rounds", title, "rounds", "on validation segments", drawn)


def whole_segments(recipes: Recipes) -> Table:
    lines = [
        Line(
            f"{place}: {name}",
            lab.runs(setups[place]),
            paper.figures(paper.WHOLE, cells if name == recipes.published.name else ()),
        )
        for place, cells in paper.WHOLE_SEGMENTS.items()
        for name, lab, setups in recipes
    ]
    departs = "Table 1.2's models. Ours reads the last window of the sender rated highest."
    return Table("Whole segments (Table 8)", "Set-up: recipe", WHOLE, lines, departs)


def oversampling(recipes: Recipes) -> Table:
    lines = [
        Line(f"{name}: {prefixes}", lab.runs(replace(setups["Centralised"], prefixes=prefixes)))
        for name, lab, setups in (recipes.retuned, recipes.ours)
        for prefixes in ("none", "positives", "both")
    ]
    columns = {"early_recall": "Recall", "early_false_alarm_rate": "False positives"}
    columns |= {"early_speed": "Speed", "early_f_latency": "F-latency"}
    departs = "Not in the paper: Table 1.2's centralised models, with other chats oversampled."
    return Table("Whose prefixes to oversample", "Recipe: prefixes", columns, lines, departs)
