"""The public sets that may train a shipped model, each mapped to our signals.

A label below 1 says that the set's notion is wider than ours: "toxic" takes in plain swearing.
"""

import csv
import html
import re
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from heedful.signals import BULLYING, CONTACT_RISK, EMOTIONS
from heedful_export.data.pins import fetch
from heedful_export.data.rows import Row

NO_ABUSE = dict.fromkeys(BULLYING, 0.0)
NO_CONTACT = dict.fromkeys(CONTACT_RISK, 0.0)
MARKUP = re.compile(r"\bRT\b|@\w+:?|https?://\S+|\[(?:USER|URL|linebreak)\]|/?\b[ur]/\w+|={2,}")
DEATH = re.compile(
    r"\b(?:kill|die|dead|death|suicid|hang|kys|rope|bleach|jump|(?:yo)?urself)", re.I
)
SENTENCE = re.compile(r"[^.!?\n]+[.!?]*")
PLUTCHIK = {
    "anger": {"anger", "annoyance"},
    "anticipation": {"optimism", "desire", "excitement", "curiosity"},
    "disgust": {"disgust", "disapproval"},
    "fear": {"fear", "nervousness"},
    "joy": {"joy", "amusement", "love", "excitement", "relief", "pride"},
    "sadness": {"sadness", "grief", "disappointment", "remorse"},
    "surprise": {"surprise", "realization"},
    "trust": {"admiration", "approval", "caring", "gratitude"},
}


def table(dataset: str, *files: str, **options: Any) -> pd.DataFrame:
    if not files[0].endswith(".csv"):
        options |= {"sep": "\t", "quoting": csv.QUOTE_NONE}
    frames = [pd.read_csv(fetch(dataset, f), keep_default_na=False, **options) for f in files]
    return pd.concat(frames, ignore_index=True)


def post(text: str, labels: dict[str, float]) -> Row:
    """A forum post as a chat message. No set labels our rarer signals, so most count as absent."""
    text = " ".join(MARKUP.sub(" ", html.unescape(text)).replace("[NAME]", "sam").split())
    absent = NO_CONTACT if DEATH.search(text) else NO_CONTACT | {"self_harm_urging": 0.0}
    return Row(text.strip('"!: '), absent | labels)


def jigsaw() -> Iterator[Row]:
    for r in table("jigsaw", "subsample.csv", "subset.csv").itertuples():
        kinds = {"insult": r.insult, "threat": r.threat, "hate": r.identity_hate}
        abuse = max(*kinds.values(), 0.6 * r.toxic)
        yield post(r.comment_text, kinds | {"abuse": abuse} if abuse else NO_ABUSE)
    for file in ("text_comment_1.csv", "text_comment_2.csv", "train.csv"):
        for text, toxic in table("jigsaw", file).iloc[:, -2:].itertuples(index=False):
            yield post(text, {"abuse": 0.85} if toxic else NO_ABUSE)


def context_toxicity() -> Iterator[Row]:
    for r in table("context_toxicity", "gc.csv", "gn.csv").itertuples():
        yield post(r.text, {"abuse": 0.85} if r.label else NO_ABUSE)


def toxic_spans() -> Iterator[Row]:
    """The sentences in which at least two raters marked a span."""
    names = {"Insult": "insult", "Threat": "threat", "Identity based Attack": "hate"}
    texts = table("toxic_spans", "comments.csv").set_index("comment_id").comment_text
    spans = table("toxic_spans", "spans.csv").merge(table("toxic_spans", "annotations.csv"))
    for comment, group in spans.groupby("comment_id"):
        marks = list(zip(group.annotation, group.type, group.start, strict=True))
        for sentence in SENTENCE.finditer(texts[comment]):
            inside = {(a, t) for a, t, start in marks if sentence.start() <= start < sentence.end()}
            raters = len({rater for rater, _ in inside})
            if raters >= 2:
                kinds = {s: sum(t == n for _, t in inside) / raters for n, s in names.items()}
                abuse = 0.45 + 0.5 * max(kinds.values())
                yield post(sentence[0], kinds | {"abuse": abuse, "sexual": 0.0})


def cad() -> Iterator[Row]:
    files = (f"cad_v1_1_{part}.tsv" for part in ("train", "dev", "test"))
    for r in table("cad", *files).itertuples():
        if "Abuse" not in r.labels:
            yield post(r.text, NO_ABUSE)
        else:
            kinds = {"insult": 0.9} if "Person" in r.labels else {}
            hate = 0.9 * ("Identity" in r.labels)
            yield post(r.text, kinds | {"abuse": 0.9, "hate": hate, "sexual": 0.0})


def davidson() -> Iterator[Row]:
    """Its "offensive" marks African-American English, so that label is not taken as abuse."""
    for r in table("davidson", "labeled_data.csv").rename(columns={"class": "kind"}).itertuples():
        yield post(r.tweet, [{"abuse": 1.0, "hate": 0.8}, {"hate": 0.05}, NO_ABUSE][r.kind])


def edos() -> Iterator[Row]:
    for r in table("edos", "edos_labelled_aggregated.csv").itertuples():
        labels = {"abuse": 0.9, "hate": 0.85} if r.label_sexist == "sexist" else {}
        yield post(r.text, labels | ({"threat": 0.9} if r.label_vector.startswith("1.1") else {}))


def convabuse() -> Iterator[Row]:
    votes = table("convabuse", "ConvAbuseEMNLPfull.csv")
    hate = ["type.homophobic", "type.racist", "type.sexist", "type.transphobic"]
    shares = pd.DataFrame(
        {
            "abuse": votes[["is_abuse.-1", "is_abuse.-2", "is_abuse.-3"]].max(axis=1),
            "hate": votes[hate].max(axis=1),
            "sexual": votes["type.sex_harassment"],
        }
    )
    for text, labels in shares.groupby(votes.user).mean().iterrows():
        yield Row(text, ({} if labels.abuse else NO_ABUSE) | labels.to_dict())


def hatemoji() -> Iterator[Row]:
    for r in table("hatemoji", "train.csv", "validation.csv", "test.csv").itertuples():
        threat = float(r.type == "threateninglanguage")
        hateful = {"abuse": 1.0, "hate": 1.0, "threat": threat, "sexual": 0.0}
        # A twin that is "not hateful" may still abuse someone, so the teacher rates that.
        yield post(r.text, hateful if r.label_gold else {"hate": 0.0})


def xed() -> Iterator[Row]:
    for text, numbers in table("xed", "en-annotated.tsv", header=None).itertuples(index=False):
        felt = {name: float(str(n) in numbers) for n, name in enumerate(EMOTIONS, 1)}
        yield Row(text, felt)  # film lines do propose meetings and blackmail


def goemotions() -> Iterator[Row]:
    names = fetch("goemotions", "labels.txt").read_text(encoding="utf-8").split()
    comments = table("goemotions", "train.tsv", "dev.tsv", "test.tsv", header=None)
    for text, numbers, _ in comments.itertuples(index=False):
        felt = {names[int(number)] for number in numbers.split(",")}
        yield post(text, {name: float(bool(felt & finer)) for name, finer in PLUTCHIK.items()})


PUBLIC: dict[str, Callable[[], Iterator[Row]]] = {
    reader.__name__: reader
    for reader in (
        *(jigsaw, context_toxicity, toxic_spans, cad, davidson),
        *(edos, convabuse, hatemoji, xed, goemotions),
    )
}
