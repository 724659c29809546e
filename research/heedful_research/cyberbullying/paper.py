"""The paper's figures, in per cent, as printed."""

from heedful_research.experiment.results import Figures

ROWS, POSITIVES = 115_864, 14_782


def _figures(*values: float) -> Figures:
    return dict(zip(("precision", "recall", "f1", "accuracy"), values, strict=True))


# Tables 3 to 6: the mean over its four clients.
LOCAL = {
    "dnn": _figures(84.80, 85.52, 84.98, 85.60),
    "cnn": _figures(82.87, 83.31, 83.15, 82.82),
    "lstm": _figures(86.74, 84.50, 84.97, 85.72),
    "bert": _figures(89.41, 89.61, 88.23, 87.96),
}
GLOBAL = {
    "dnn": _figures(86.28, 85.74, 86.11, 86.34),
    "cnn": _figures(86.28, 85.74, 85.96, 86.14),
    "lstm": _figures(86.96, 88.66, 87.76, 88.17),
    "bert": _figures(90.25, 89.15, 88.65, 92.15),
}
# Table 8, by the number of clients.
CLIENTS = {
    4: _figures(90, 89, 89, 92),
    10: _figures(89, 89, 89, 91),
    20: _figures(89, 87, 87, 91),
    30: _figures(87, 86, 85, 90),
}
# Table 9: the p-values for F1 and for accuracy.
WILCOXON = {
    ("bert", "lstm"): (0.00015, 0.00024),
    ("bert", "cnn"): (0.00976, 0.00488),
    ("bert", "dnn"): (0.00390, 0.00097),
    ("lstm", "cnn"): (0.00195, 0.00244),
    ("lstm", "dnn"): (0.02343, 0.01171),
    ("cnn", "dnn"): (0.93750, 0.97656),
}
# Table 10, by clipping norm and noise multiplier.
PRIVATE: dict[tuple[float, float], Figures] = {
    (1, 4): {"epsilon": 3.10, "accuracy": 91.75},
    (1.5, 4): {"epsilon": 3.33, "accuracy": 88.30},
    (2, 4): {"epsilon": 3.67, "accuracy": 89.60},
    (1, 5): {"epsilon": 2.34, "accuracy": 92.25},
    (1, 2): {"epsilon": 9.20, "accuracy": 88.90},
}
