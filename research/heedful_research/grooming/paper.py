"""The thesis's own figures, on PANC. Each table lists them in its columns' order."""

from collections.abc import Sequence
from typing import Any

EARLY = ("f1", "recall", "precision", "speed", "f_latency")
WHOLE = ("f1", "recall", "precision", "auc")

Cells = Sequence[float | None]  # None where the thesis has no legible figure


def figures(names: Sequence[str], cells: Cells = ()) -> dict[str, float]:
    return {name: cell for name, cell in zip(names, cells, strict=False) if cell is not None}


TABLE_1_2: dict[str, Cells] = {
    "Warm-up only": (0.50, 0.98, 0.33, 0.96, 0.48),
    "Centralised": (0.75, 0.95, 0.62, 0.83, 0.63),
    "Five silos": (0.87, 0.87, 0.87, 0.70, 0.61),
    "Cross-device": (0.82, 0.85, 0.79, 0.79, 0.64),
    "DP-SGD, ε = 1": (0.76, 0.86, 0.68, 0.81, 0.61),
}
TABLE_1_3: dict[str, Cells] = {
    "Centralised": (0.85, 0.83, 0.88, 0.69, 0.59),
    "Cross-device": (None, 0.78, 0.89, 0.73, 0.61),
    "DP-SGD, ε = 1": (None, 0.70, 0.88, 0.72, 0.57),
}
FINE_TUNED: dict[str, Cells] = {
    "none": (0.81, 0.91, 0.74, 0.63, 0.52),
    "positives": (0.81, 0.97, 0.69, 0.93, 0.75),
}
WHOLE_SEGMENTS: dict[str, Cells] = {
    "Warm-up only": (0.84, 0.95, 0.76, 0.96),
    "Centralised": (0.92, 0.89, 0.95, 0.94),
    "Five silos": (0.89, 0.84, 0.94, 0.92),
    "Cross-device": (None, 0.89, 0.81, 0.93),
    "DP-SGD, ε = 1": (0.79, 0.83, 0.75, 0.90),
}

# From here on a line is its label, how it changes the cross-device set-up, and `WHOLE`.
Variant = tuple[str, dict[str, Any], Cells]

WARMUP_SHARE: list[Variant] = [
    ("1%", {"warmup_share": 0.01}, (0.75, None, 0.79, 0.85)),
    ("5%", {"warmup_share": 0.05}, (0.81, None, 0.82, 0.89)),
    ("10%", {"warmup_share": 0.1}, (0.83, None, 0.81, 0.91)),
]
WARMUP_SIZE: list[Variant] = [
    (f"{n}, {rounds}", {"warmup_rows": (n // 2, n // 2), "rounds": rounds, "merged": 0}, cells)
    for n, rounds, cells in (
        (2, 100, (0.56, 0.90, 0.40, 0.87)),
        (2, 500, (0.70, 0.79, 0.63, 0.87)),
        (10, 500, (0.74, 0.90, 0.62, 0.92)),
        (20, 200, (0.76, 0.93, 0.64, 0.93)),
        (200, 100, (0.81, 0.95, 0.71, 0.95)),
    )
]
WARMUP_BALANCE: list[Variant] = [
    (f"{rows[0]}, {rows[1]}", {"warmup_rows": rows, "rounds": 200, "merged": 0}, cells)
    for rows, cells in (
        ((10, 10), (0.76, 0.93, 0.64, 0.93)),
        ((12, 8), (0.81, 0.88, 0.76, 0.92)),
        ((9, 1), (0.43, 0.28, 0.98, 0.64)),
        ((19, 1), (0.30, 0.18, 0.98, 0.59)),
    )
]
MERGED: list[Variant] = [
    (str(merged), {"merged": merged, "rounds": 200}, cells)
    for merged, cells in (
        (0, (0.76, 0.93, 0.64, 0.93)),
        (10, (0.84, 0.85, 0.82, 0.92)),
        (15, (0.85, 0.83, 0.86, 0.91)),
        (50, (0.82, 0.72, 0.95, 0.86)),
    )
]
_DP_FIELDS = ("epsilon", "batch", "clip", "learning_rate", "epochs")
_DP_TRIALS = {"clients": 1000, "whitened": False}  # its rates are for BERT's own scale
DP_SETTINGS: list[Variant] = [
    (", ".join(map(str, row)), dict(zip(_DP_FIELDS, row, strict=True)) | _DP_TRIALS, cells)
    for row, cells in (
        ((0.5, 100, 3, 0.001, 10), (0.39, 0.25, 0.95, 0.62)),
        ((0.5, 100, 5, 0.0001, 10), (0, 0, 0, 0.5)),
        ((0.5, 100, 2, 0.01, 15), (0.58, 0.85, 0.44, 0.86)),
        ((1, 100, 5, 0.01, 20), (0.67, 0.87, 0.54, 0.89)),
        ((1, 100, 0.5, 0.001, 15), (0.31, 0.22, 0.55, 0.60)),
        ((1, 100, 2, 0.001, 20), (0.54, 0.39, 0.91, 0.69)),
        ((2, 32, 7, 0.05, 15), (0.74, 0.88, 0.64, 0.91)),
        ((8, 100, 0.5, 0.001, 15), (0, 0, 0, 0.5)),
        ((10, 32, 5, 0.05, 15), (0.80, 0.94, 0.69, 0.95)),
    )
]
