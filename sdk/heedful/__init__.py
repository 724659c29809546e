"""Early, on-device warnings of grooming and bullying in chat."""

from heedful.advice import ACTIONS, CATALOGUE
from heedful.conversation import Conversation
from heedful.detector import Detector
from heedful.errors import BundleError, HeedfulError, InputError, LimitError
from heedful.message import Message
from heedful.results import ChatWarning, Evidence, Result, Summary

__all__ = [
    "ACTIONS",
    "CATALOGUE",
    "BundleError",
    "ChatWarning",
    "Conversation",
    "Detector",
    "Evidence",
    "HeedfulError",
    "InputError",
    "LimitError",
    "Message",
    "Result",
    "Summary",
]
