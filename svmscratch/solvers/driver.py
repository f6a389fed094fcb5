"""`solve`: prepare, run one solver, finish exactly, and have the answer checked."""

import time
import warnings
from dataclasses import replace

import numpy as np

from svmscratch.arrays import as_count, as_positive
from svmscratch.errors import ConvergenceWarning, InputError
from svmscratch.kkt import KKTReport, check_kkt
from svmscratch.problem import Problem
from svmscratch.progress import Progress, silent
from svmscratch.solution import Solution
from svmscratch.solvers.dual import Dual, Estimate
from svmscratch.solvers.exact import finish
from svmscratch.solvers.methods import METHODS, Settings, choose, refusal
from svmscratch.solvers.separability import refuse_if_not_separable, unbounded_error

# From any start the finish needs a few rounds per row. This many means that it is going in circles.
ROUNDS, ROUNDS_PER_ROW = 500, 20

INDEFINITE = (
    "The kernel matrix is not positive semidefinite, so this KKT point may not be the optimum."
)


def solve(
    problem: Problem,
    method: str = "auto",
    *,
    tol: float | None = None,
    max_iter: int | None = None,
    record: bool = False,
    progress: Progress = silent,
) -> Solution:
    """Solve the problem, as exactly as float64 allows unless `tol` says what is enough.

    `method` is "auto", "smo", "qp" or "primal". `tol` is the KKT violation at which SMO may stop.
    At `max_iter` iterations the best answer so far is returned, with a ConvergenceWarning.
    `record=True` keeps every step of the textbook SMO in `solution.steps`.
    """
    method = _method(problem, method, record)
    settings = Settings(
        None if tol is None else as_positive(tol, "tol"),
        None if max_iter is None else as_count(max_iter, "max_iter"),
        record,
        progress,
    )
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
        solution, report = _conclude(dual, estimate, own, settings)
    if report is not None:
        solution = replace(solution, notes=solution.notes + report.notes)
        if not report.satisfied:
            message = _shortfall(report, settings, estimate)
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
            solution = replace(solution, exact=False, notes=(*solution.notes, message))
    return replace(solution, seconds=time.perf_counter() - started)


def finished(
    dual: Dual, estimate: Estimate, own: Solution, progress: Progress = silent
) -> tuple[Solution, KKTReport]:
    """The exact finish of a solver's `own` answer, and its check."""
    start = estimate.beta if estimate.guess is None else estimate.guess
    exact = dual.solution(finish(dual, start, ROUNDS + ROUNDS_PER_ROW * dual.n, progress))
    solution = replace(own, alpha=exact.alpha, b=exact.b, w=exact.w, exact=True, raw=own)
    return solution, check_kkt(solution)


def _method(problem: Problem, method: str, record: bool) -> str:
    if not isinstance(problem, Problem):
        raise InputError(f"solve takes a Problem(X, y), not {type(problem).__name__}.")
    if method == "auto":
        method = "smo" if record else choose(problem)
    if method not in METHODS:
        raise InputError(f"method must be one of auto, {', '.join(METHODS)}, not {method!r}.")
    if record and method != "smo":
        raise InputError('Only the textbook SMO records its steps. Use method="smo".')
    if error := refusal(problem, method):
        raise error
    return method


def _conclude(
    dual: Dual, estimate: Estimate, own: Solution, settings: Settings
) -> tuple[Solution, KKTReport | None]:
    """Stop where the caller asked to, or else finish exactly."""
    if not estimate.converged and estimate.iterations == settings.max_iter:
        return own, check_kkt(own)
    if estimate.converged and settings.tol is not None and estimate.guess is None:
        report = check_kkt(own)
        if report.satisfied:
            note = f"Stopped at a KKT violation of {settings.tol:g}, without the exact finish."
            return replace(own, notes=(*own.notes, note)), report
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


def _shortfall(report: KKTReport, settings: Settings, estimate: Estimate) -> str:
    cause = (
        "features on very different scales, or a very large C: standardise the features or lower C"
    )
    if estimate.iterations == settings.max_iter:
        cause = f"the limit max_iter={settings.max_iter}: raise it. If it is high, suspect {cause}"
    return (
        f"This is the best answer so far, with a duality gap of {report.duality_gap:.3g}. "
        f"{report.summary} The likely cause is {cause}."
    )
