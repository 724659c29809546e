"""A long sequence with a few more items in it, without copying it."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any


class Spliced(Sequence[Any]):
    """Each of `extras` is the number of `items` that come before it, and the extra item."""

    def __init__(self, items: Sequence[Any], extras: Iterable[tuple[int, Any]]) -> None:
        self._items, self._extras = items, sorted(extras, key=lambda extra: extra[0])

    def __len__(self) -> int:
        return len(self._items) + len(self._extras)

    def __getitem__(self, index: Any) -> Any:
        count = len(self._extras)
        before = bisect_left(range(count), index, key=self._index)
        if before < count and self._index(before) == index:
            return self._extras[before][1]
        return self._items[index - before]

    def index_of_extra(self, item: Any) -> int:
        return self._index([extra for _, extra in self._extras].index(item))

    def _index(self, extra: int) -> int:
        return min(self._extras[extra][0], len(self._items)) + extra  # a deleted chat has no lines
