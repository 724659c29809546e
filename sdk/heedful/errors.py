"""What can go wrong. A message names the cause and the fix, and never quotes a chat."""


class HeedfulError(Exception):
    """A problem that the caller can mend. Commands print it as one line."""


class BundleError(HeedfulError):
    """A bundle is missing, damaged or too new, or computes wrong results on this machine."""


class InputError(HeedfulError, ValueError):
    """A file or a value cannot be read."""


class LimitError(InputError):
    """Input is past a stated limit. Nothing was changed."""
