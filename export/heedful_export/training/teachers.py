"""What larger models make of the training texts, computed once and cached."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from rich.progress import track
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from heedful_export.data.rows import Row, digest
from heedful_export.training.hardware import DEVICE, fast_arithmetic

BATCH = 64
TAUGHT = {"abuse", "insult", "threat", "hate"}


def teach(rows: Sequence[Row], teacher: str, cache: Path) -> list[Row]:
    """Fill in unknown bullying labels from a model with Jigsaw's six outputs, in their order."""
    unknown = [row.text for row in rows if not row.labels.keys() >= TAUGHT]
    outputs = outputs_of(unknown, teacher, cache, classify=True)
    taught = {}
    for text, (toxic, _, _, threat, insult, hate) in zip(unknown, outputs.tolist(), strict=True):
        # "Toxic" alone is often plain swearing, which should rank above small talk but not count.
        abuse = 0.4 * toxic + 0.6 * max(insult, threat, hate)
        taught[text] = {"abuse": abuse, "insult": insult, "threat": threat, "hate": hate}
        if toxic < 0.1:
            taught[text]["sexual"] = 0.0
        if toxic < 0.5:  # or else harmless talk of death would hardly be seen
            taught[text]["self_harm_urging"] = 0.0
    return [replace(row, labels=taught.get(row.text, {}) | row.labels) for row in rows]


def meanings(texts: Sequence[str], teacher: str, cache: Path) -> NDArray[np.float16]:
    """Each text's mean-pooled embedding by a sentence encoder."""
    return outputs_of(texts, teacher, cache, classify=False)


def outputs_of(texts: Sequence[str], name: str, cache: Path, classify: bool) -> NDArray[np.float16]:
    """A model's probabilities for each text or, without `classify`, its embedding."""
    cache.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(cache / f"teacher-{digest(f'{name} {classify}')}.sqlite")) as db:
        db.execute("CREATE TABLE IF NOT EXISTS outputs (text TEXT PRIMARY KEY, output BLOB)")
        known = dict(db.execute("SELECT text, output FROM outputs"))
        missing = [text for text in dict.fromkeys(texts) if digest(text) not in known]
        if missing:
            _run(missing, name, classify, db)
            known = dict(db.execute("SELECT text, output FROM outputs"))
    return np.array([np.frombuffer(known[digest(text)], np.float16) for text in texts])


@torch.no_grad()
def _run(texts: list[str], name: str, classify: bool, db: sqlite3.Connection) -> None:
    tokenizer = AutoTokenizer.from_pretrained(name)
    kind = AutoModelForSequenceClassification if classify else AutoModel
    model = kind.from_pretrained(name).to(DEVICE)
    texts = sorted(texts, key=lambda text: len(tokenizer.tokenize(text)))
    for start in track(range(0, len(texts), BATCH), f"Asking {name}"):
        batch = texts[start : start + BATCH]
        inputs = tokenizer(batch, padding=True, truncation=True, return_tensors="pt").to(DEVICE)
        with fast_arithmetic():
            output = model(**inputs)[0].float()
        mask = inputs["attention_mask"][..., None]
        output = output.sigmoid() if classify else (output * mask).sum(1) / mask.sum(1)
        blobs = (row.tobytes() for row in output.half().cpu().numpy())
        with db:
            pairs = zip(map(digest, batch), blobs, strict=True)
            db.executemany("INSERT OR REPLACE INTO outputs VALUES (?, ?)", pairs)
