"""What a device keeps between runs. None of it is message text."""

from heedful.errors import HeedfulError


class StateError(HeedfulError):
    """The state folder is missing, locked, full, damaged or too new. Nothing was changed."""


class Unavailable(StateError):
    """The disk is full, or another program holds the file. It may work later."""
