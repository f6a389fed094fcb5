"""Giving an answer its status, notes and warning, from the KKT check and not the solver's claim."""

from dataclasses import replace

from svmscratch._utils.arrays import dot
from svmscratch.errors import Message, Option
from svmscratch.formulations import MulticlassProblem
from svmscratch.kkt import DEFAULT_TOL, KKTReport, check_kkt
from svmscratch.solution import Solution, Status
from svmscratch.solvers.dual import Answer, Settings
from svmscratch.solvers.reduction import Reduction
from svmscratch.solvers.separability import unbounded_error

INDEFINITE_NOTE = (
    "The kernel matrix is not positive semidefinite, so this KKT point may not be the optimum."
)


def own_answer(
    reduction: Reduction, answer: Answer, method: str, settings: Settings, seconds: float
) -> tuple[Solution, float]:
    """The solver's answer as a Solution, checked at the solver's tolerance, and its duality gap."""
    indefinite = reduction.dual.indefinite
    if indefinite and reduction.problem.hard_margin and answer.status is not Status.TOLERANCE:
        raise unbounded_error(reduction, answer.beta)
    solution = reduction.solution(
        answer,
        method=method,
        tol=settings.tol,
        seconds=seconds,
        indefinite=indefinite,
        notes=(INDEFINITE_NOTE,) if indefinite else (),
    )
    gap = _gap_from_gradient(reduction, answer, solution)
    if gap is not None:
        return solution, gap
    report = check_kkt(solution)
    return judged(report), report.duality_gap


def judged(report: KKTReport) -> Solution:
    """The Solution of that report, with the status, notes and warning that the report gives it."""
    solution = report.solution
    status = _status(report)
    notes = list(report.notes)
    if solution.indefinite:
        notes.insert(0, INDEFINITE_NOTE)
    warning = ""
    if not report.satisfied:
        warning = _warning(report, status)
        notes.append(warning)
    exact = solution.exact and report.satisfied
    return replace(solution, status=status, exact=exact, warning=warning, notes=tuple(notes))


def _status(report: KKTReport) -> Status:
    solution = report.solution
    if not report.satisfied:
        ran_out = solution.status is Status.ITERATION_LIMIT
        return Status.ITERATION_LIMIT if ran_out else Status.INEXACT
    if not solution.exact:
        return Status.TOLERANCE
    return Status.KKT_POINT if solution.indefinite else Status.OPTIMAL


def _warning(report: KKTReport, status: Status) -> Message:
    """What is wrong with an answer that fails the check, and what to do about it."""
    cause = report.likely_cause
    if status is Status.ITERATION_LIMIT:
        limit = Option("max_iter", int(report.solution.iterations))
        cause = Message(limit, ": raise it. Another possible cause is ", cause)
    return Message(
        f"This is the best answer so far, with a duality gap of {report.duality_gap:.3g}. "
        f"{report.summary} The likely cause is ",
        cause,
        ".",
    )


def _gap_from_gradient(reduction: Reduction, answer: Answer, solution: Solution) -> float | None:
    """The duality gap, if the solver's last gradient already shows that it met its tolerance.

    The tuned SMO ends by recomputing in float64 every gradient that matters. The KKT check would
    double its time, so it is run only if rounding could have fooled that test.
    """
    dual = reduction.dual
    gradient = answer.gradient
    if gradient is None or answer.status is not Status.TOLERANCE:
        return None
    if isinstance(solution.problem, MulticlassProblem):  # Its check costs little beside its solve.
        return None
    violation = dual.violations(answer.beta, gradient, answer.multipliers).max()
    allowed = max(solution.tol or 0, DEFAULT_TOL) * reduction.size(answer, gradient)
    if not max(dual.rounding(answer.beta), violation) <= allowed:
        return None

    problem = solution.problem
    _, intercept = reduction.scale_and_b(answer)
    scores = reduction.scores(answer, gradient)
    primal = problem.primal(solution.alpha, solution.b, scores + intercept)
    squared_norm = dot(solution.beta, scores)
    return primal.objective(squared_norm) - problem.dual_objective(solution.alpha, squared_norm)
