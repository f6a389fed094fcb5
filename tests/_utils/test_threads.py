import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from svmscratch._utils import threads
from svmscratch._utils.threads import ONE_BLAS_THREAD, thread_pool

# A fresh process, because the tests' own BLAS is held to one thread from the start.
SCRIPT = """
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info
from svmscratch._utils.threads import ONE_BLAS_THREAD as limit

def threads():
    print(max(found["num_threads"] for found in threadpool_info()), end=" ")

with limit:
    threads()
threads()
with ThreadPoolExecutor(1) as other:
    other.submit(limit.__enter__).result()
    threads()
    with limit:
        other.submit(limit.__exit__).result()
        threads()
    threads()
"""


@pytest.mark.slow
@pytest.mark.skipif(
    sys.platform != "linux" or os.cpu_count() < 2, reason="needs OpenBLAS's threads"
)
def test_any_thread_can_hold_blas_to_one_and_the_last_one_out_lets_it_go(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == ["1", "2", "1", "1", "2"]


class FakeLibrary:
    """A BLAS of four threads, whose limit is kept in `store`: one for all threads, or one each."""

    def __init__(self, store):
        self.store = store

    def get_num_threads(self):
        return getattr(self.store, "limit", 4)

    def set_num_threads(self, limit):
        self.store.limit = limit


@pytest.fixture
def limits(monkeypatch):
    """A function that gives the calling thread's limits in a per-thread and a per-process BLAS."""
    libraries = [FakeLibrary(threading.local()), FakeLibrary(SimpleNamespace())]
    threads._no_libraries()  # This is cached while the real controller is still in place.
    monkeypatch.setattr(threads, "_blas", lambda: SimpleNamespace(lib_controllers=libraries))
    return lambda: [library.get_num_threads() for library in libraries]


def test_overlapping_threads_are_each_limited_and_each_restored(limits):
    with ThreadPoolExecutor(1) as other:
        other.submit(ONE_BLAS_THREAD.__enter__).result()
        assert (other.submit(limits).result(), limits()) == ([1, 1], [4, 1])
        with ONE_BLAS_THREAD:
            other.submit(ONE_BLAS_THREAD.__exit__).result()
            assert (other.submit(limits).result(), limits()) == ([4, 1], [1, 1])
        assert (other.submit(limits).result(), limits()) == ([4, 4], [4, 4])


def test_only_the_outermost_exit_restores_a_limit(limits):
    with pytest.raises(KeyError), ONE_BLAS_THREAD:
        with ONE_BLAS_THREAD:
            assert limits() == [1, 1]
        assert limits() == [1, 1]
        raise KeyError
    assert limits() == [4, 4]


def test_the_workers_of_a_pool_are_limited_too(limits, monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 3)
    caller = threading.get_ident()
    seen = {}

    def work(start, stop):
        seen[start, stop] = threading.get_ident() == caller, limits()

    with thread_pool() as parallel_for:
        parallel_for(work, 11, 2)
    assert seen == {(0, 4): (True, [1, 1]), (4, 8): (False, [1, 1]), (8, 11): (False, [1, 1])}
    assert limits() == [4, 4]


def test_no_pool_is_made_for_work_that_is_not_shared(monkeypatch):
    monkeypatch.setattr(threads, "ThreadPoolExecutor", None)
    pieces = []
    with thread_pool() as parallel_for:
        parallel_for(lambda *piece: pieces.append(piece), 5, 32)
    assert pieces == [(0, 5)]
