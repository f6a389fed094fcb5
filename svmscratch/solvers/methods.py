"""The solvers by name: how each is run, and which problems it takes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from scipy import sparse

from svmscratch.errors import InputError, TooLargeError
from svmscratch.problem import Problem
from svmscratch.progress import Progress, silent
from svmscratch.solution import Step
from svmscratch.solvers.dual import Dual, Estimate
from svmscratch.solvers.primal import solve_primal
from svmscratch.solvers.qp import solve_qp
from svmscratch.solvers.smo import smo

# Where SMO hands over to the exact finish: near enough for the first guess to be right.
HANDOVER_TOL = 1e-9
# SMO's own step budget. Well-scaled data needs a fraction of it; past it, the finish is faster.
SMO_STEPS, SMO_STEPS_PER_ROW = 2000, 100

# Both dual solvers hold n by n matrices, and cvxopt factors one in every iteration.
MOST_ROWS = {"smo": 10_000, "qp": 5_000}
# The primal holds X dense, and factors a matrix with a row per feature (or per point, if fewer).
MOST_PRIMAL_UNKNOWNS, MOST_PRIMAL_VALUES = 5_000, 50_000_000


@dataclass(frozen=True)
class Settings:
    tol: float | None = None
    max_iter: int | None = None
    record: bool = False
    progress: Progress = silent


def _run_smo(dual: Dual, settings: Settings) -> Estimate:
    K = dual.gram()
    record: list[Step] = []
    alpha, steps, converged = smo(
        K,
        dual.y,
        dual.C,
        intercept=dual.intercept,
        tol=settings.tol or HANDOVER_TOL,
        max_iter=settings.max_iter or SMO_STEPS + SMO_STEPS_PER_ROW * dual.n,
        record=record if settings.record else None,
        progress=settings.progress,
    )
    if dual.n < dual.problem.n:
        rows = dual.rows.tolist()
        record = [replace(s, i=rows[s.i], j=None if s.j is None else rows[s.j]) for s in record]
    beta = dual.y * alpha
    b = dual.best_b(beta, dual.y - K @ beta)
    return Estimate(beta, b, None, steps, converged, steps=tuple(record))


METHODS: dict[str, Callable[[Dual, Settings], Estimate]] = {
    "primal": lambda dual, settings: solve_primal(
        dual, settings.tol, settings.max_iter, settings.progress
    ),
    "qp": lambda dual, settings: solve_qp(dual, settings.tol, settings.max_iter),
    "smo": _run_smo,
}


def choose(problem: Problem) -> str:
    """The method that "auto" stands for."""
    return "smo"


def refusal(problem: Problem, method: str) -> InputError | None:
    """Why that method does not take this problem, found before anything large is allocated."""
    n = len(problem.rows)
    if method == "primal":
        if not problem.linear:
            return InputError(
                'The primal needs w itself, so only the linear kernel. Use method="smo" or "qp".'
            )
        d = min(problem.d, problem.X.nnz) if sparse.issparse(problem.X) else problem.d
        if min(n, d) > MOST_PRIMAL_UNKNOWNS or n * d > MOST_PRIMAL_VALUES:
            return TooLargeError(f"{n:,} rows of {d:,} features are too large for the primal QP.")
    elif n > MOST_ROWS.get(method, n):
        return TooLargeError(
            f'{n:,} rows are too large for method="{method}", which holds the whole kernel matrix '
            f"and takes up to {MOST_ROWS[method]:,}."
        )
    return None
