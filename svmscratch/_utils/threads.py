"""Sharing a loop between the cores, with Python threads, which survive a fork."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

MOST_THREADS = 8
WORTH_SHARING = 2e7  # Sharing fewer multiply-adds between threads costs more than it saves.

# Calls work(start, stop) on pieces of range(size) that begin at multiples of grain.
ParallelFor = Callable[[Callable[[int, int], Any], int, int], None]


def thread_count() -> int:
    """The cores that this process may use, or OMP_NUM_THREADS (which joblib sets) if fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores or 1, int(asked) if asked.isdecimal() else MOST_THREADS))


@contextmanager
def thread_pool(serial: bool = False) -> Iterator[ParallelFor]:
    """A parallel for loop, during which BLAS keeps to one thread. If `serial`, a plain loop."""
    if serial:
        yield lambda work, size, grain: work(0, size)
        return
    count = thread_count()
    with ONE_BLAS_THREAD, ThreadPoolExecutor(max(1, count - 1)) as pool:

        def parallel_for(work: Callable[[int, int], Any], size: int, grain: int) -> None:
            piece = max(1, -(-size // (grain * count))) * grain
            others = [pool.submit(work, i, min(i + piece, size)) for i in range(piece, size, piece)]
            work(0, min(piece, size))
            for other in others:
                other.result()

        yield parallel_for


def if_worthwhile(
    parallel_for: ParallelFor, work: Callable[[int, int], Any], size: int, cost_each: float
) -> None:
    """Do work(0, size), shared between the threads if there is enough of it."""
    if size * cost_each < WORTH_SHARING:
        work(0, size)
    else:
        parallel_for(work, size, 32)


class _OneBlasThread:
    """The limit is global, so the first pool in sets it and the last one out restores it.

    The two may be in different threads. Once a thread has set a limit, threadpoolctl 3.8 ignores
    every other thread until the first has left a `with` block, so there are two empty ones here.
    """

    def __init__(self) -> None:
        self.lock, self.pools = threading.Lock(), 0

    def __enter__(self) -> None:
        with self.lock:
            if not self.pools:
                self.limit = _controller().limit(limits=1, user_api="blas")
                with _controller().limit():
                    pass  # This changes no limit.
            self.pools += 1

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.pools -= 1
            if not self.pools:
                with self.limit:
                    pass  # Leaving it restores the limit.


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  (loads the BLAS that compiled code calls)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


ONE_BLAS_THREAD = _OneBlasThread()
