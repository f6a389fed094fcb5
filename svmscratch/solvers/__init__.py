"""The solvers. Read `solve.py` for the plan, `dual.py` for the problem, then `smo.py`."""

from importlib import import_module
from typing import Any

from svmscratch.solvers.solve import solve
from svmscratch.solvers.subgradient import subgradient_descent

__all__ = ["compare", "recover_alpha", "solve", "subgradient_descent"]


def __getattr__(name: str) -> Any:
    """`compare` and `recover_alpha` build on this package, and may also be imported from it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("svmscratch"), name)
