"""The tables that vary the federation: its size, who is averaged, and privacy."""

from dataclasses import replace

from heedful_research.cyberbullying import paper
from heedful_research.cyberbullying.data import TRAIN
from heedful_research.cyberbullying.selection import RULES
from heedful_research.cyberbullying.settings import FULL, SILOS, Trial
from heedful_research.cyberbullying.study import Study, mean
from heedful_research.cyberbullying.training import DELTA, spent
from heedful_research.cyberbullying.wording import COLUMNS, how, tenths
from heedful_research.experiment.results import Line, Table

_NEGATIVE_WEIGHTS = (0.1, 0.02)


def clients(study: Study) -> Table:
    model = study.settings.studied
    lines = [
        Line(str(count), study.tested(Trial(model, dealt=count)), paper.CLIENTS.get(count, {}))
        for count in (1, *study.settings.clients)
    ]
    alone = zip(
        *(study.tested(Trial(model, dealt=SILOS, alone=n)) for n in range(SILOS)), strict=True
    )
    lines.append(Line(f"{SILOS}, each alone", list(map(mean, alone))))
    departs = (
        "All training rows are dealt evenly, as in the paper. One client is central training, "
        f"which it does not run. {how(study.settings, model)}"
    )
    title = "Number of clients (Table 8)"
    return Table(title, "Clients", COLUMNS, lines, departs, tenths(COLUMNS))


def selection(study: Study) -> Table:
    model, lines = study.settings.studied, []
    for rule in None, *RULES:
        sound, flipped = (Trial(model, selection=rule, flipped=silo) for silo in (None, 0))
        seeds = zip(study.tested(sound), study.tested(flipped), study.runs(flipped), strict=True)
        runs = [
            {"f1": a["f1"], "auc": a["auc"], "flipped_f1": b["f1"], "flipped_auc": b["auc"]}
            | {"let_in": 100 * run["kept"][:, 0].mean()}
            for a, b, run in seeds
        ]
        lines.append(Line(rule or "All clients", runs))
    columns = {"f1": "F1", "auc": "AUC", "flipped_f1": "F1, one flipped"}
    columns |= {"flipped_auc": "AUC, one flipped", "let_in": "% of rounds it is averaged"}
    departs = (
        "The paper gives no figures or formula. Rank keeps the best three quarters; normal drops "
        "those over one standard deviation below the mean. A model is scored on its client's own "
        "validation rows, or on all silos', shared with the coordinator. In the last three "
        f"columns, the labels of {study.features.posts.names[0]} are backwards, but for the "
        f"shared and the test rows. {how(study.settings, model)}"
    )
    return Table("Selecting the best clients", "Rule", columns, lines, departs, tenths(columns))


def privacy(study: Study) -> Table:
    settings, model = study.settings, study.settings.studied
    sizes = [len(study.features.posts.among(TRAIN, silo)) for silo in study.silos]
    lines = [Line("No privacy", study.tested(Trial(model)))]
    trials = [Trial(model, clip=clip, noise=noise) for clip, noise in paper.PRIVATE]
    for trial in *trials, *(replace(trials[0], negative_weight=w) for w in _NEGATIVE_WEIGHTS):
        assert trial.clip is not None
        recipe, papers = settings.recipe(model), int(0.7 * paper.ROWS / SILOS)
        cost = {
            "epsilon": max(spent(rows, recipe, settings.rounds, trial.noise) for rows in sizes),
            "full_epsilon": spent(papers, FULL.dnn, FULL.rounds, trial.noise),
        }
        label, stated = f"{trial.clip:g}, {trial.noise:g}", paper.PRIVATE[trial.clip, trial.noise]
        if trial.negative_weight != 1:
            label, stated = f"{label}, negatives weigh {trial.negative_weight:g}", {}
        lines.append(Line(label, [{**run, **cost} for run in study.tested(trial)], stated))
    columns = {"epsilon": "ε", "full_epsilon": "ε at the paper's size"}
    columns |= {figure: COLUMNS[figure] for figure in ("accuracy", "recall", "f1", "auc")}
    departs = (
        f"ε is for one row of the smallest silo, over all rounds, at δ = {DELTA:g}. The paper's "
        "size is 70% of a quarter of its rows, in batches of 128, for 20 rounds of 200 epochs. "
        f"It does not weigh negatives less. {how(settings, model)}"
    )
    digits = tenths(columns) | {"epsilon": 2, "full_epsilon": 2}
    return Table("DP-SGD (Table 10)", "Clipping, noise", columns, lines, departs, digits)
