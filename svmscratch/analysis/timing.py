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

# `solve` imports these only when it needs them, so they are imported before the clock starts.
# The first are for every method, and the others for one method each.
SHARED_MODULES = (
    "scipy.optimize",
    "scipy.sparse.linalg",
    "scipy.spatial.distance",
    "svmscratch.solvers.lowest_nu",
    "svmscratch.solvers.polish.active_set",
)
CVXOPT_MODULES = ("cvxopt.coneprog", "cvxopt.misc", "cvxopt.solvers")
OWN_MODULES = {
    "primal": ("svmscratch.solvers.primal", "svmscratch.solvers.class_primal", *CVXOPT_MODULES),
    "qp": ("svmscratch.solvers.qp", *CVXOPT_MODULES),
    "smo": (),
    "fast-smo": ("svmscratch.solvers.fast.large", "svmscratch.solvers.fast.linear"),
}


def timed_solve(problem: BaseProblem, method: str, **options: Any) -> Solution:
    """As `solve`, but the `seconds` are those of solving alone."""
    chosen = choose(problem, Options(method, **options))
    modules = [*SHARED_MODULES, *OWN_MODULES[chosen]]
    if chosen == "fast-smo" and problem.linear:  # The primal QP may take over from it.
        modules += OWN_MODULES["primal"]
    for module in modules:
        import_module(module)
    with ONE_BLAS_THREAD:  # Its first use is slow, as it searches the process for libraries.
        pass

    compiling: list[float] = []
    timer = _compiler_timer(compiling) if chosen == "fast-smo" else nullcontext()
    with timer:
        solution = solve(problem, method, **options)
    compile_seconds = sum(compiling)
    raw = replace(solution.raw, seconds=solution.raw.seconds - compile_seconds)
    return replace(solution, seconds=solution.seconds - compile_seconds, raw=raw)


@contextmanager
def _compiler_timer(times: list[float]) -> Iterator[None]:
    """Append to `times` the seconds that Numba spends compiling, or loading compiled code.

    It holds one lock during both, so the lock is what is timed. Compiling leaves much garbage, and
    collecting it is put off so that the solver does not pay for it.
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
