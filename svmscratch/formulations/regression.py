"""Support vector regression: the flattest f whose tube, of half-width epsilon, holds the targets.

    minimise    |w|^2 / 2 + C sum(slack_i + slack*_i)
    subject to  f(x_i) >= y_i - epsilon - slack_i,   f(x_i) <= y_i + epsilon + slack*_i

Each row has two constraints, so the dual has two variables for it, beta = (alpha, -alpha*):

    maximise    (y - epsilon, y + epsilon).beta - beta.K.beta / 2
    subject to  0 <= alpha, alpha* <= C,   and sum(beta) = 0 if there is an intercept

Only their difference enters f, so a Solution's `alpha` is alpha - alpha*. It is positive for a
point on or above the tube's upper edge, and negative for one on or below its lower edge.

In nu-SVR epsilon is a variable too, and costs C nu n. Then epsilon leaves the dual, and instead
alpha and alpha* each add up to C nu n / 2.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from svmscratch._utils.arrays import NOISE, Array, Matrix, as_number, as_vector, typical_row
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError
from svmscratch.forms import Dual, Primal, Statements
from svmscratch.formulations.scales import as_nu, typical_size
from svmscratch.kernels import LARGEST_VALUE, Kernel, Linear

# The sign of alpha and of alpha* in f, as a column.
SIDES = np.array([[1.0], [-1.0]])


class TubeProblem(BaseProblem):
    """What the two kinds of regression share."""

    y: Array
    C: float
    sides = 2
    usual_cause = (
        "features on very different scales, features or targets far from 0, or a C that is large "
        "for the targets' spread: standardise them, or lower C"
    )

    def _check_targets(self) -> None:
        self._check_shared(self.C)
        self._set(y=as_vector(self.y, "y", self.n), C=float(self.C), signs=np.ones(self.n))
        if np.abs(self.y).max() > LARGEST_VALUE**0.5:
            raise InputError("y is so large that its squares overflow float64. Scale y down.")

    @cached_property
    def offset(self) -> float:
        """A typical target. The dual measures the others from it, and b puts it back."""
        return float(typical_row(self.y[self.rows])) if self.intercept else 0.0

    @cached_property
    def unit(self) -> float:
        """About the targets' spread, so that a tolerance means the same in any units."""
        y = self.y[self.rows]
        if (y == self.offset).all():  # With no spread, tiny targets still need a tiny unit.
            return min(typical_size(y), 1.0)
        return typical_size(y - self.offset)

    def split(self, alpha: Array) -> Array:
        return np.maximum(SIDES * alpha, 0)

    def predictions(self, f: Array, b: float) -> Array:
        return f

    def _tube(self, alpha: Array, f: Array, epsilon: float) -> Primal:
        soft, has_b = not self.hard_margin, self.intercept
        statements = Statements(
            "w = sum(alpha x)" + ", sum(alpha) = 0" * has_b,
            "|y - f(x)| <= epsilon" + " + slack" * soft + ", b = 0" * (not has_b),
            "|alpha| <= C",
            "alpha = 0 inside the tube" + ", C above it, -C below it" * soft,
        )
        levels = SIDES * self.y - epsilon
        constraints = SIDES * self.signs, levels, self.split(alpha), self.bounds
        return Primal(f, *constraints, statements, self.unit, C=self.C, epsilon=epsilon)


@dataclass(frozen=True, eq=False, repr=False)
class RegressionProblem(TubeProblem):
    """Points X and their targets y, to be fitted within a tube of a given width (epsilon-SVR).

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n, d)
        A row for each point.
    y : array of shape (n,)
        The targets.
    C : float
        The price of each unit by which a target is outside the tube. Infinity forbids that.
    epsilon : float
        The tube's half-width, in the units of y. An error below it costs nothing.
    kernel : kernel or callable
        As for Problem.
    intercept : bool
        Whether f has a b.
    sample_weight : array of shape (n,), optional
        Multiplies each point's C.

    Examples
    --------
    >>> from svmscratch import solve
    >>> solution = solve(RegressionProblem([[0], [1], [2]], [0, 2, 3], epsilon=0.5))
    >>> print(solution.w, solution.b, solution.alpha)
    [1.] 0.5 [-0.5  0.   0.5]
    """

    X: Matrix
    y: Array
    C: float = 1.0
    epsilon: float = 0.1
    kernel: Kernel = field(default_factory=Linear)
    intercept: bool = True
    sample_weight: Array | None = None

    def __post_init__(self) -> None:
        self._check_targets()
        if as_number(self.epsilon, "epsilon") < 0:
            raise InputError(f"epsilon must be 0 or more, not {self.epsilon}.")
        self._set(epsilon=float(self.epsilon))

    def dual(self) -> Dual:
        y, everyone, has_b = self.y - self.offset, np.ones((2, self.n), dtype=bool), self.intercept
        p, signs = np.array([y - self.epsilon, y + self.epsilon]), SIDES * self.signs
        return Dual(p, signs, self.bounds, [everyone] * has_b, [0.0] * has_b, self.offset)

    def primal(self, alpha: Array, b: float, f: Array) -> Primal:
        return self._tube(alpha, f, self.epsilon)

    def dual_objective(self, alpha: Array, squared_norm: float) -> float:
        gain = (self.y - self.offset) @ alpha - self.epsilon * np.abs(alpha).sum()
        return float(gain - squared_norm / 2)

    def __repr__(self) -> str:
        return self._shown(C=self.C, epsilon=self.epsilon)


@dataclass(frozen=True, eq=False, repr=False)
class NuRegressionProblem(TubeProblem):
    """Regression that finds the tube's width, given the share of points outside it (nu-SVR).

    Its Solution's `epsilon` is the half-width found.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n, d)
        A row for each point.
    y : array of shape (n,)
        The targets.
    C : float
        The price of each unit by which a target is outside the tube. It must be finite.
    nu : float
        In (0, 1]. At most this share of the points is outside the tube. If the tube has any width,
        at least this share are support vectors.
    kernel : kernel or callable
        As for Problem.
    sample_weight : array of shape (n,), optional
        How many points each row counts as.

    Examples
    --------
    >>> from svmscratch import solve
    >>> solution = solve(NuRegressionProblem([[0], [2]], [0, 3], nu=0.5))
    >>> print(solution.w, solution.b, solution.epsilon)
    [1.] 0.5 0.5
    """

    X: Matrix
    y: Array
    C: float = 1.0
    nu: float = 0.5
    kernel: Kernel = field(default_factory=Linear)
    sample_weight: Array | None = None

    intercept = True

    def __post_init__(self) -> None:
        self._check_targets()
        self._set(nu=as_nu(self.nu))
        if math.isinf(self.C):
            raise InputError("nu-SVR needs a finite C, since epsilon costs C nu n. Try C=1.")

    def dual(self) -> Dual:
        y, signs, half = self.y - self.offset, SIDES * self.signs, self.nu * self.bounds.sum() / 2
        groups = [signs > 0, signs < 0]
        return Dual(np.array([y, y]), signs, self.bounds, groups, [half, -half], self.offset)

    def primal(self, alpha: Array, b: float, f: Array) -> Primal:
        """Stationarity in epsilon >= 0 says that sum|alpha| = C nu n, or less if epsilon = 0."""
        budget, epsilon = float(self.nu * self.bounds.sum()), self._best_epsilon(f)
        unspent = float(1 - np.abs(alpha).sum() / budget)
        if unspent > epsilon / self.unit:  # One of the two must be 0, and epsilon is nearer.
            epsilon = unspent = 0.0
        tube = self._tube(alpha, f, epsilon)
        words = tube.statements.stationarity + ", sum|alpha| = C nu n unless epsilon = 0"
        statements = tube.statements._replace(stationarity=words)
        return replace(tube, statements=statements, shift=budget * epsilon, misspent=abs(unspent))

    def dual_objective(self, alpha: Array, squared_norm: float) -> float:
        return float((self.y - self.offset) @ alpha - squared_norm / 2)

    def _best_epsilon(self, f: Array) -> float:
        """The primal is least when a share nu of the errors is above epsilon.

        If a whole interval does that, this is its middle.
        """
        errors, weights = np.abs(self.y - f)[self.rows], self.weights[self.rows]
        order = np.argsort(-errors)
        shares, errors = np.cumsum(weights[order]) / weights.sum(), np.append(errors[order], 0.0)
        ends = np.searchsorted(shares, self.nu * (1 + len(order) * NOISE * np.array([-1, 1])))
        return float(errors[ends].mean())

    def __repr__(self) -> str:
        return self._shown(C=self.C, nu=self.nu)
