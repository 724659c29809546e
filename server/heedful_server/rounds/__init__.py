"""A round's logic, with no files or sockets: the gateway and the simulation both call it."""

from heedful.privacy.limits import Refusal
from heedful_server.rounds.training import STRATEGIES, Training

__all__ = ["STRATEGIES", "Refusal", "Training"]
