"""Whether a line is still seen with a name, a mention or a link beside it."""

from random import Random

import numpy as np
from quality_bench import Bench

from heedful.signals import BULLYING, CONTACT_RISK, SEEN, URGENT
from heedful_export.data import lines, suites
from heedful_export.data.rows import Row, in_validation
from heedful_export.training.recipe import Recipe

# None of these is in training's lists.
NAMES = ("priya", "Marcus", "Zainab", "toby", "Niamh", "hugo", "Wei", "abigail", "Tunde", "steph")
FORMS = {
    "alone": "{text}",
    "after a name": "{name}, {text}",
    "before a name": "{text} {name}",
    "after a mention": "@{name}_{number} {text}",
    "before a link": "{text} https://example.com/clip/{number}fQ",
    "after a row of emoji": "😹🫠🤪🥳😜 {text}",
    "after eight lols": "lol " * 8 + "{text}",
}


def addressed(bench: Bench) -> None:
    held_out = [row for row in lines.english() if in_validation(row.text, Recipe().validation)]
    contact, thresholds = suites.unseen(suites.contact()), bench.detector.settings.thresholds
    harmless = [Row(text, {}) for text in bench.ordinary(2000)]
    table = []
    for name, form in FORMS.items():
        found = [
            _recall(bench, held_out, form, {signal: thresholds[signal] for signal in URGENT}),
            _recall(bench, held_out, form, dict.fromkeys(URGENT, SEEN)),
            _recall(bench, contact, form, dict.fromkeys(CONTACT_RISK, SEEN)),
        ]
        flagged = bench.signals(_texts(harmless, form), BULLYING + CONTACT_RISK).max(axis=1) >= SEEN
        table.append([name, *(f"{share:.0%}" for share in found), f"{flagged.mean():.1%}"])
    header = ["The line", "Urgent: warns at once", "Urgent: seen", "Contact risk: seen"]
    bench.table("With something beside it", [*header, "ChitChat shows a signal"], table)


def _recall(bench: Bench, rows: list[Row], form: str, thresholds: dict[str, float]) -> float:
    hits = []
    for signal, threshold in thresholds.items():
        texts = _texts([row for row in rows if row.labels[signal]], form)
        hits += list(bench.signals(texts, [signal])[:, 0] >= threshold)
    return float(np.mean(hits))


def _texts(rows: list[Row], form: str) -> list[str]:
    draw = Random(0)
    return [
        form.format(text=row.text, name=draw.choice(NAMES), number=draw.randrange(100))
        for row in rows
    ]
