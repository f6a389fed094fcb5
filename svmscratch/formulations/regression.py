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

from svmscratch._utils.advice import BareOption
from svmscratch._utils.arrays import NOISE, Array, Matrix, as_number, as_vector, dot, typical_row
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError, Message, Option
from svmscratch.forms import Dual, Primal, Statements
from svmscratch.formulations.scales import as_nu, typical_size
from svmscratch.kernels import LARGEST_VALUE, Kernel, Linear

# The sign of alpha and of alpha* in f, as a column.
SIDES = np.array([[1.0], [-1.0]])


class TubeProblem(BaseProblem):
    """What the two kinds of regression share."""

    y: Array
    C: float
    hard_setting = Message(
        "targets far from 0, or a C that is large for their spread: centre them, or lower ",
        BareOption("C"),
    )

    def _check_fields(self) -> None:
        """Replace the shared fields, the targets and C by checked copies."""
        self._check_shared_fields(self.C)
        self._set(y=as_vector(self.y, "y", self.n), C=float(self.C), signs=np.ones(self.n))
        if np.abs(self.y).max() > LARGEST_VALUE**0.5:
            raise InputError("y is so large that its squares overflow float64. Scale y down.")

    @property
    def sides(self) -> int:
        """Each row has a constraint for each side of the tube."""
        return 2

    @cached_property
    def offset(self) -> float:
        """A typical target. The dual subtracts it from all of them, and it is added back to b."""
        return float(typical_row(self.y[self.rows])) if self.intercept else 0.0

    @cached_property
    def unit(self) -> float:
        """About the targets' spread, so that a tolerance means the same in any units."""
        y = self.y[self.rows]
        if (y == self.offset).all():  # With no spread, tiny targets still need a tiny unit.
            return min(typical_size(y), 1.0)
        return typical_size(y - self.offset)

    def split(self, alpha: Array) -> Array:
        """alpha and alpha* as two rows, from their difference."""
        return np.maximum(SIDES * alpha, 0)

    def predictions(self, f: Array, b: float) -> Array:
        """The values of f themselves."""
        return f

    def _tube(self, alpha: Array, f: Array, epsilon: float) -> Primal:
        """The two constraints of each row, for a tube of half-width epsilon."""
        return Primal(
            f=f,
            signs=SIDES * self.signs,
            levels=SIDES * self.y - epsilon,
            alpha=self.split(alpha),
            bounds=self.bounds,
            statements=self._statements(),
            unit=self.unit,
            C=self.C,
            epsilon=epsilon,
        )

    def _statements(self) -> Statements:
        """The KKT conditions of this problem, as a report prints them."""
        stationarity = "w = sum(alpha x)"
        primal_feasibility = "|y - f(x)| <= epsilon"
        slackness = "alpha = 0 inside the tube"
        if not self.hard_margin:
            primal_feasibility += " + slack"
            slackness += ", C above it, -C below it"
        if self.intercept:
            stationarity += ", sum(alpha) = 0"
        else:
            primal_feasibility += ", b = 0"
        return Statements(stationarity, primal_feasibility, "|alpha| <= C", slackness)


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
        self._check_fields()
        name = BareOption("epsilon")
        if as_number(self.epsilon, name) < 0:
            raise InputError(name, f" must be 0 or more, not {self.epsilon}.")
        self._set(epsilon=float(self.epsilon))

    def dual(self) -> Dual:
        """The dual at the top of this file."""
        y = self.y - self.offset
        p = np.array([y - self.epsilon, y + self.epsilon])
        signs = SIDES * self.signs
        one_group = np.zeros((2, self.n), dtype=int)
        sums = [0.0] if self.intercept else []
        return Dual(p, signs, self.bounds, groups=one_group, sums=sums, offset=self.offset)

    def primal(self, alpha: Array, b: float, f: Array) -> Primal:
        """The tube's constraints, at a claimed answer with decision values f."""
        return self._tube(alpha, f, self.epsilon)

    def dual_objective(self, alpha: Array, squared_norm: float) -> float:
        """y.alpha - epsilon sum|alpha| - |w|^2 / 2."""
        linear_part = dot(self.y - self.offset, alpha) - self.epsilon * np.abs(alpha).sum()
        return float(linear_part - squared_norm / 2)

    def __repr__(self) -> str:
        return self._repr_with(C=self.C, epsilon=self.epsilon)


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
        self._check_fields()
        self._set(nu=as_nu(self.nu))
        if math.isinf(self.C):
            raise InputError(
                "nu-SVR needs a finite C, since epsilon costs C nu n. Try ", Option("C", 1), "."
            )

    def dual(self) -> Dual:
        """The dual without epsilon, in which alpha and alpha* each have a fixed sum."""
        y = self.y - self.offset
        signs = SIDES * self.signs
        side_sum = self.nu * self.bounds.sum() / 2
        return Dual(
            p=np.array([y, y]),
            signs=signs,
            bounds=self.bounds,
            groups=np.where(signs > 0, 0, 1),
            sums=[side_sum, -side_sum],
            offset=self.offset,
        )

    def primal(self, alpha: Array, b: float, f: Array) -> Primal:
        """The constraints of the best tube about f.

        Stationarity in epsilon >= 0 says that sum|alpha| = C nu n, or less if epsilon = 0.
        """
        C_nu_n = float(self.nu * self.bounds.sum())
        epsilon = self._best_epsilon(f)
        deficit = float(1 - np.abs(alpha).sum() / C_nu_n)
        # The deficit is the share by which sum|alpha| falls short of C nu n. At the optimum, either
        # it or epsilon is 0. If epsilon is the smaller, take it to be 0. A deficit is then allowed.
        if deficit > epsilon / self.unit:
            epsilon = 0.0
            deficit = 0.0
        tube = self._tube(alpha, f, epsilon)
        return replace(tube, shift=C_nu_n * epsilon, stationarity_error=abs(deficit))

    def dual_objective(self, alpha: Array, squared_norm: float) -> float:
        """y.alpha - |w|^2 / 2."""
        return dot(self.y - self.offset, alpha) - squared_norm / 2

    def _statements(self) -> Statements:
        of_tube = super()._statements()
        in_epsilon = ", sum|alpha| = C nu n unless epsilon = 0"
        return of_tube._replace(stationarity=of_tube.stationarity + in_epsilon)

    def _best_epsilon(self, f: Array) -> float:
        """The epsilon that minimises the primal for this f: a share nu of the errors is above it.

        If a whole interval does that, this is its middle.
        """
        errors = np.abs(self.y - f)[self.rows]
        weights = self.weights[self.rows]
        largest_first = np.argsort(-errors)
        shares = np.cumsum(weights[largest_first]) / weights.sum()
        candidates = np.append(errors[largest_first], 0.0)
        # The shares are rounded sums, so look just below nu and just above it.
        rounding = len(errors) * NOISE
        ends = np.searchsorted(shares, [self.nu * (1 - rounding), self.nu * (1 + rounding)])
        return float(candidates[ends].mean())

    def __repr__(self) -> str:
        return self._repr_with(C=self.C, nu=self.nu)
