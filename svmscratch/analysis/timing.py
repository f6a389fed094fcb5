"""Timing a solver fairly: the first run in a process would also pay for loading and compiling."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from importlib import import_module
from typing import Any

from svmscratch._utils.threads import ONE_BLAS_THREAD
from svmscratch.base_problem import BaseProblem
from svmscratch.solution import Solution
from svmscratch.solvers.methods import Options, choose
from svmscratch.solvers.solve import solve

# What `solve` imports only when it needs it: for any method, and for each one.
SHARED_MODULES = ("scipy.optimize", "scipy.sparse.linalg", "scipy.spatial.distance")
OWN_MODULES = {
    "primal": ("cvxopt.coneprog", "cvxopt.misc", "cvxopt.solvers"),
    "qp": ("cvxopt.coneprog", "cvxopt.misc", "cvxopt.solvers"),
    "smo": (),
    "fast-smo": ("svmscratch.solvers.fast.blocks", "svmscratch.solvers.fast.coordinates"),
}


def timed_solve(problem: BaseProblem, method: str, **options: Any) -> Solution:
    """As `solve`, but the `seconds` are those of solving alone."""
    chosen = choose(problem, Options(method, **options))
    modules = [*SHARED_MODULES, *OWN_MODULES[chosen]]
    if chosen == "fast-smo" and problem.linear:  # The primal QP may take over from it.
        modules += OWN_MODULES["primal"]
    for module in modules:
        import_module(module)
    with ONE_BLAS_THREAD:  # Its first use searches the process for libraries.
        pass

    compiling: list[float] = []
    with _compiler_timer(compiling) if chosen == "fast-smo" else nullcontext():
        solution = solve(problem, method, **options)
    lost = sum(compiling)
    raw = replace(solution.raw, seconds=solution.raw.seconds - lost)
    return replace(solution, seconds=solution.seconds - lost, raw=raw)


@contextmanager
def _compiler_timer(times: list[float]) -> Iterator[None]:
    """Numba holds one lock whenever it compiles, or loads what it compiled before.

    That leaves much garbage, and collecting it is put off so that the solver does not pay for it.
    """
    from numba.core.event import install_timer

    collecting = gc.isenabled()
    gc.disable()
    try:
        with install_timer("numba:compiler_lock", times.append):
            yield
    finally:
        if collecting:
            gc.enable()
