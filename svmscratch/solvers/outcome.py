"""From a solver's claim to a status: the KKT check has the say."""

from dataclasses import replace

from svmscratch.kkt import DEFAULT_TOL, KKTReport, check_kkt
from svmscratch.solution import Solution, Status
from svmscratch.solvers.dual import Answer, Settings
from svmscratch.solvers.reduction import Reduction
from svmscratch.solvers.separability import unbounded_error

INDEFINITE = (
    "The kernel matrix is not positive semidefinite, so this KKT point may not be the optimum."
)


def own_answer(
    reduction: Reduction, answer: Answer, method: str, settings: Settings, seconds: float
) -> tuple[Solution, float]:
    """The solver's answer, judged at the tolerance that it was given, and its duality gap."""
    indefinite = reduction.dual.indefinite
    if indefinite and reduction.problem.hard_margin and answer.status is not Status.TOLERANCE:
        raise unbounded_error(reduction, answer.beta)
    details = {"method": method, "tol": settings.tol, "notes": (INDEFINITE,) * indefinite}
    own = reduction.solution(answer, seconds=seconds, indefinite=indefinite, **details)
    if (gap := _gap_from_gradient(reduction, answer, own)) is not None:
        return own, gap
    report = check_kkt(own)
    return judged(report), report.duality_gap


def judged(report: KKTReport) -> Solution:
    """The Solution of that report, with the status that it has earned."""
    solution, warning = report.solution, ""
    if report.satisfied:
        best = Status.KKT_POINT if solution.indefinite else Status.OPTIMAL
        status = best if solution.exact else Status.TOLERANCE
    else:
        status, cause = Status.INEXACT, report.likely_cause
        if solution.status is Status.ITERATION_LIMIT:
            status = solution.status
            cause = f"max_iter={solution.iterations}: raise it, or else suspect {cause}"
        warning = (
            f"This is the best answer so far, with a duality gap of {report.duality_gap:.3g}. "
            f"{report.summary} The likely cause is {cause}."
        )
    notes = (INDEFINITE,) * solution.indefinite + report.notes + (warning,) * bool(warning)
    exact = solution.exact and report.satisfied
    return replace(solution, status=status, exact=exact, warning=warning, notes=notes)


def _gap_from_gradient(reduction: Reduction, answer: Answer, own: Solution) -> float | None:
    """The duality gap, if the solver's last gradient already shows that it met its tolerance.

    The tuned SMO ends by recomputing in float64 every gradient that matters. The KKT check would
    double its time, so it is run only if rounding could have fooled that test.
    """
    dual, beta, gradient, b = reduction.dual, answer.beta, answer.gradient, answer.multipliers
    if gradient is None or answer.status is not Status.TOLERANCE:
        return None
    worst = max(dual.rounding(beta), dual.violations(beta, gradient, b).max())
    if not worst <= max(own.tol or 0, DEFAULT_TOL) * reduction.size(answer, gradient):
        return None
    problem = own.problem
    intercept = reduction.scale_and_b(answer)[1]
    scores = reduction.scores(answer, gradient)
    primal = problem.primal(own.alpha, own.b, scores + intercept)
    squared_norm = float(own.beta @ scores)
    return primal.objective(squared_norm) - problem.dual_objective(own.alpha, squared_norm)
