"""Sharing work among processes on one machine."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from threadpoolctl import threadpool_limits

from cr.errors import CrError

_work: Callable[[Any], Any]


def _start(work: Callable[[Any], Any]) -> None:
    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _call(item: Any) -> Any:
    return _work(item)


def parallel_map[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], processes: int
) -> Generator[Result]:
    """Results in order. The processes are forked, so they share a loaded model, and each uses one thread."""
    with threadpool_limits(1):
        if min(processes, len(items)) <= 1:
            yield from map(work, items)
            return
        pool = ProcessPoolExecutor(min(processes, len(items)), multiprocessing.get_context("fork"), _start, (work,))
        try:
            yield from pool.map(_call, items, chunksize=min(8, 1 + len(items) // (8 * processes)))
        except BrokenProcessPool as error:
            raise CrError("a worker process was killed, perhaps for lack of memory") from error
        finally:
            pool.shutdown(cancel_futures=True)
