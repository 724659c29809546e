"""Slow work, kept off the UI thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
Post = Callable[[Callable[[], None]], object]


class Worker:
    """One thread, so jobs run in order. `post` hands a function to the UI thread."""

    def __init__(self, post: Post) -> None:
        self._post, self._pool = post, ThreadPoolExecutor(1)
        self.waiting = 0

    def run(self, work: Callable[[], T], then: Callable[[T], Any] = lambda _: None) -> None:
        """Do `work` in the background. Its result, or its error, arrives on the UI thread."""

        def finish(future: Future[T]) -> None:
            self.waiting -= 1
            if not future.cancelled():
                then(future.result())

        self.waiting += 1
        self._pool.submit(work).add_done_callback(lambda done: self._post(lambda: finish(done)))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
