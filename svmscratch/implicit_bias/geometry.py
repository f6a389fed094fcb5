"""What the SVM's answer says about descent: who is on the margin, and how fast the limit nears."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog

from svmscratch._utils.arrays import EPS, Array, read_only
from svmscratch._utils.wording import listing
from svmscratch.errors import InputError
from svmscratch.implicit_bias.points import column_space, row_space, signed_points, used_columns
from svmscratch.solution import Solution

# z_i . w_hat is known to this many roundings of its terms: w_hat comes from a linear solve.
MARGIN_ROUNDINGS = 1e3
# A margin point can carry weight if some optimum gives it more than this share of sum(alpha).
# The linear programme that finds out is itself accurate to about 1e-7, on a stretched copy.
SMALLEST_SHARE = 1e-10
NEWTON_STEPS = 200


@dataclass(frozen=True)
class Assumption:
    """One of the paper's assumptions, and whether this data meets it."""

    name: str  # the paper's number for it
    statement: str
    met: bool
    needed: bool  # the alpha condition has no meaning without it
    detail: str


@dataclass(frozen=True, eq=False, repr=False)
class Geometry:
    """The hard-margin SVM through the origin, in the paper's terms.

    Parameters
    ----------
    gamma : float
        The smallest margin of the unit vector along w_hat.
    theta : float
        The second smallest. It is infinite if every point is on the margin.
    on_margin : array
        S: the rows with z_i . w_hat = 1, which can be more than the support.
    weightless : array
        The rows of S whose alpha is 0 in every optimum.
    margin_rank : int
        The rank of the points of S.
    data_rank : int
        The rank of all the points.
    rate : float
        The r with which the measured alpha's error falls as t^-r. It is 0 if a row is weightless.
    alpha : array
        The optimal alpha of greatest entropy, which is the one that descent picks.
    v : array or None
        The minimiser of G(v) = sum over S of exp(-z_i . v), orthogonal to w_hat.
    assumptions : tuple of Assumption
        The paper's assumptions, and whether each is met.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> from svmscratch.implicit_bias import margin_geometry
    >>> svm = solve(Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False))
    >>> margin_geometry(svm).on_margin
    array([0, 1])
    """

    gamma: float
    theta: float
    on_margin: Array
    weightless: Array
    margin_rank: int
    data_rank: int
    rate: float
    alpha: Array
    v: Array | None
    assumptions: tuple[Assumption, ...]

    @property
    def independent(self) -> bool:
        """Whether the points of S are linearly independent. If so, only one alpha is optimal."""
        return self.margin_rank == len(self.on_margin)


def margin_geometry(solution: Solution) -> Geometry:
    """The geometry of an exact solution, with an audit of the paper's assumptions.

    Parameters
    ----------
    solution : Solution
        A linear hard-margin SVM with no intercept.

    Returns
    -------
    Geometry
        The margins, the points on the margin, and the rate at which descent nears its limit.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> svm = solve(Problem([[1, 1], [1, -2], [3, 0]], [1, 1, 1], intercept=False))
    >>> geometry = margin_geometry(svm)
    >>> print(round(geometry.gamma, 9), round(geometry.theta, 9))
    1.0 3.0
    """
    Z, columns = used_columns(hard_margin_points(solution))
    assert solution.w is not None
    problem, w = solution.problem, solution.w[columns]
    alpha = solution.alpha[problem.rows]
    if not (alpha > 0).any() or not w.any():
        raise InputError("This Solution has no support vector. Use the one from solve(problem).")
    margins = Z @ w
    rounding = MARGIN_ROUNDINGS * EPS * (np.abs(Z) @ np.abs(w))
    S = (alpha > 0) | (margins - 1 <= rounding + 4 * np.abs(margins[alpha > 0] - 1).max())
    second = float(margins[~S].min(initial=math.inf))

    U = column_space(Z[S])
    rank, on_margin = U.shape[1], problem.rows[S]
    alive = _can_carry_weight(U, alpha[S])
    best = np.zeros(problem.n)
    best[on_margin[alive]] = _greatest_entropy(column_space(Z[S][alive]), alpha[S][alive])
    rate, v = 0.0, None
    if alive.all():
        weighted = np.sqrt(best[on_margin])[:, None] * Z[S]
        rate = min(second - 1, float(np.linalg.svd(weighted, compute_uv=False)[rank - 1] ** 2))
        basis = row_space(Z[S])
        w_tilde = basis @ np.linalg.lstsq(Z[S] @ basis, -np.log(best[on_margin]))[0]
        v = np.zeros(problem.d)
        v[columns] = w_tilde - w * (w @ w_tilde) / (w @ w)

    data_rank = max(rank, column_space(Z).shape[1])
    radius = float(np.linalg.norm(Z, axis=1).max())
    weightless = on_margin[~alive]
    return Geometry(
        gamma=solution.gamma,
        theta=solution.gamma * second,
        on_margin=read_only(on_margin),
        weightless=read_only(weightless),
        margin_rank=rank,
        data_rank=data_rank,
        rate=rate,
        alpha=read_only(best),
        v=None if v is None else read_only(v),
        assumptions=_audit(solution, radius, data_rank, rank, weightless),
    )


def hard_margin_points(solution: Solution) -> Array:
    """The points z_i of a Solution, if it answers the problem that descent converges to."""
    if not isinstance(solution, Solution):
        raise InputError(
            f"Expected a Solution, not {type(solution).__name__}. "
            "Get one with solve(Problem(X, y, intercept=False))."
        )
    Z = signed_points(solution.problem)
    if not solution.problem.hard_margin:
        raise InputError(
            f"Gradient descent converges to the hard-margin SVM, but this is a soft margin "
            f"(C = {solution.problem.C:g}). Solve Problem(X, y, C=math.inf, intercept=False) "
            "instead."
        )
    return Z


def nearest_optimum(problem_points: Array, geometry: Geometry, alpha: Array) -> Array:
    """An optimal alpha next to `alpha`, given the points of S: what differs from it is error."""
    S, U = geometry.on_margin, column_space(problem_points)
    nearest = np.zeros(len(alpha))
    nearest[S] = np.maximum(alpha[S] - U @ (U.T @ (alpha[S] - geometry.alpha[S])), 0)
    return nearest


def name_rows(rows: Array) -> str:
    """'row 3' or 'rows 3, 5', for a sentence."""
    return f"row{'s' * (len(rows) > 1)} {listing(rows, 10)}"


def _can_carry_weight(U: Array, alpha: Array) -> Array:
    """Which points have a_i > 0 in some optimum. The optima are the a >= 0 with U'a = U'alpha."""
    count, rank = U.shape
    if count == rank or (alpha > 0).all():
        return alpha > 0
    # Write a multiple of some optimum a as capped + rest, with 0 <= capped <= 1 and rest >= 0.
    # Maximising sum(capped) then makes capped_i positive wherever any optimum has a_i > 0.
    stretch = 1e-3 / SMALLEST_SHARE
    result = linprog(
        np.concatenate([-np.ones(count), np.zeros(count + 1)]),
        A_eq=np.column_stack([U.T, U.T, -U.T @ alpha / alpha.sum()]),
        b_eq=np.zeros(rank),
        bounds=[(0, 1)] * count + [(0, None)] * count + [(0, stretch)],
    )
    capped = result.x[:count] / stretch if result.success else np.zeros(count)
    return (alpha > 0) | (capped > SMALLEST_SHARE)


def _greatest_entropy(U: Array, alpha: Array) -> Array:
    """The optimum of the form a = exp(Uc), by Newton's method on sum(a) - alpha . Uc."""
    if U.shape[0] == U.shape[1]:
        return alpha
    shares = alpha / alpha.sum()
    log_a = np.full(len(alpha), -math.log(len(alpha)))  # a constant is in U's span: Z w_hat = 1
    for _ in range(NEWTON_STEPS):
        a = np.exp(log_a)
        move = U @ np.linalg.lstsq(U.T @ (a[:, None] * U), U.T @ (shares - a))[0]
        # Capping the rise in any log(a_i) at 1 keeps every step downhill.
        log_a += move / max(1.0, move.max())
        if a @ np.abs(move) < 100 * EPS:
            break
    return np.maximum(np.exp(log_a) * alpha.sum(), np.finfo(float).tiny)


def _audit(
    solution: Solution, radius: float, data_rank: int, rank: int, weightless: Array
) -> tuple[Assumption, ...]:
    d = solution.problem.d
    short = radius <= 1 + 4 * EPS
    rescale = "" if short else f"; harmless: dividing x by that multiplies eta by {radius**2:.4g}"
    stay = "" if data_rank == d else "; harmless: descent stays in the data's span"
    partly = "" if rank == data_rank else "; both forms still apply, but fix v only in that span"
    idle = f"alpha = 0 in every optimum at {name_rows(weightless)}"
    return (
        Assumption("1", "separable with b = 0", True, True, f"gamma = {solution.gamma:.6g}"),
        Assumption("2A", "every |x| <= 1", short, False, f"the longest is {radius:.4g}{rescale}"),
        Assumption("2B", "the data has full rank", data_rank == d, False,
                   f"rank {data_rank} of {d}{stay}"),
        Assumption("3A", "margin points span the data", rank == data_rank, False,
                   f"rank {rank} of {data_rank}{partly}"),
        Assumption("3B", "margin points have alpha > 0", not len(weightless), True,
                   idle if len(weightless) else "some optimum gives weight to all of them"),
    )  # fmt: skip
