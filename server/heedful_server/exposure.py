"""Whether strangers' devices can reach a server whose gate could not stop them.

Hostile devices can silence a head on a community's chat while it still passes on the public
examples. So a server that is open to devices trains only with validation data.
"""

import logging
from collections.abc import Sequence
from contextlib import suppress

from heedful.sharing.connection import is_loopback
from heedful_server.settings import Settings
from heedful_server.validation import Example, count_labels

FEWEST = 200  # validation rows of each label. With fewer, poisoned rounds pass by chance
# In the state folder, so that no replica or restart on loopback closes a round of strangers.
MARK = "open-to-devices"
_log = logging.getLogger(__name__)


class Exposure:
    def __init__(self, settings: Settings, examples: Sequence[Example]) -> None:
        self._mark = settings.state / MARK
        self._lack = None if settings.trust_devices else _lack(examples)
        self._open = settings.proxy is not None or not is_loopback(settings.host)
        if self._open and not self._mark.exists():
            self._mark.touch(0o600)

    def hold(self) -> str | None:
        """Why no update is asked for and no round closes, if that is so."""
        return self._lack if self._lack and (self._open or self._mark.exists()) else None

    def reached_from_outside(self) -> None:
        """By an enrolled device, perhaps through a proxy or a tunnel that no setting names."""
        if not self._open:
            self._open = True
            with suppress(OSError):
                self._mark.touch(0o600)
            if self._lack:
                _log.warning("not training: %s", self._lack)


def _lack(examples: Sequence[Example]) -> str | None:
    ones, zeros = count_labels(examples)
    if min(ones, zeros) >= FEWEST:
        return None
    given = f"has only {ones} validation rows labelled 1 and {zeros} labelled 0"
    return (
        f"this server is open to other devices and {given if ones else 'has no validation data'}"
        f", so it could not hold back a poisoned head: pass --validation with {FEWEST} rows or "
        "more of each label, or --trust-devices if every device is your own"
    )
