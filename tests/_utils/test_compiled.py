import gc
import subprocess
import sys

import numba
import numpy as np
import pytest
from numba.core.event import install_recorder

from svmscratch._utils.compiled import jit

DAMAGE = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "zeros": lambda data: bytes(len(data)),
    "garbage": lambda data: np.random.default_rng(0).bytes(len(data)),
}


def count_to_two(counter):
    counter[0] += 1
    if counter[0] > 2:
        raise ValueError("past two")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def first_call_compiles():
    """Wrapping the function anew forgets its machine code, as a new process would."""
    counter = np.zeros(1)
    with install_recorder("numba:compile") as compilations:
        jit(count_to_two)(counter)
    assert counter[0] == 1
    return bool(compilations.buffer)


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_heals(cache, pattern, damage):
    assert first_call_compiles()
    (path,) = cache.rglob(pattern)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert first_call_compiles()
    assert not first_call_compiles()


def test_a_function_that_raises_is_not_run_again(cache):
    counter = np.array([2.0])
    with pytest.raises(ValueError, match="past two"):
        jit(count_to_two)(counter)
    assert counter[0] == 3


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_does_not_stop_compiled_code(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    script = """
import resource, numpy as np
from svmscratch._numerics.tiles import EXP, apply
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
values = np.zeros(3)
apply(values, EXP, 0)
print(values.sum())
"""
    result = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
    assert result.stdout == "3.0\n", result.stderr


@pytest.mark.parametrize("collecting", [True, False])
def test_compiling_leaves_the_garbage_collector_as_it_was(cache, collecting):
    (gc.enable if collecting else gc.disable)()
    try:
        with pytest.raises(ValueError, match="past two"):
            jit(count_to_two)(np.array([2.0]))
        assert gc.isenabled() == collecting
    finally:
        gc.enable()
