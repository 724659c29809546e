"""The one vector that a message carries, in either direction. Neither side trusts the other's."""

import numpy as np
from flwr.app import ArrayRecord, MetricRecord, RecordDict

from heedful.errors import InputError
from heedful.heads import Floats
from heedful_server.silo.settings import Training

_ARRAYS = "arrays"  # where Flower's strategies look


def packed(vector: Floats) -> ArrayRecord:
    return ArrayRecord([vector.astype(np.float32)])


def reply(step: Floats) -> RecordDict:
    """Stock strategies weigh a reply by its count of examples, so every silo's is 1."""
    return RecordDict({_ARRAYS: packed(step), "metrics": MetricRecord({"num-examples": 1})})


def unpacked(content: RecordDict, size: int) -> Floats:
    try:
        (vector,) = content.array_records[_ARRAYS].to_numpy_ndarrays()
        if vector.shape == (size,) and vector.dtype == np.float32 and np.isfinite(vector).all():
            return vector
    except Exception:  # numpy raises many kinds for bytes that are no array
        pass
    raise InputError(f"the weights must be {size:,} finite float32 numbers")


def reach(training: Training) -> np.float32:
    """The most that a round may move any weight. A step of Adam seldom passes its rate."""
    return np.float32(training.steps * training.learning_rate)
