"""What another platform would do, as far as this one can pretend."""

import subprocess
import sys

import numpy as np
import pytest

from svmscratch import Problem, solve

# The platform is pretended only while the package is imported. Real overflows set the same flags.
SCRIPT = """
import sys, numpy as np
real, sys.platform = sys.platform, sys.argv[1]
import svmscratch
sys.platform = real
huge = np.full((2, 2), 1e300)
huge @ huge
huge * huge
"""


@pytest.mark.parametrize(("platform", "trusted"), [("darwin", False), ("linux", True)])
def test_a_mac_ignores_the_flags_of_matrix_products_alone(platform, trusted):
    if trusted and sys.platform != platform:
        pytest.skip("another BLAS may not report a real overflow")
    command = [sys.executable, "-c", SCRIPT, platform]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert ("overflow encountered in matmul" in said) == trusted
    assert "overflow encountered in multiply" in said


def test_cvxopt_is_given_none_of_the_integers_of_windows(monkeypatch):
    monkeypatch.setattr(np, "int64", np.longlong)
    solution = solve(Problem([[-1], [1], [3]], [-1, 1, 1]), method="qp")
    assert solution.alpha == pytest.approx([0.5, 0.5, 0])
