"""The grooming paper's window: the last messages joined, and encoded again after each one."""

from collections import deque

from heedful.heads import Floats
from heedful.message import MessageId
from heedful.model import Model


class JoinedWindow:
    """Tokens are as telling as text, so this window lives in memory only."""

    def __init__(self, size: int, model: Model) -> None:
        self._model, self._room = model, model.manifest.max_tokens - 2
        self._messages: deque[tuple[MessageId, list[int]]] = deque(maxlen=size)

    @property
    def empty(self) -> bool:
        return not self._messages

    def push(self, id: MessageId, tokens: list[int]) -> None:
        self._messages.append((id, tokens[-self._room :]))

    def remove(self, id: MessageId) -> None:
        kept = [message for message in self._messages if message[0] != id]
        self._messages = deque(kept, self._messages.maxlen)

    def features(self) -> Floats:
        """Where the window is too long for the encoder, its newest text is kept."""
        tokens = [token for _, message in self._messages for token in message]
        return self._model.runtime.encode(self._model.tokeniser.frame(tokens[-self._room :]))
