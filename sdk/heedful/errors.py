"""What can go wrong. A message names the cause and the fix, and never quotes a chat."""


class HeedfulError(Exception):
    """A problem that the caller can mend. Commands print it as one line."""


class BundleError(HeedfulError):
    """A bundle is missing, damaged or too new, or computes wrong results on this machine."""


class InputError(HeedfulError, ValueError):
    """A file or a value cannot be read."""


class LimitError(InputError):
    """Input is past a stated limit. Nothing was changed."""


def cause_of(error: Exception) -> str:
    """Its message. An `OSError`'s names the file, and not the error's number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
