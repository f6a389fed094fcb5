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

# The tuned SMO's budget: steps per row with a kernel, and sweeps over the rows without one.
BLOCK_STEPS, BLOCK_STEPS_PER_ROW, SWEEPS = 100_000, 2000, 20_000
# Coordinate steps crawl near the end, so with few features they hand over sooner.
FEW_FEATURES, EARLY_HANDOVER_TOL = 200, 1e-4

# Up to this many rows an exact answer is quicker than loading Numba, so `tol` saves nothing.
TINY = 400
# Up to this many, an exact answer comes as soon from the plain solvers as from the tuned one.
SMALL = 2000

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
    cache_bytes: float = 200 * 2**20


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


def _run_fast_smo(dual: Dual, settings: Settings) -> Estimate:
    if not dual.problem.linear:
        from svmscratch.solvers.fast.blocks import solve_blocks

        limit = settings.max_iter or BLOCK_STEPS + BLOCK_STEPS_PER_ROW * dual.n
        tol = settings.tol or HANDOVER_TOL
        return solve_blocks(dual, tol, limit, settings.cache_bytes, settings.progress)

    from svmscratch.solvers.fast.coordinates import solve_coordinates

    # The primal QP does not mind bad scaling or a large C. Where it is affordable, coordinate steps
    # get most of the time that it would take, going by what a sweep and a Newton step cost.
    d, rescue = dual.problem.d, refusal(dual.problem, "primal") is None
    sweeps = 16 * (1500 + d * min(d, dual.n) / 15) / (25 + 0.4 * dual.X.size / dual.n)
    limit = settings.max_iter or int(dual.n * (min(sweeps, SWEEPS) if rescue else SWEEPS))
    tol = settings.tol or (EARLY_HANDOVER_TOL if d <= FEW_FEATURES else HANDOVER_TOL)
    estimate = solve_coordinates(dual, tol, limit, settings.progress)
    if estimate.converged or settings.max_iter or not rescue:
        return estimate
    rescued = solve_primal(dual, None, None, settings.progress)
    if rescued.guess is None:
        return estimate
    note = f"After {estimate.iterations:,} slow coordinate steps, the primal QP took over."
    return replace(rescued, iterations=estimate.iterations + rescued.iterations, notes=(note,))


METHODS: dict[str, Callable[[Dual, Settings], Estimate]] = {
    "primal": lambda dual, settings: solve_primal(
        dual, settings.tol, settings.max_iter, settings.progress
    ),
    "qp": lambda dual, settings: solve_qp(dual, settings.tol, settings.max_iter),
    "smo": _run_smo,
    "fast-smo": _run_fast_smo,
}


def choose(problem: Problem, tol: float | None) -> str:
    """The method that "auto" stands for."""
    n = len(problem.rows)
    if n > (SMALL if tol is None else TINY):
        return "fast-smo"
    return "primal" if problem.linear and problem.d <= FEW_FEATURES else "smo"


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
            return TooLargeError(
                f"{n:,} rows of {d:,} features are too large for the primal QP. "
                'Use method="fast-smo".'
            )
    elif n > MOST_ROWS.get(method, n):
        return TooLargeError(
            f'{n:,} rows are too large for method="{method}", which holds the whole kernel matrix '
            f'and takes up to {MOST_ROWS[method]:,}. Use method="fast-smo".'
        )
    return None
