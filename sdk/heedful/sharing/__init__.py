"""The phone's side of the server: signed heads come in, and a private update goes out."""

from heedful.sharing.client import Outcome, contribute, refresh
from heedful.sharing.connection import Server

__all__ = ["Outcome", "Server", "contribute", "refresh"]
