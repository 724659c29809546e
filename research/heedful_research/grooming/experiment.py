"""The whole experiment, from chats to results."""

from collections.abc import Callable, Iterator
from dataclasses import asdict

from heedful.errors import InputError
from heedful.model import Model
from heedful_export.data.suites import sample
from heedful_research.experiment.cache import Cache, fingerprint
from heedful_research.experiment.results import Results
from heedful_research.grooming import appendices, bert, features, privacy
from heedful_research.grooming.corpus import Corpus
from heedful_research.grooming.fine_tuned import fine_tuned
from heedful_research.grooming.lab import Lab
from heedful_research.grooming.main_tables import main_tables
from heedful_research.grooming.recipes import tune
from heedful_research.grooming.scale import Scale

STAND_IN = (
    "This is no replication of the paper's numbers. The data is a stand-in for PANC: CONDA's "
    "Dota 2 matches, positive where one player sends three toxic lines, and paired by length."
)
_TIMED = 20  # chats


def experiment(
    corpus: Corpus, source: str, ours: Model, scale: Scale, cache: Cache, say: Callable[[str], None]
) -> Results:
    """`source` says, for the report, where the chats are from."""
    if corpus.kind not in ours.heads:
        raise InputError(f"the bundle does not warn of {corpus.kind}: pass one that does")
    say(f"Loading {scale.encoder}")
    models = bert.frozen(scale.encoder, cache, scale.int8), ours
    frozen, own = _labs(corpus, models, scale, cache, say)
    recipes = tune(frozen, own, say)
    say("Training the main tables' models")
    tables, latencies = main_tables(recipes, ours.heads[corpus.kind])
    say("Sweeping ε")
    sweep, budgets = privacy.sweep(recipes)
    say("Training the appendices' models")
    rounds, curve = appendices.rounds(recipes.retuned)
    tables += [sweep, *appendices.varied(recipes.retuned), rounds]
    tables += [appendices.whole_segments(recipes), appendices.oversampling(recipes)]
    say("Fine-tuning")
    tables.append(fine_tuned(corpus, scale, cache))
    chosen = {name: {p: asdict(s) for p, s in setups.items()} for name, _, setups in recipes}
    settings = {**asdict(scale), "bundle": features.identify(ours), "chosen": chosen}
    about = [source, *_about(corpus, scale)]
    title = "Early detection with federated learning (Chehbouni 2022)"
    return Results(title, about, settings, tables, [latencies, budgets, curve])


def _labs(
    corpus: Corpus,
    models: tuple[Model, Model],
    scale: Scale,
    cache: Cache,
    say: Callable[[str], None],
) -> Iterator[Lab]:
    chats, timed = fingerprint(corpus), sample(corpus.cases, _TIMED)
    names = [features.identify(model) for model in models]
    # Timed together, so that their ratio holds on a busy machine too.
    costs = cache.run("cost", (chats, names), lambda: [features.cost(m, timed) for m in models])
    for model, name, cost in zip(models, names, costs, strict=True):
        seen = features.read(model, corpus, cache, say)
        yield Lab(corpus, seen, scale, cache, fingerprint(chats, name), cost)


def _about(corpus: Corpus, scale: Scale) -> Iterator[str]:
    split = corpus.split(0)
    yield (
        f"Of {len(corpus.cases):,} chats, {len(split.warmup):,} are for warm-up, "
        f"{len(split.train):,} for training, {len(split.validation):,} for validation and "
        f"{len(corpus.test):,} for the test. Each of {scale.seeds} seeds splits the first three "
        f"anew. A warning after {corpus.median_length:g} messages has half the speed."
    )
    if corpus.negative_weight > 1:
        yield (
            f"Each negative counts {corpus.negative_weight} times in precision, F1 and F-latency, "
            "so that positives are as rare as in PANC's test set."
        )
    yield (
        f"The paper's recipe reads {scale.encoder} in {'int8' if scale.int8 else 'float32'}, and "
        "oversamples positives' prefixes. Retuned has the same features, and may also whiten them "
        "and oversample both labels or neither. Ours has the same choices, on the bundle's "
        "encode-once features."
    )
    if scale.chats:
        yield (
            f"This is a quick run, on a sample and with {scale.rounds:.0%} of the rounds that the "
            "tables name. It shows that the code works, and its figures mean nothing."
        )
