import subprocess
import sys

import pytest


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
