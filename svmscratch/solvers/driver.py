"""`solve`: prepare, run one solver, finish exactly, and have the answer checked."""

import math
import time
import warnings
from dataclasses import replace

import numpy as np

from svmscratch.arrays import as_count, as_positive
from svmscratch.errors import ConvergenceWarning, InputError
from svmscratch.kkt import DEFAULT_TOL, ROUNDING, KKTReport, check_kkt
from svmscratch.problem import Problem
from svmscratch.progress import Progress, silent
from svmscratch.solution import Solution, primal_bound
from svmscratch.solvers.dual import Dual, Estimate
from svmscratch.solvers.exact import finish, round_cost
from svmscratch.solvers.methods import METHODS, TINY, Settings, choose, refusal
from svmscratch.solvers.rational import finish_in_fractions, in_doubt
from svmscratch.solvers.separability import refuse_if_not_separable, unbounded_error

# From any start the finish needs a few rounds per row. This many means that it is going in circles.
ROUNDS, ROUNDS_PER_ROW = 500, 20
# In multiply-adds: the tuned SMO skips a finish whose rounds cost more than the first (a couple of
# seconds), and any finish gives up after the second (a minute or two), or after FEWEST_ROUNDS.
CHEAP_ROUND, MOST_WORK, FEWEST_ROUNDS = 4e10, 1e12, 40
# An answer whose decision values rounding could move by more than this comes with a warning.
BLURRED = 5e-5

SHORTFALL = "This is the best answer so far"
INDEFINITE = (
    "The kernel matrix is not positive semidefinite, so this KKT point may not be the optimum."
)
UNSETTLED = (
    "C times |x|^2 is so large that rounding may have moved w, though not the objective. "
    "Standardise the features or lower C."
)


def solve(
    problem: Problem,
    method: str = "auto",
    *,
    tol: float | None = None,
    max_iter: int | None = None,
    record: bool = False,
    cache_size: float = 200,
    progress: Progress = silent,
) -> Solution:
    """Solve the problem, as exactly as float64 allows unless `tol` says what is enough.

    `method` is "auto", "smo", "fast-smo", "qp" or "primal". `tol` is the KKT violation at which
    SMO may stop. At `max_iter` iterations the best answer so far is returned, with a
    ConvergenceWarning. `record=True` keeps every step of the textbook SMO in `solution.steps`.
    `cache_size` is the tuned SMO's budget for kernel rows, in megabytes.
    """
    settings = Settings(
        None if tol is None else as_positive(tol, "tol"),
        None if max_iter is None else as_count(max_iter, "max_iter"),
        record,
        progress,
        as_positive(cache_size, "cache_size") * 2**20,
    )
    asked, method = method, _method(problem, method, settings)
    may_stop = tol is not None and (asked == "smo" or len(problem.rows) > TINY)
    started = time.perf_counter()
    with np.errstate(all="ignore"):  # infinite room and flat directions are expected
        dual = Dual(problem)
        if problem.hard_margin:
            progress("Testing separability", 0, None)
            refuse_if_not_separable(dual)
        progress(f"Solving by {method}", 0, None)
        estimate = METHODS[method](dual, settings)
        if not estimate.converged and problem.hard_margin and dual.indefinite:
            raise unbounded_error(dual, estimate.beta)
        own = dual.solution(
            estimate,
            method=method,
            tol=settings.tol,
            steps=estimate.steps,
            seconds=time.perf_counter() - started,
            notes=estimate.notes + ((INDEFINITE,) if dual.indefinite else ()),
        )
        solution, report = _conclude(dual, estimate, own, settings, may_stop)
    if report is not None:
        solution = replace(solution, notes=solution.notes + report.notes)
        if message := _shortfall(report, settings, estimate):
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
            solution = replace(solution, exact=False, notes=(*solution.notes, message))
    return replace(solution, seconds=time.perf_counter() - started)


def finished(
    dual: Dual, estimate: Estimate, own: Solution, progress: Progress = silent
) -> tuple[Solution, KKTReport]:
    """The exact finish of a solver's `own` answer, and its check."""
    start = estimate.beta if estimate.guess is None else estimate.guess
    affordable = max(FEWEST_ROUNDS, int(MOST_WORK / round_cost(dual, start)))
    rounds = min(ROUNDS + ROUNDS_PER_ROW * dual.n, affordable)

    def checked(found: Estimate) -> tuple[Solution, KKTReport]:
        exact = dual.solution(found)
        solution = replace(own, alpha=exact.alpha, b=exact.b, w=exact.w, exact=True, raw=own)
        return solution, check_kkt(solution)

    found = finish(dual, start, rounds, progress)
    solution, report = checked(found)
    doubtful = dual.problem.linear and in_doubt(dual, found)
    if doubtful or (dual.problem.linear and not report.satisfied):
        if settled := finish_in_fractions(dual, found.beta, progress):
            return checked(settled)
        solution = replace(solution, notes=solution.notes + (UNSETTLED,) * doubtful)
    return solution, report


def _method(problem: Problem, method: str, settings: Settings) -> str:
    if not isinstance(problem, Problem):
        raise InputError(f"solve takes a Problem(X, y), not {type(problem).__name__}.")
    if method == "auto":
        method = "smo" if settings.record else choose(problem, settings.tol)
    if method not in METHODS:
        raise InputError(f"method must be one of auto, {', '.join(METHODS)}, not {method!r}.")
    if settings.record and method != "smo":
        raise InputError('Only the textbook SMO records its steps. Use method="smo".')
    if error := refusal(problem, method):
        raise error
    return method


def _conclude(
    dual: Dual, estimate: Estimate, own: Solution, settings: Settings, may_stop: bool
) -> tuple[Solution, KKTReport | None]:
    """Stop where the caller allows it, or else finish exactly if that is affordable."""
    if _hit_the_limit(estimate, settings):
        return own, check_kkt(own)
    if estimate.guess is None:  # an interior point has no support set until it is finished
        if may_stop and estimate.converged:
            solution, report = _unfinished(dual, estimate, own, "as tol allows")
            if report is None or report.satisfied:
                return solution, report
        if own.method == "fast-smo" and round_cost(dual, estimate.beta) > CHEAP_ROUND:
            return _unfinished(dual, estimate, own, "as it would be slow at this size")
    solution, report = finished(dual, estimate, own, settings.progress)
    if not report.satisfied and (before := check_kkt(own)).worst_violation < report.worst_violation:
        return replace(own, notes=(*own.notes, "The exact finish did not improve on it.")), before
    if not estimate.converged and estimate.iterations and estimate.guess is None:
        note = (
            f"{own.method} had not converged after {estimate.iterations:,} iterations, "
            "and the exact finish did the rest."
        )
        solution = replace(solution, notes=(*solution.notes, note))
    return solution, report


def _unfinished(
    dual: Dual, estimate: Estimate, own: Solution, why: str
) -> tuple[Solution, KKTReport | None]:
    """The solver's own answer, with its duality gap in a note.

    The tuned SMO ends by judging every point in float64. Checking again would double its time, so
    that is done only if rounding could have fooled it.
    """
    report, tol = None, max(own.tol or 0.0, DEFAULT_TOL)
    longest = np.abs(dual.problem.kernel.diagonal(dual.X)).max()
    sure = estimate.converged and ROUNDING * longest * own.alpha.sum() < tol
    if estimate.residual is not None and sure:
        scores, b = dual.y - estimate.residual, estimate.b
        margins, squared_norm = dual.spread(dual.y * (scores + b)), float(estimate.beta @ scores)
        sure = dual.wrong_side(estimate.beta, estimate.residual - b).max() <= tol
        primal = primal_bound(own.problem, own.alpha, margins, squared_norm)
        gap = primal - (own.alpha.sum() - squared_norm / 2)
    if estimate.residual is None or not sure:
        report = check_kkt(own)
        gap = report.duality_gap
    note = f"The exact finish was skipped, {why}. The duality gap is {gap:.3g}."
    return replace(own, notes=(*own.notes, note)), report


def _hit_the_limit(estimate: Estimate, settings: Settings) -> bool:
    return not estimate.converged and estimate.iterations >= (settings.max_iter or math.inf)


def _shortfall(report: KKTReport, settings: Settings, estimate: Estimate) -> str | None:
    """What to warn of, if anything."""
    cause = (
        "features on very different scales, or a large or infinite C: standardise them, or lower C"
    )
    if report.satisfied:
        blur = (report.allowance / np.maximum(1, np.abs(report.margins))).max()
        if blur <= max(BLURRED, settings.tol or 0.0):
            return None
        return (
            "This answer meets the KKT conditions as nearly as float64 can tell, but its decision "
            f"values are sums that cancel, and may be off by {blur:.0e}. The likely cause is a "
            f"large offset in X, {cause}."
        )
    if _hit_the_limit(estimate, settings):
        cause = f"the limit max_iter={settings.max_iter}: raise it. If it is high, suspect {cause}"
    return (
        f"{SHORTFALL}, with a duality gap of {report.duality_gap:.3g}. "
        f"{report.summary} The likely cause is {cause}."
    )
