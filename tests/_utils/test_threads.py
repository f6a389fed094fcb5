import os
import subprocess
import sys

import pytest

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
