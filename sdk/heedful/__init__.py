"""Early, on-device warnings of grooming and bullying in chat."""

from importlib import import_module
from typing import TYPE_CHECKING

from heedful.advice import ACTIONS, CATALOGUE
from heedful.errors import BundleError, HeedfulError, InputError, LimitError
from heedful.message import Message
from heedful.report import Report
from heedful.results import ChatWarning, Evidence, Result, Summary
from heedful.state import StateError

# Imported when first used: a command's --help needs no numpy, and scoring needs no network.
_LAZY = {
    "Conversation": "conversation",
    "Detector": "detector",
    "DpSgd": "privacy.plans",
    "WholeDevice": "privacy.plans",
    "Preview": "privacy.status",
    "PrivacyStatus": "privacy.status",
    "Outcome": "sharing",
    "Server": "sharing",
}

if TYPE_CHECKING:
    from heedful.conversation import Conversation
    from heedful.detector import Detector
    from heedful.privacy.plans import DpSgd, WholeDevice
    from heedful.privacy.status import Preview, PrivacyStatus
    from heedful.sharing import Outcome, Server
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'heedful' has no attribute {name!r}")
        return getattr(import_module(f"heedful.{_LAZY[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *_LAZY]


__all__ = [
    "ACTIONS",
    "CATALOGUE",
    "BundleError",
    "ChatWarning",
    "Conversation",
    "Detector",
    "DpSgd",
    "Evidence",
    "HeedfulError",
    "InputError",
    "LimitError",
    "Message",
    "Outcome",
    "Preview",
    "PrivacyStatus",
    "Report",
    "Result",
    "Server",
    "StateError",
    "Summary",
    "WholeDevice",
]
