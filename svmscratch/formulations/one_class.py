"""The one-class SVM of Schölkopf and others (2001), which encloses most of the points.

It separates them from the origin of the kernel's feature space. With f(x) = w.x + b,

    minimise    |w|^2 / 2 + sum(slack_i) + nu n b
    subject to  f(x_i) >= -slack_i,   slack_i >= 0

The literature writes rho for -b. The dual, in LIBSVM's scale, is

    maximise    -alpha.K.alpha / 2
    subject to  0 <= alpha_i <= 1,   sum(alpha) = nu n

A point outside has alpha = 1, so at most nu n are outside, and at least nu n are support vectors.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from svmscratch._utils.arrays import ROUNDING, USUAL_SHARE, Array, Matrix, dot
from svmscratch.base_problem import BaseProblem
from svmscratch.forms import Dual, Primal, Statements
from svmscratch.formulations.scales import as_nu, typical_term
from svmscratch.kernels import Kernel, Linear

# An f(x) this near to 0, as a share of b, is on the contour.
ON_CONTOUR = 1e-11
STATEMENTS = Statements(
    "w = sum(alpha x), sum(alpha) = nu n",
    "f(x) >= -slack",
    "0 <= alpha <= 1",
    "alpha = 0 inside the contour, alpha = 1 outside it",
)


@dataclass(frozen=True, eq=False, repr=False)
class OneClassProblem(BaseProblem):
    """Points with no labels, to be enclosed by the contour f(x) = 0.

    Its Solution predicts +1 inside the contour or on it, and -1 for an outlier.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n, d)
        A row for each point.
    nu : float
        In (0, 1]. At most this share of the points is left outside.
    kernel : kernel or callable
        As for Problem. Use RBF for a closed contour, since Linear gives a half-space.
    sample_weight : array of shape (n,), optional
        How many points each row counts as.

    Examples
    --------
    >>> from svmscratch import RBF, solve
    >>> solution = solve(OneClassProblem([[-1], [0], [1]], nu=0.5, kernel=RBF(gamma=0.2)))
    >>> print(solution.alpha, solution.predict([[0.5], [3]]))
    [0.75 0.   0.75] [ 1 -1]
    """

    X: Matrix
    nu: float = 0.5
    kernel: Kernel = field(default_factory=Linear)
    sample_weight: Array | None = None

    intercept = True
    hard_setting = "a kernel whose values are huge or nearly equal: try another, or another gamma"

    def __post_init__(self) -> None:
        self._check_shared_fields()
        self._set(nu=as_nu(self.nu), signs=np.ones(self.n))

    @cached_property
    def unit(self) -> float:
        """About how much one row can add to f: k(x, x) times the most that its alpha can be.

        There is no margin of 1 to measure a tolerance by, so this takes its place.
        """
        largest = np.minimum(self.bounds, self._nu_n)
        return typical_term(self.kernel, self.X, largest)

    def dual(self) -> Dual:
        """The dual at the top of this file."""
        ones = np.ones((1, self.n))
        one_group = np.zeros((1, self.n), dtype=int)
        return Dual(0 * ones, ones, self.bounds, one_group, sums=[self._nu_n], settle=enclosing_b)

    def primal(self, alpha: Array, b: float, f: Array) -> Primal:
        """The constraints f(x) >= -slack, at a claimed answer with decision values f."""
        return Primal(
            f=f,
            signs=np.ones((1, self.n)),
            levels=np.zeros((1, self.n)),
            alpha=self.split(alpha),
            bounds=self.bounds,
            statements=STATEMENTS,
            unit=self.unit,
            shift=self._nu_n * b,
            balance=self._nu_n,
        )

    def dual_objective(self, alpha: Array, squared_norm: float) -> float:
        """-|w|^2 / 2."""
        return -squared_norm / 2

    def predictions(self, f: Array, b: float) -> Array:
        """+1 inside the contour or on it, and -1 outside."""
        return np.where(snapped(f, b) >= 0, 1, -1)

    @property
    def _nu_n(self) -> float:
        """What the alphas add up to. Each row counts as often as its weight says."""
        return float(self.nu * self.weights.sum())

    def __repr__(self) -> str:
        return self._repr_with(nu=self.nu)


def enclosing_b(b: float, alpha: Array, bounds: Array, scores: Array, diagonal: Array) -> float:
    """The solver's b, raised until only rows whose alpha is at its bound are outside.

    The free support vectors should have f = 0, but have it only to a tolerance. The solver's b is
    in their middle, so it would make outliers of half of them, which can be far more than the share
    nu. Raising b raises f, and so brings them inside. `scores` is K alpha, and `diagonal` is K's.
    """
    below_bound = alpha < bounds
    b_needed = -scores[below_bound]  # This gives each of those rows f = 0.

    # The terms of row i's score are at most |phi(x_i)| |phi(x_j)| alpha_j in size.
    lengths = np.sqrt(np.abs(diagonal))
    rounding = USUAL_SHARE * ROUNDING * lengths[below_bound] * dot(lengths, alpha)
    # `predict` counts an f within ON_CONTOUR * |b| of 0 as on the contour. If a row's rounding
    # is more than that, it could still be put outside, so it needs b higher by that rounding.
    not_excused = rounding > ON_CONTOUR * abs(b_needed.max(initial=-np.inf))
    b_needed = b_needed + np.where(not_excused, rounding, 0)

    # A row that is short of the contour only by excused rounding needs no change in b.
    may_be_outside = not_excused | (b_needed - b > rounding)
    return float(b_needed[may_be_outside].max(initial=b))


def snapped(f: Array, b: float) -> Array:
    """f, with any value that is 0 to rounding made exactly 0.

    The free support vectors have f = 0, and rounding must not turn them into outliers.
    """
    return np.where(np.abs(f) <= ON_CONTOUR * abs(b), 0.0, f)
