"""When to warn: a bundle's own settings, or the app's."""

from collections.abc import Mapping
from dataclasses import dataclass

from heedful.errors import InputError
from heedful.manifest import Manifest
from heedful.vote import Vote

SENSITIVITIES = ("low", "balanced", "high")
MAX_WINDOW = 1000


@dataclass(frozen=True)
class Settings:
    window: int
    vote: Vote
    thresholds: Mapping[str, float]  # by kind of warning, and by urgent signal

    @classmethod
    def of(
        cls,
        manifest: Manifest,
        sensitivity: str = "balanced",
        window: int | None = None,
        skepticism: int | None = None,
        thresholds: Mapping[str, float] | None = None,
    ) -> "Settings":
        if sensitivity not in manifest.thresholds:
            choices = ", ".join(manifest.thresholds)
            raise InputError(f"sensitivity must be one of {choices}, got {sensitivity!r}")
        preset = manifest.thresholds[sensitivity]
        for name, threshold in (thresholds or {}).items():
            if name not in preset:
                raise InputError(f"thresholds are named {', '.join(preset)}, got {name!r}")
            if not 0 < threshold <= 1:
                raise InputError(f"a threshold must be above 0 and at most 1, got {threshold}")
        size = manifest.window if window is None else window
        if not manifest.span <= size <= MAX_WINDOW:
            raise InputError(f"window must be from {manifest.span} to {MAX_WINDOW}, got {size}")
        vote = Vote(manifest.skepticism if skepticism is None else skepticism, manifest.span)
        return cls(size, vote, {**preset, **(thresholds or {})})
