"""How long to leave a server alone after a failure. It is remembered across restarts."""

import random
import time

from heedful.learning.device import Device

FIRST, LONGEST = 60.0, 86_400.0
_NOTE = "sharing.backoff"


def remaining(device: Device) -> float:
    note = device.notes.get(_NOTE)
    if not note or time.time() < note["since"]:  # a clock that was set back must not stall us
        return 0.0
    return max(0.0, note["since"] + note["wait"] - time.time())


def failed(device: Device, at_least: float) -> float:
    """Double the wait, with jitter, so that a fleet does not come back all at once."""
    note = device.notes.get(_NOTE)
    ceiling = min(2 * note["ceiling"], LONGEST) if note else FIRST
    wait = min(max(ceiling * random.uniform(0.5, 1), at_least), LONGEST)
    device.notes.set(_NOTE, {"since": time.time(), "wait": wait, "ceiling": ceiling})
    return wait


def succeeded(device: Device) -> None:
    if device.notes.get(_NOTE):
        device.notes.set(_NOTE, None)
