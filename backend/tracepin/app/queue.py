"""Bounds the work that loads an engine: so much at once, so much waiting, and no more."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from tracepin.domain.errors import Busy

Result = TypeVar("Result")


class Queue:
    def __init__(self, what: str, at_once: int, waiting: int) -> None:
        self._refusal = (
            f"{at_once + waiting} {what} are under way or waiting, which is the limit. "
            "Try again shortly, or raise TRACEPIN_MAX_WAITING."
        )
        self._places = threading.Semaphore(at_once + waiting)
        self._workers = ThreadPoolExecutor(at_once, thread_name_prefix=what)

    def submit(
        self, work: Callable[[], Result], on_accepted: Callable[[], None] = lambda: None
    ) -> Future[Result]:
        """Raises Busy when full. `on_accepted` is called before the work can begin."""
        if not self._places.acquire(blocking=False):
            raise Busy(self._refusal)
        try:
            on_accepted()
            future = self._workers.submit(work)
        except BaseException:
            self._places.release()
            raise
        future.add_done_callback(lambda _: self._places.release())
        return future

    async def run(self, work: Callable[[], Result]) -> Result:
        """For a route that replies with the result. It holds no thread while it waits."""
        return await asyncio.wrap_future(self.submit(work))

    def close(self) -> None:
        self._workers.shutdown(cancel_futures=True)
