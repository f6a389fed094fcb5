"""The errors that say there is no hard margin, and the test for that before any solver runs.

Without the test, a solver would run to its iteration limit in search of the margin. The evidence is
a certificate: weights on the rows that no classifier can satisfy together. `farkas.py` searches for
one in float64, and it is a proof only once `exact_ray.py` has made it exact.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from svmscratch._numerics.pairs import Pairs
from svmscratch._utils.advice import USE_A_FINITE_C, BareOption
from svmscratch._utils.arrays import Array, dense_columns, squared_norms
from svmscratch._utils.wording import listing
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import (
    IndefiniteKernelError,
    InputError,
    Message,
    NotSeparableError,
    NoTubeError,
)
from svmscratch.formulations import MulticlassProblem
from svmscratch.kkt import KKTReport
from svmscratch.problem import Problem
from svmscratch.solvers.exact_ray import exact_ray
from svmscratch.solvers.farkas import find_certificate, find_tube_certificate
from svmscratch.solvers.reduction import Reduction
from svmscratch.solvers.suspects import suspect_pairs


def refuse_if_not_separable(reduction: Reduction) -> None:
    """Raise NotSeparableError if a certificate is found. Polishing may still find one later."""
    if isinstance(reduction.problem, MulticlassProblem):
        _refuse_if_classes_overlap(reduction.problem)
        return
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
    if isinstance(reduction.problem, MulticlassProblem):
        alpha = np.where(reduction.problem.is_own, 0.0, -reduction.spread(ray))
        pairs = np.nonzero(alpha > 0)
        return _classes_not_separable(reduction.problem, pairs, alpha[pairs])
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


def _refuse_if_classes_overlap(problem: MulticlassProblem) -> None:
    """Refuse a multiclass problem if some of its pairs of a point and a wrong class cancel."""
    rows = problem.rows
    suspects = suspect_pairs(problem.X[rows], problem.labels[rows], len(problem.classes))
    for points, rivals in suspects:
        if not len(points):
            continue
        pairs = (rows[points], rivals)
        weights = find_certificate(Reduction(_problem_of_pairs(problem, pairs)).dual)
        if weights is not None:
            raise _classes_not_separable(problem, pairs, weights)


def _problem_of_pairs(problem: MulticlassProblem, pairs: tuple[Array, ...]) -> Problem:
    """An ordinary problem that is separable just if those pairs of a point and a wrong class are.

    Adding one vector to every class's weights changes no margin. So the first class's weights are
    fixed at 0 and have no columns. Nor has a class that is in none of the pairs.
    """
    points, rivals = pairs
    X, _ = dense_columns(problem.X[points])
    present, renumbered = np.unique([*problem.labels[points], *rivals], return_inverse=True)
    labels, rivals = np.split(renumbered, 2)
    Z = Pairs(X, labels, len(present), np.arange(len(X)), rivals).toarray()
    return Problem(Z[:, X.shape[1] :], np.ones(len(Z)), intercept=False)


def _classes_not_separable(
    problem: MulticlassProblem, pairs: tuple[Array, ...], weights: Array
) -> NotSeparableError:
    """The error for those weights on pairs. Its certificate has a column for each class."""
    certificate = np.zeros(problem.is_own.shape)
    certificate[pairs] = weights / weights.sum()
    ray = exact_ray(_problem_of_pairs(problem, pairs), certificate[pairs])
    exact = None
    if ray is not None:
        by_class = np.full(certificate.shape, Fraction(0))
        by_class[pairs] = ray
        exact = by_class.tolist()
    return _error_from(certificate, exact, "by a linear score for each class, with no intercept")


def _not_separable(reduction: Reduction, weights: Array) -> NotSeparableError:
    """The error for those weights on the variables. It is proved if they can be made exact."""
    problem = reduction.problem
    certificate = reduction.spread(weights / weights.sum())
    how = "by a hyperplane" if problem.linear else "by this kernel"
    if not problem.intercept:
        how += " (through the origin, as there is no intercept)"
    ray = exact_ray(problem, problem.signs * certificate)
    exact = None if ray is None else [abs(weight) for weight in ray]
    return _error_from(certificate, exact, how)


def _error_from(certificate: Array, exact: list[Any] | None, how: str) -> NotSeparableError:
    """The error with that certificate, and the same in fractions if it was made exact."""
    way_out = Message(USE_A_FINITE_C, ", for a soft margin.")
    if exact is None:
        cause = (
            f"The margin, if there is one, is too thin for float64: to rounding, rows "
            f"{_rows_in(certificate)} (counting from 0) are not separable {how}. "
        )
        return NotSeparableError(Message(cause, way_out), certificate)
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
    return listing(np.unique(np.nonzero(certificate)[0]), 8)
