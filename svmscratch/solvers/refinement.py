"""The last step of `solve`: whether to polish the solver's answer, and which answer to return.

Polishing (see `polish/`) turns an answer that meets a tolerance into the optimum, with exact zeros
in alpha. If the solver had fallen short, the Solution says that polishing finished the job.
"""

from dataclasses import replace

from svmscratch._utils.advice import BareOption
from svmscratch._utils.arrays import Array
from svmscratch._utils.progress import Progress, silent
from svmscratch.errors import Message
from svmscratch.formulations import NuRegressionProblem, OneClassProblem, RegressionProblem
from svmscratch.kernels import RBF
from svmscratch.kkt import check_kkt
from svmscratch.kkt_report import NOTEWORTHY, KKTReport
from svmscratch.solution import Solution, Status
from svmscratch.solvers.dual import Answer
from svmscratch.solvers.methods import METHODS, TINY, Options, refusal, settings_for
from svmscratch.solvers.nu_margin import refuse_if_no_margin
from svmscratch.solvers.outcome import judged
from svmscratch.solvers.polish.cost import CHEAP_ROUND, round_cost
from svmscratch.solvers.polish.rational import polish_in_fractions
from svmscratch.solvers.reduction import Reduction
from svmscratch.solvers.separability import refuse_if_too_thin, unbounded_error


def refined(
    reduction: Reduction, answer: Answer, raw: Solution, gap: float, options: Options
) -> Solution:
    """The solver's `raw` answer made exact, or else as it is, with the reason in a note."""
    reason = _reason_not_to_polish(reduction, answer, raw, options)
    if reason is not None:
        note = Message("Polishing was skipped, ", reason, f". The duality gap is {gap:.3g}.")
        return _with_note(raw, note)

    rescuers: tuple[str, ...] = ("polishing",)
    iterations = raw.iterations
    if _primal_takes_over(raw):
        settings = settings_for(raw.problem, "primal", Options(progress=options.progress))
        answer = METHODS["primal"](reduction.dual, answer.beta, settings)
        rescuers = ("primal", "polishing")
        iterations += answer.iterations

    start = answer.beta if answer.guess is None else answer.guess
    template = replace(raw, tol=options.tol, status=Status.UNCHECKED)
    report = polished(reduction, start, template, options.progress)
    if not report.satisfied:  # Neither answer is exact, so take the one that is less wrong.
        after = check_kkt(replace(report.solution, exact=False, tol=options.tol))
        before = check_kkt(replace(raw, exact=False, tol=options.tol))
        report = min(after, before, key=_rank)
        refuse_if_too_thin(report)
        if report is before:
            return _with_note(judged(before), "Polishing did not improve on it.")

    solution = replace(judged(report), raw=raw, iterations=iterations)
    if raw.status is Status.TOLERANCE:
        return solution
    notes = (_rescue_note(raw, report, rescuers), *solution.notes)
    return replace(solution, rescued_by=rescuers, notes=notes)


def polished(
    reduction: Reduction, start: Array, template: Solution, progress: Progress = silent
) -> KKTReport:
    """Polish from `start`, and check the result. Its other fields are copied from `template`."""
    from svmscratch.solvers.polish.active_set import polish  # It needs SciPy.

    problem = reduction.problem
    dual = reduction.dual
    netted = reduction.netted(start)
    if isinstance(problem, NuRegressionProblem) and (netted != start).any():
        # If alpha and alpha* are both positive in a row, epsilon is probably 0. They then cancel
        # and lose digits, so first try the same problem as an epsilon-SVR with epsilon = 0.
        no_width = RegressionProblem(
            problem.X, problem.y, problem.C, 0, problem.kernel, True, problem.sample_weight
        )
        report = polished(Reduction(no_width), netted, template, progress)
        if report.satisfied:
            return report

    # Netting alpha against alpha* would change a nu-SVR's fixed sums, so there it is not done.
    found = polish(dual, start if dual.sums.any() else netted, progress)
    report = _checked(reduction, found, template)
    in_doubt = not report.satisfied or report.stationarity.worst > NOTEWORTHY or report.coarse
    if in_doubt:
        exact = polish_in_fractions(dual, found.beta, progress)
        if exact is not None:
            return _checked(reduction, exact, template)
    return report


def is_degenerate_one_class(solution: Solution) -> bool:
    """Whether this is a one-class SVM with w = 0.

    Then f = 0 everywhere, so the solver's error alone would decide which points are outliers.
    """
    problem = solution.problem
    if not isinstance(problem, OneClassProblem):
        return False
    if isinstance(problem.kernel, RBF):
        return False  # The RBF kernel's values are all positive, so its terms cannot cancel.
    return solution.constant


def _reason_not_to_polish(
    reduction: Reduction, answer: Answer, raw: Solution, options: Options
) -> str | None:
    """Words to follow "Polishing was skipped", or None if the answer is to be polished."""
    hit_callers_limit = raw.status is Status.ITERATION_LIMIT and options.max_iter is not None
    if not options.polish or hit_callers_limit:
        return "as asked"

    met_callers_tol = raw.status is Status.TOLERANCE and options.tol is not None
    has_support_set = answer.guess is None  # An interior point has none until it is polished.
    # A tiny problem is polished anyway, unless the caller asked for the textbook SMO by name.
    worth_skipping = options.method == "smo" or reduction.dual.n > TINY
    may_skip = met_callers_tol and has_support_set and worth_skipping
    if may_skip and not is_degenerate_one_class(raw):
        return Message("as ", BareOption("tol"), " allows")

    if raw.method != "fast-smo" or _primal_takes_over(raw):
        return None
    if round_cost(reduction.dual, answer.beta) > CHEAP_ROUND:
        return "as it would be slow at this size"
    return None


def _primal_takes_over(raw: Solution) -> bool:
    """Whether the tuned SMO ran out of steps on a problem that the primal QP takes.

    Its coordinate steps converge very slowly on badly scaled data, and the primal QP does not.
    """
    ran_out = raw.method == "fast-smo" and raw.status is Status.ITERATION_LIMIT
    return ran_out and refusal(raw.problem, "primal") is None


def _checked(reduction: Reduction, found: Answer, template: Solution) -> KKTReport:
    """The KKT check of what polishing found. It raises an error if there is no optimum."""
    if found.status is Status.UNBOUNDED:
        raise unbounded_error(reduction, found.beta)
    if found.status is Status.OPTIMAL:
        refuse_if_no_margin(reduction, found, converged=True)
        found = reduction.settled(found)
    new = reduction.solution(found)
    return check_kkt(replace(template, alpha=new.alpha, b=new.b, w=new.w, exact=True))


def _rank(report: KKTReport) -> tuple[bool, bool, float]:
    """A sort key: answers that pass, then undecided ones, then failures, each by violation."""
    return not report.satisfied, report.decided, report.worst_violation


def _rescue_note(raw: Solution, report: KKTReport, rescuers: tuple[str, ...]) -> Message:
    """A note that the solver fell short, and how much of the work was done after it."""
    reached = check_kkt(raw).dual_objective
    how = "reached its limit of" if raw.status is Status.ITERATION_LIMIT else "stopped after"
    return Message(
        f"{raw.method} did not converge by itself: it {how} {raw.iterations:,} iterations with "
        f"the objective at {reached:.10g}, and {' and '.join(rescuers)} took that to "
        f"{report.dual_objective:.10g}. The likely cause is ",
        report.likely_cause,
        ".",
    )


def _with_note(solution: Solution, note: str) -> Solution:
    return replace(solution, notes=(*solution.notes, note))
