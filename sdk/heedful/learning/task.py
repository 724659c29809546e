"""What a round asks of a device, and what the device sends back."""

import hashlib
from dataclasses import dataclass

from heedful.bundle import HEADS, WARMUP, Bundle
from heedful.heads import Floats
from heedful.privacy.plans import Plan


@dataclass(frozen=True, eq=False)
class Task:
    bundle: str
    round: int
    head: str
    plan: Plan
    weights: Floats  # the shared head, to be improved
    seed: bytes  # public, and different for each device and round


@dataclass(frozen=True)
class Update:
    """Only `payload` depends on what the device holds, and its size does not."""

    bundle: str
    round: int
    head: str
    payload: bytes


def bundle_id(bundle: Bundle) -> str:
    """Two bundles with the same id read the same features, and learn in the same space."""
    manifest = bundle.manifest
    parts = (manifest.encoder, manifest.files.get(HEADS, ""), manifest.files.get(WARMUP, ""))
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:16]
