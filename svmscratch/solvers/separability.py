"""The errors that say there is no hard margin, and the test for that before any solver runs.

Without the test, a solver would run to its iteration limit in search of the margin. The evidence is
a certificate: weights on the rows that no classifier can satisfy together. `farkas.py` searches for
one in float64, and it is a proof only once `exact_ray.py` has made it exact.
"""

import numpy as np

from svmscratch._utils.advice import USE_A_FINITE_C, BareOption
from svmscratch._utils.arrays import Array, squared_norms
from svmscratch._utils.wording import listing
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import (
    IndefiniteKernelError,
    InputError,
    Message,
    NotSeparableError,
    NoTubeError,
)
from svmscratch.kkt import KKTReport
from svmscratch.problem import Problem
from svmscratch.solvers.exact_ray import exact_ray
from svmscratch.solvers.farkas import find_certificate, find_tube_certificate
from svmscratch.solvers.reduction import Reduction


def refuse_if_not_separable(reduction: Reduction) -> None:
    """Raise NotSeparableError if a certificate is found. Polishing may still find one later."""
    if not isinstance(reduction.problem, Problem):
        _refuse_unreachable_targets(reduction)
        _refuse_if_no_tube(reduction)
        return
    weights = find_certificate(reduction.dual)
    if weights is not None:
        raise _not_separable(reduction, weights)


def refuse_if_too_thin(report: KKTReport) -> None:
    """Raise an InputError if the best answer found for a kernel's hard margin gets rows wrong."""
    problem = report.solution.problem
    if not isinstance(problem, Problem) or not problem.hard_margin or problem.linear:
        return
    right = report.margins[problem.rows] > 0
    wrong = np.count_nonzero(~right)
    if wrong:
        raise InputError(
            f"No hard margin was found: the best attempt gets {wrong:,} of the rows wrong. If "
            "this kernel has one, it is too thin for float64. ",
            USE_A_FINITE_C,
            ".",
        )


def unbounded_error(reduction: Reduction, ray: Array) -> InputError:
    """The error for a dual that rises for ever as beta moves along `ray`."""
    if reduction.dual.indefinite:
        return IndefiniteKernelError(
            "The kernel matrix is not positive semidefinite, and with a hard margin its dual has "
            "no maximum. ",
            USE_A_FINITE_C,
            ", or another kernel.",
        )
    if not isinstance(reduction.problem, Problem):
        return _no_tube(reduction.problem, reduction.spread(ray))
    return _not_separable(reduction, np.abs(ray))


def _refuse_unreachable_targets(reduction: Reduction) -> None:
    """Refuse a regression with C = inf in which f is always 0 at a row, and 0 is outside the tube.

    On such a row a solver would overflow, so every row is tested, however many there are.
    """
    dual = reduction.dual
    if not reduction.problem.linear or len(dual.sums):
        return
    at_origin = squared_norms(dual.K.X) == 0
    unreachable = at_origin & (reduction.signs * dual.p > 0)
    if unreachable.any():
        raise unbounded_error(reduction, np.where(unreachable, reduction.signs, 0.0))


def _refuse_if_no_tube(reduction: Reduction) -> None:
    """Refuse a regression with C = inf if it is proved that no tube holds every target."""
    ray = find_tube_certificate(reduction.dual, reduction.signs)
    if ray is None:
        return
    error = _no_tube(reduction.problem, reduction.spread(ray))
    if error.proved:
        raise error


def _not_separable(reduction: Reduction, weights: Array) -> NotSeparableError:
    """The error for those weights on the variables. It is proved if they can be made exact."""
    problem = reduction.problem
    certificate = reduction.spread(weights / weights.sum())
    how = "by a hyperplane" if problem.linear else "by this kernel"
    if not problem.intercept:
        how += " (through the origin, as there is no intercept)"
    way_out = Message(USE_A_FINITE_C, ", for a soft margin.")

    ray = exact_ray(problem, problem.signs * certificate)
    if ray is None:
        cause = (
            f"The margin, if there is one, is too thin for float64: to rounding, rows "
            f"{_rows_in(certificate)} (counting from 0) are not separable {how}. "
        )
        return NotSeparableError(Message(cause, way_out), certificate)
    exact = [abs(weight) for weight in ray]
    certificate = np.array(exact, dtype=float)
    cause = (
        f"The data is not separable {how}: no classifier gets all of rows "
        f"{_rows_in(certificate)} right (counting from 0). "
    )
    return NotSeparableError(Message(cause, way_out), certificate, proved=True, exact=exact)


def _no_tube(problem: BaseProblem, beta: Array) -> NoTubeError:
    """The error for a regression whose dual rises for ever along `beta`."""
    ray = exact_ray(problem, beta)
    if ray is None:
        certificate = beta / (np.abs(beta).sum() or 1.0)
        subject = "No function with this kernel that float64 can hold"
    else:
        certificate = np.array(ray, dtype=float)
        subject = "No function with this kernel"
    message = Message(
        f"{subject} is within epsilon of all of rows {_rows_in(certificate)} (counting from 0). ",
        USE_A_FINITE_C,
        ", or a larger ",
        BareOption("epsilon"),
        ".",
    )
    return NoTubeError(message, certificate, proved=ray is not None)


def _rows_in(certificate: Array) -> str:
    """The first few rows to which a certificate gives weight."""
    return listing(np.flatnonzero(certificate), 8)
