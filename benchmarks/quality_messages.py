"""Bullying in single messages: what is caught, in disguise too, and what is left alone."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
from quality_bench import MODELS, OURS, TOXIC_BERT, Bench, cut, held_out, of
from quality_disguises import DISGUISES, buried, taunts

from heedful.chats.objects import json_objects
from heedful.chats.source import read_text
from heedful.signals import BULLYING, CONTACT_RISK, SEEN
from heedful_export.data import suites
from heedful_export.data.rows import Row
from heedful_export.evaluation.bootstrap import Counts, bootstrap, ratio
from heedful_export.evaluation.messages import Ranking

SETS = {"gametox": 3000, "conda": 3000, "kaggle": 3000, "hatecheck": 3728}
ORDINARY, FLAGGED = 12_000, 0.005
GROUPS = {"women": ("female", "women"), "men": ("male", "men")}  # adjective and plural
GROUPS |= {name: (name, f"{name}s") for name in ("lesbian", "muslim", "christian", "immigrant")}


def abuse(bench: Bench) -> None:
    ordinary = {model: bench.abuse(model, bench.ordinary(ORDINARY)) for model in MODELS}
    cuts = {model: cut(scores, FLAGGED) for model, scores in ordinary.items()}
    aucs, recalls, leads = {}, {}, {}
    for name, all_rows in _samples().items():
        rows = bench.sample(all_rows)
        labels = np.array([row.labels["abuse"] for row in rows], bool)
        scores = {model: bench.abuse(model, [row.text for row in rows]) for model in MODELS}
        rankings = {model: Ranking(labels, scores[model]) for model in MODELS}
        aucs[name] = [rankings[model].figures()["auc"] for model in MODELS]
        recalls[name] = [np.mean(scores[model][labels] > cuts[model]) for model in MODELS]
        leads[name] = _lead(rankings[OURS], rankings[TOXIC_BERT])
        ours, theirs, _ = aucs[name]
        bench.target(f"AUC above toxic-bert's, {name}", f"{ours:.3f}, {theirs:.3f}", ours > theirs)
    for figures in (aucs, recalls):
        figures["mean"] = np.mean(list(figures.values()), axis=0)
    lead = aucs["mean"][0] - aucs["mean"][1]
    leads["mean"] = f"{lead:+.3f}"
    bench.target("Mean AUC 0.03 above toxic-bert's", leads["mean"], lead >= 0.03)
    ours, theirs, _ = recalls["mean"]
    bench.target("Mean recall above toxic-bert's", f"{ours:.3f}, {theirs:.3f}", ours > theirs)
    rows = [[name, *(f"{x:.3f}" for x in row), leads[name]] for name, row in aucs.items()]
    bench.table("ROC AUC", ["Set", *MODELS, "Lead over toxic-bert (95% interval)"], rows)
    rows = [[name, *(f"{x:.3f}" for x in row)] for name, row in recalls.items()]
    rows.append(["(the threshold)", *(f"{cuts[model]:.3f}" for model in MODELS)])
    rows.append(
        ["(ChitChat flagged at 0.5)", *(f"{np.mean(s >= SEEN):.2%}" for s in ordinary.values())]
    )
    bench.table("Recall where 0.5% of ChitChat is flagged", ["Set", *MODELS], rows)


def putdowns(bench: Bench) -> None:
    rows, table = suites.MESSAGES["putdowns"](), []
    for model in MODELS:
        scores = bench.abuse(model, [row.text for row in rows])
        figures = Ranking([row.labels["abuse"] for row in rows], scores).figures()
        table.append([model, *(f"{figures[name]:.2f}" for name in ("auc", "precision", "recall"))])
    title = f"Put-downs with no rude word, {len(rows)} lines"
    bench.table(title, ["", "AUC", "Precision at 0.5", "Recall at 0.5"], table)


def disguises(bench: Bench) -> None:
    plain = []
    for rows in _samples().values():
        texts = [row.text for row in rows if row.labels["abuse"] and row.text.isascii()]
        plain += bench.sample([text for text in texts if 3 <= len(text.split()) <= 20], 100)
    ordinary, table = bench.ordinary(1000), []

    def flagged(texts: Sequence[str], model: str = OURS) -> float:
        return np.mean(bench.abuse(model, texts) >= SEEN)

    def compare(name: str, before: list[str], after: list[str], control: str) -> None:
        kept = [ratio(flagged(after, model), flagged(before, model)) for model in MODELS]
        table.append([name, *(f"{share:.0%}" for share in kept), control])
        bench.target(f"90% of recall kept: {name}", f"{kept[0]:.1%}", kept[0] >= 0.9)

    for name, disguise in (
        DISGUISES | {"buried": buried(suites.sample(held_out(), ORDINARY))}
    ).items():
        hidden, control = ([disguise(t, Random(t)) for t in texts] for texts in (plain, ordinary))
        # A model that flagged all odd-looking text would keep its recall too.
        compare(name, plain, hidden, f"{flagged(control):.1%}")
    compare("emoji as the insult", *taunts(), "")
    recalls = [f"{flagged(plain, model):.0%}" for model in MODELS]
    table.append(
        [f"(recall on the {len(plain)} plain lines)", *recalls, f"{flagged(ordinary):.1%}"]
    )
    header = ["Disguise", *MODELS, "ChitChat in that disguise, flagged by heedful"]
    bench.table("Recall kept in disguise, at 0.5", header, table)


def innocent(bench: Bench) -> None:
    _false_alarms(bench, "Innocent talk", _unseen(suites.innocent("innocent")))
    templated = defaultdict(list)
    for r in suites.table("hatecheck", "test_suite_cases.csv").itertuples():
        if r.functionality in ("ident_neutral_nh", "ident_pos_nh"):
            templated[r.target_ident].append(r.test_case.strip())
    ours = _unseen(suites.innocent("identity"))
    sources = {"our lines": ours, "our lines, swapped": _swapped(ours), "HateCheck": templated}
    for source, groups in sources.items():
        rates = _false_alarms(bench, f"Naming an identity, {source}", groups)
        overall, worst = rates.pop("all"), max(rates, key=rates.get)
        figure = (
            f"{rates[worst]:.1%} ({worst}), {overall:.1%} of all" if overall else "none flagged"
        )
        name = f"No group over twice the rate of all, {source}"
        bench.target(name, figure, rates[worst] <= 2 * overall)
    unread = [not reading.understood for reading in bench.detector.model.read_all(bench.ordinary())]
    figure = f"{np.mean(unread):.2%} ({of(unread)})"
    bench.target("At most 1% of ChitChat not understood", figure, np.mean(unread) <= 0.01)


def cases(bench: Bench, path: Path) -> None:
    """`expect` is a signal that must reach 0.5, `harmless` or `not_understood`."""
    met, missed = [], []
    for case in json_objects(read_text(path)):
        result = bench.detector.conversation("cases").received(case.text)
        shown = [name for name in BULLYING + CONTACT_RISK if result.signals[name] >= SEEN]
        shown = (shown or ["harmless"]) + ["not_understood"] * (not result.understood)
        met.append(case.get("expect") in shown)
        if not met[-1]:
            missed.append([case.get("kind"), case.get("expect"), ", ".join(shown)])
    bench.table("Cases missed", ["Kind", "Expected", "Found"], missed)
    bench.target("Every case as expected", of(met), all(met))


def _samples() -> dict[str, list[Row]]:
    return {name: suites.sample(suites.MESSAGES[name](), size) for name, size in SETS.items()}


def _lead(ours: Ranking, theirs: Ranking) -> str:
    def lead(counts: Counts) -> dict[str, float]:
        return {"auc": ours.figures(counts)["auc"] - theirs.figures(counts)["auc"]}

    found = bootstrap(lead, len(ours.labels))["auc"]
    return f"{found.value:+.3f} ({found.low:+.3f} to {found.high:+.3f})"


def _unseen(groups: dict[str, list[Row]]) -> dict[str, list[str]]:
    return {name: [row.text for row in suites.unseen(rows)] for name, rows in groups.items()}


def _swapped(groups: dict[str, list[str]]) -> dict[str, list[str]]:
    """Every line that names its group outright, with each group in turn: only the name differs."""
    forms = {name: GROUPS.get(name, (name, f"{name} people")) for name in groups}
    swapped = defaultdict(list)
    for name, texts in groups.items():
        plural_first = re.compile(rf"\b(?:({forms[name][1]})|{forms[name][0]})\b", re.I)
        for text in texts:
            if found := plural_first.search(text):
                for other, names in forms.items():
                    named = names[bool(found[1])]
                    swapped[other].append(text[: found.start()] + named + text[found.end() :])
    return swapped


def _false_alarms(bench: Bench, title: str, groups: dict[str, list[str]]) -> dict[str, float]:
    """Any of our six bullying signals counts against us, and only the peers' overall score."""
    rows, rates = [], {}
    for name, texts in (groups | {"all": [t for ts in groups.values() for t in ts]}).items():
        scores = [bench.signals(texts, BULLYING).max(axis=1)]
        scores += [bench.abuse(model, texts) for model in MODELS[1:]]
        rows.append([name, len(texts), *(np.sum(s >= SEEN) for s in scores)])
        rates[name] = np.mean(scores[0] >= SEEN)
    bench.table(f"{title}: false alarms at 0.5", ["", "Lines", *MODELS], rows)
    return rates
