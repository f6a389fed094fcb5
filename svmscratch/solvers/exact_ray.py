"""From a certificate that holds to rounding to one that holds exactly, if there is one beside it.

A hard margin or a hard tube is impossible if the dual rises for ever along some ray beta. That
needs sum(beta_i phi(x_i)) = 0, and sum(beta) = 0 if there is an intercept. FLINT solves those
equations, and the standard library checks its answer. The data is read as decimals, as by `prove`.
"""

import math
from decimal import Decimal
from fractions import Fraction
from operator import mul
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array, dense_columns
from svmscratch.base_problem import BaseProblem
from svmscratch.kernels import Linear, Polynomial, Precomputed
from svmscratch.problem import Problem

# Solving costs about unknowns^3 times the bits of an entry. This much takes a second or two.
MOST_WORK = 2e9
MOST_VALUES = 1_000_000
# Independent rows and columns are found modulo this prime, which is quick and nearly never wrong.
PRIME = 2**61 - 1


def exact_ray(problem: BaseProblem, beta: Array) -> list[Fraction] | None:
    """A ray near `beta`, with an entry for each row and sum|beta| = 1. None if none was found."""
    rows = np.argsort(-np.abs(beta), kind="stable")[: np.count_nonzero(beta)]
    equations = _equations(problem, rows) if np.isfinite(beta).all() else None
    if equations is None:
        return None
    ray = _null_vector(equations, [_decimal(value) for value in beta[rows].tolist()])
    if ray is None or not _is_ray(problem, rows, equations, ray):
        return None
    total = sum(map(abs, ray))
    found = [Fraction(0)] * problem.n
    for row, entry in zip(rows, ray, strict=True):
        found[row] = Fraction(entry, total)
    return found


def _is_ray(problem: Any, rows: Array, equations: list[list[int]], ray: list[int]) -> bool:
    """Whether every equation holds, and the dual rises along the ray without meeting a bound."""
    if any(sum(map(mul, equation, ray)) for equation in equations):
        return False
    if isinstance(problem, Problem):
        alphas = list(map(mul, problem.signs[rows].astype(int).tolist(), ray))
        return min(alphas) >= 0 and sum(alphas) > 0
    targets = map(_decimal, problem.y[rows].tolist())
    return bool(sum(map(mul, targets, ray)) > _decimal(problem.epsilon) * sum(map(abs, ray)))


def _equations(problem: BaseProblem, rows: Array) -> list[list[int]] | None:
    """Integer equations in those rows' betas, which imply that no f has sum(beta f(x)) != 0."""
    kernel, X = problem.kernel, dense_columns(problem.X[rows])[0]
    if not 0 < X.size <= MOST_VALUES:
        return None
    if isinstance(kernel, Linear | Precomputed):  # Here f is linear in the row of X.
        equations = [_integers(list(map(_decimal, feature))) for feature in X.T.tolist()]
    elif isinstance(kernel, Polynomial) and kernel.always_semidefinite:
        if len(rows) * X.size * kernel.degree > MOST_VALUES:
            return None
        points = np.array([list(map(_decimal, x)) for x in X.tolist()])
        K = (points @ points.T * _decimal(kernel.gamma) + _decimal(kernel.coef0)) ** kernel.degree
        equations = [_integers(row) for row in K.tolist()]  # K beta = 0 makes |w|^2 = 0.
    else:  # Equal points have equal f. The RBF kernel can fit anything else.
        distinct, which = np.unique(X + 0.0, axis=0, return_inverse=True)
        if len(distinct) == len(rows):
            return None
        equations = (which.ravel() == np.arange(len(distinct))[:, None]).astype(int).tolist()
    return [*equations, [1] * len(rows)] if problem.intercept else equations


def _null_vector(equations: list[list[int]], near: list[Fraction]) -> list[int] | None:
    """A solution that keeps the last entries of `near`, and solves for as many as it must."""
    from flint import fmpq_mat, fmpz_mat, nmod_mat

    def independent(matrix: list[list[int]]) -> list[int]:
        """The first columns that span the rest."""
        reduced, rank = nmod_mat(matrix, PRIME).rref()
        return [next(j for j, x in enumerate(row) if x) for row in reduced.tolist()[:rank]]

    bits = max(abs(x) for equation in equations for x in equation).bit_length()
    if min(len(equations), len(near)) ** 3 * bits > MOST_WORK:
        return None
    unknowns = independent(equations)
    ray = list(near)
    for j in unknowns:
        ray[j] = Fraction(0)
    ray = list(map(Fraction, _integers(ray)))
    if unknowns:
        needed = [equations[i] for i in independent([[e[j] for e in equations] for j in unknowns])]
        A = fmpq_mat([[equation[j] for j in unknowns] for equation in needed])
        rest = fmpq_mat(fmpz_mat(needed) * fmpz_mat([[-int(x)] for x in ray]))
        for j, value in zip(unknowns, A.solve(rest).entries(), strict=True):
            ray[j] = Fraction(int(value.p), int(value.q))
    return _integers(ray)


def _decimal(value: float) -> Fraction:
    return Fraction(Decimal(str(value)))


def _integers(values: list[Fraction]) -> list[int]:
    """Those fractions times their common denominator."""
    common = math.lcm(*(value.denominator for value in values))
    return [value.numerator * (common // value.denominator) for value in values]
