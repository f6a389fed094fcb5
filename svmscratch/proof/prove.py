"""`prove`: find the exact optimum, and have the checker measure a Solution against it.

The Solution and its problem are written as a certificate. `search.py` finds the optimum in
fractions, starting from the Solution's alpha. `checker.py` then confirms that optimum, and bounds
the Solution's distance from it, just as it would for a certificate in a file.
"""

import math
from decimal import ROUND_CEILING, Context
from fractions import Fraction
from typing import Any

import numpy as np

from svmscratch._utils.progress import Progress, silent
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError, TooLargeError
from svmscratch.formulations import MulticlassProblem, NuProblem
from svmscratch.formulations.nu import AT_BOUND
from svmscratch.kernels import Polynomial, Sigmoid
from svmscratch.kkt import check_kkt
from svmscratch.problem import Problem
from svmscratch.proof import checker
from svmscratch.proof.arithmetic import FlintKernel
from svmscratch.proof.certificate import KERNELS, MODELS, stated, stated_problem, written
from svmscratch.proof.intervals import enclose
from svmscratch.proof.result import Proof
from svmscratch.proof.search import Found, NotFound, Search
from svmscratch.solution import Solution, Status
from svmscratch.solvers.methods import METHODS, Options
from svmscratch.solvers.solve import solve_quietly

# What a Proof's reason says of each method.
HOW = {
    "fractions": "The KKT conditions hold exactly at the optimum, in fractions.",
    "intervals": "The KKT conditions hold at an optimum that is enclosed in intervals.",
    "duality gap": "Intervals cannot decide a tie or a near tie, such as a point on the margin "
    "with alpha = 0, so the duality gap was bounded instead. That determines w and b, and not "
    "alpha.",
}


def prove(solution: Solution, *, progress: Progress = silent) -> Proof:
    """Establish, with no rounding error, that a Solution is the optimum.

    Each number of the data is read as its shortest decimal, so 0.1 is 1/10.

    Parameters
    ----------
    solution : Solution
        An answer to any of the six problems, from any solver or made by hand.
    progress : callable
        Called with (task, done, total).

    Returns
    -------
    Proof
        `proved` is false, and `reason` says why, if the Solution is wrong or its kernel is not
        linear, RBF, or polynomial with coef0 >= 0.

    Raises
    ------
    InputError
        If the problem is past a limit on its size, such as 10,000 rows.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> proof = prove(solve(Problem([[0.1], [0.4]], [-1, 1])))
    >>> print(proof.proved, *proof.alpha, *proof.w, proof.b)
    True 200/9 200/9 20/3 -5/3
    """
    if not isinstance(solution, Solution):
        raise InputError(
            f"prove takes a Solution, not {type(solution).__name__}. Call prove(solve(problem))."
        )
    reason = obstacle(solution.problem)
    if reason:
        return Proof(False, reason)
    try:
        return _prove(solution, progress)
    except NotFound as error:
        return Proof(False, str(error))
    except checker.Refuted as error:
        return Proof(False, f"The checker refused the optimum that was found: {error}.")
    except checker.NotACertificate as limit:
        raise TooLargeError(f"This is too large to prove: {limit}. Use fewer rows.") from None


def obstacle(problem: BaseProblem) -> str | None:
    """Why no answer to this problem can be proved, or None. It raises if that is its size."""
    kernel = problem.kernel
    if type(problem) not in MODELS:
        return f"A proof takes the package's six models, and not a {type(problem).__name__}."
    if isinstance(kernel, Sigmoid | Polynomial) and not kernel.always_semidefinite:
        return (
            f"{kernel} can be indefinite. Unless a kernel is positive semidefinite, the KKT "
            "conditions do not make an answer the optimum."
        )
    if type(kernel) not in KERNELS:
        return (
            "The values of a precomputed or custom kernel come rounded, and their errors cannot "
            "be bounded. A proof needs the linear, polynomial or RBF kernel."
        )
    rows = problem.n
    counted = ""
    if isinstance(problem, MulticlassProblem):
        rows *= problem.sides
        counted = f", and each counts once for each of the {problem.sides:,} classes"
    if rows > checker.MOST_ROWS or rows * problem.d > checker.MOST_VALUES:
        raise TooLargeError(
            f"{problem.n:,} x {problem.d:,} values are too large to prove. The limit is "
            f"{checker.MOST_ROWS:,} rows and {checker.MOST_VALUES:,} values{counted}. Use fewer."
        )
    return None


def exact_alpha(problem: Problem) -> list[Fraction]:
    """An optimal alpha of a small problem with a linear or polynomial kernel.

    The search starts from alpha = 0, so no float64 solver has a part in the result. It raises
    NotFound if there is no optimum.
    """
    dual = checker.Dual(stated_problem(problem), FlintKernel)
    kernel: Any = dual.kernel
    found = Search(dual, kernel, [Fraction(0)] * problem.n).run(silent)
    checker.check_optimum(dual, _optimum_record(found.alpha, _middles(found)))
    return found.alpha


def _optimum_record(alpha: list[Fraction], multipliers: list[Fraction]) -> dict[str, list[str]]:
    """The certificate's `optimum`."""
    return {"alpha": list(map(written, alpha)), "multipliers": list(map(written, multipliers))}


def _middles(found: Found) -> list[Fraction]:
    """The middle of each multiplier's range, or its one end if it has no other.

    A multiplier belongs to one of the dual's fixed sums. In the usual classifier it is b. That of a
    multiclass row of weight 0 may be anything, and is taken as 0.
    """
    middles = []
    for low, high in found.ranges:
        ends = [end for end in (low, high) if end is not None]
        middles.append(sum(ends, Fraction(0)) / max(len(ends), 1))
    return middles


def _prove(solution: Solution, progress: Progress) -> Proof:
    progress("Reading the data exactly", 0, None)
    certificate = stated(solution)
    dual = checker.Dual(certificate, FlintKernel)
    kernel: Any = dual.kernel
    if not solution.problem.linear:
        kernel.check_support_size(np.count_nonzero(solution.alpha))
    found = Search(dual, kernel, _start(solution, dual, progress)).run(progress)

    # Where b is not unique, the middle of its range is tried first, and then the answer's own.
    progress("Checking every inequality", 0, None)
    for multipliers in _multipliers_to_try(solution, dual, found):
        certificate["optimum"] = _optimum_record(found.alpha, multipliers)
        best = checker.check_optimum(dual, certificate["optimum"])
        scales = checker.error_scales(dual, best)
        errors = checker.errors(dual, best, scales, certificate["answer"])
        worst = max(errors, key=errors.__getitem__)
        proved = errors[worst] < checker.LIMIT
        if proved:
            break

    alpha: Any
    b: Any
    if kernel.name == "rbf":
        alpha, b = enclose(dual, kernel, best)
        w = None
        method = "duality gap" if alpha is None else "intervals"
    else:
        alpha, b, w = _in_fractions(dual, best)
        method = "fractions"
    error = _rounded_up(errors[worst])
    if not proved:
        reason = (
            f"This is not the optimum to within 1e-6: the relative error in its {worst} is "
            f"{error:.1e}. {_way_out(solution)}"
        )
        return Proof(False, reason, error, method, alpha, b, w)
    reason = f"{HOW[method]} {_closeness(error)}"
    if scales.used_floor and error > 0:
        reason += " As w or f is 0, or nearly, that is relative to the terms which cancel in it."
    return Proof(True, reason, error, method, alpha, b, w, certificate)


def _start(solution: Solution, dual: checker.Dual, progress: Progress) -> list[Fraction]:
    """Alphas inside their bounds and near the optimum, for the search to start from.

    They are the Solution's if it passes the KKT check. If not, the problem is solved afresh.
    """
    problem = solution.problem
    if not (solution.exact and check_kkt(solution).satisfied):
        try:
            solution = solve_quietly(problem, Options(progress=progress))
        except InputError as error:
            raise NotFound(f"No optimum was found to compare this with. {error}") from None
    # The dual has an alpha for each of a row's `sides`: two in a regression, or one for each class.
    if isinstance(problem, MulticlassProblem):
        alpha = np.abs(solution.beta).T.ravel()
    else:
        alpha = problem.split(solution.alpha).ravel()
    if isinstance(problem, NuProblem):  # Its Solution is divided by rho, which makes C = 1 / rho.
        alpha = alpha / solution.C
    at_bound = alpha >= np.tile(problem.bounds, problem.sides) * (1 - AT_BOUND)

    start = []
    for v, a, is_at_bound in zip(dual.variables, alpha.tolist(), at_bound, strict=True):
        if is_at_bound and v.bound is not None:
            start.append(v.bound)
        else:
            start.append(checker.decimal(max(a, 0.0)))
    return start


def _multipliers_to_try(
    solution: Solution, dual: checker.Dual, found: Found
) -> list[list[Fraction]]:
    """The middles of the multipliers' ranges, and if they differ, those nearest to the answer's."""

    def clipped(group: int, value: Fraction) -> Fraction:
        """The number in the range of that group's multiplier that is nearest to the value."""
        low, high = found.ranges[group]
        if low is not None:
            value = max(value, low)
        if high is not None:
            value = min(value, high)
        return value

    middles = _middles(found)
    if dual.is_multiclass:  # Its multipliers are no part of its answer.
        return [middles]
    b = checker.decimal(solution.b)
    if dual.name == "nu-SVC":
        # The multipliers are (b - 1) rho and (b + 1) rho. The answer's alphas are divided by rho,
        # so their sum gives it.
        total = sum(map(checker.decimal, solution.alpha.tolist()), Fraction(0))
        rho = 2 * dual.totals[0]
        if total != 0:
            rho /= total
        nearest = [clipped(0, (b - 1) * rho), clipped(1, (b + 1) * rho)]
    elif dual.name == "nu-SVR":
        # The multipliers are b + epsilon and b - epsilon for any epsilon, so they must sum to 2 b.
        second = clipped(1, 2 * b - middles[0])
        nearest = [clipped(0, 2 * b - second), second]
    else:
        nearest = [clipped(group, b) for group in range(len(middles))]
    if nearest == middles:
        return [middles]
    return [middles, nearest]


def _in_fractions(
    dual: checker.Dual, best: checker.Optimum
) -> tuple[list[Any], Fraction, list[Any] | None]:
    """The optimum's alpha, b and w, in the scale and the shapes of a Solution."""
    beta = [coefficient / best.margin for coefficient in dual.beta(best.alpha)]
    if dual.is_multiclass:  # Only a wrong class has a negative beta, and it is -alpha.
        by_class = dual.by_output(beta)
        by_row = zip(*by_class, strict=True)
        alphas = [[max(-coefficient, Fraction(0)) for coefficient in row] for row in by_row]
        return alphas, best.b, [dual.kernel.weights(part) for part in by_class]
    alpha = beta if dual.is_regression else [abs(coefficient) for coefficient in beta]
    w = dual.kernel.weights(beta) if dual.kernel.name == "linear" else None
    return alpha, best.b / best.margin, w


def _rounded_up(error: Fraction) -> float:
    """A float that is no less than the error, so that it is still an upper bound."""
    if error > 10**300:
        return math.inf
    nearest = float(error)
    if nearest < error:
        return math.nextafter(nearest, math.inf)
    return nearest


def _way_out(solution: Solution) -> str:
    """What to do about a Solution that is not proved."""
    aimed_to_be_exact = solution.exact or solution.status is Status.INEXACT
    if aimed_to_be_exact and solution.method in METHODS:
        return f"The likely cause is {check_kkt(solution).likely_cause}."
    return "An answer from `solve` with no tolerance is usually exact enough."


def _closeness(error: float) -> str:
    """The error in a sentence, rounded up to two digits."""
    if not error:
        return "This answer is exactly optimal."
    bound = Context(prec=2, rounding=ROUND_CEILING).create_decimal(error)
    return f"This answer's relative error is at most {bound:.1e}."
