"""The solvers. `solve` runs one, and `compare` runs them all."""

from svmscratch.solvers.comparison import compare
from svmscratch.solvers.driver import solve
from svmscratch.solvers.recover import recover_alpha
from svmscratch.solvers.subgradient import subgradient_descent

__all__ = ["compare", "recover_alpha", "solve", "subgradient_descent"]
