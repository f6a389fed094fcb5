"""Sharing a loop between the cores, with Python threads, which survive a fork."""

import math
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

# No more threads than this are used, unless OMP_NUM_THREADS asks for them.
MOST_THREADS = 8
# Sharing fewer multiply-adds than this between threads costs more than it saves.
WORTH_SHARING = 2e7
# `if_worthwhile` cuts its work at multiples of this many items.
GRAIN = 32

# Calls work(start, stop) on pieces of range(size) that begin at multiples of grain.
ParallelFor = Callable[[Callable[[int, int], Any], int, int], None]
# The most threads that each BLAS library may use, by threadpoolctl's controller of that library.
Limits = dict[Any, int]


def thread_count() -> int:
    """The cores that this process may use, or OMP_NUM_THREADS (which joblib sets) if fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    limit = int(asked) if asked.isdecimal() else MOST_THREADS
    return max(1, min(cores or 1, limit))


@contextmanager
def thread_pool(serial: bool = False) -> Iterator[ParallelFor]:
    """A parallel for loop, during which BLAS keeps to one thread. If `serial`, a plain loop."""
    if serial:
        yield lambda work, size, grain: work(0, size)
        return
    pool: ThreadPoolExecutor | None = None  # It is made when some work is first shared.

    def parallel_for(work: Callable[[int, int], Any], size: int, grain: int) -> None:
        nonlocal pool
        count = thread_count() if size > grain else 1
        piece = max(1, math.ceil(size / (grain * count))) * grain
        others = []
        for start in range(piece, size, piece):
            pool = pool or ThreadPoolExecutor(count - 1)
            others.append(pool.submit(_with_one_blas_thread, work, start, min(start + piece, size)))
        work(0, min(piece, size))  # This thread does the first piece itself.
        for other in others:
            other.result()

    with ONE_BLAS_THREAD:
        try:
            yield parallel_for
        finally:
            if pool is not None:
                pool.shutdown()


def _with_one_blas_thread(work: Callable[[int, int], Any], start: int, stop: int) -> None:
    """A worker's piece of a loop. It does not inherit a limit that belongs to another thread."""
    with ONE_BLAS_THREAD:
        work(start, stop)


def if_worthwhile(
    parallel_for: ParallelFor, work: Callable[[int, int], Any], size: int, cost_each: float
) -> None:
    """Do work(0, size), shared between the threads if there is enough of it."""
    if size * cost_each < WORTH_SHARING:
        work(0, size)
    else:
        parallel_for(work, size, GRAIN)


class _OneBlasThread:
    """A context in which BLAS uses one thread. It can be nested, and entered by many threads.

    In some libraries, such as MKL and OpenBLAS on OpenMP, a limit belongs to the thread that sets
    it. Each caller restores such a limit as it leaves. In others, such as OpenBLAS on pthreads, it
    belongs to the whole process. The last caller to leave restores that, whichever one set it.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        # For each thread that is inside, a stack with the limits to restore at each of its exits.
        self.thread_limits: dict[int, list[Limits]] = {}
        self.process_limits: Limits = {}

    def __enter__(self) -> None:
        with self.lock:
            own: Limits = {}
            for library in _blas().lib_controllers:
                limit = library.get_num_threads()
                if limit in (1, None):  # None means that the library cannot be controlled.
                    continue
                if _limit_belongs_to_thread(library):
                    own[library] = limit
                else:
                    self.process_limits.setdefault(library, limit)
                _set_limit(library, 1)
            self.thread_limits.setdefault(threading.get_ident(), []).append(own)

    def __exit__(self, *error: object) -> None:
        thread = threading.get_ident()
        with self.lock:
            limits = self.thread_limits[thread].pop()
            if not self.thread_limits[thread]:
                del self.thread_limits[thread]
            if not self.thread_limits:
                limits |= self.process_limits
                self.process_limits = {}
            for library, limit in limits.items():
                _set_limit(library, limit)


@cache
def _limit_belongs_to_thread(library: Any) -> bool:
    """Whether another thread can limit itself to 1 without changing this thread's larger limit.

    This is found by trying it, since it depends on the library, its build and threadpoolctl's
    version.
    """
    seen_there = []

    def limit_there() -> None:
        _set_limit(library, 1)
        seen_there.append(library.get_num_threads())

    other = threading.Thread(target=limit_there)
    other.start()
    other.join()
    return seen_there == [1] and library.get_num_threads() != 1


def _set_limit(library: Any, limit: int) -> None:
    """Set a limit, in such a way that another thread may change it later.

    Once a thread has set a process's limit, threadpoolctl 3.8 ignores all other threads until that
    one has left a `with` block on some limit. So this is done in a block that limits nothing.
    """
    with _no_libraries().limit():
        library.set_num_threads(limit)


@cache
def _blas() -> Any:
    """threadpoolctl's handle on the BLAS libraries. Finding them is slow, so it is done once."""
    import scipy.linalg  # noqa: F401  (loads the BLAS that compiled code calls)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@cache
def _no_libraries() -> Any:
    """A handle of threadpoolctl's that controls nothing."""
    return _blas().select(user_api=[])


ONE_BLAS_THREAD = _OneBlasThread()
