"""The nu-SVM of Schölkopf and others (2000), in which a share nu takes the place of C.

The margin rho is a variable, and the objective pays for widening it:

    minimise    |w|^2 / 2 + sum(slack_i) - nu n rho
    subject to  y_i (w.x_i + b) >= rho - slack_i,   slack_i >= 0

In beta = y * alpha, the dual is

    maximise    -beta.K.beta / 2
    subject to  0 <= alpha_i <= 1,   and in each class sum(alpha) = nu n / 2

A point inside the margin has alpha = 1, so at most nu n are, and at least nu n are support vectors.

As in LIBSVM, the answer is divided by rho, which puts the margin at 1. It is then the ordinary SVM
with C = 1 / rho, and its alphas add up to C nu n.
"""

from dataclasses import dataclass, field

import numpy as np

from svmscratch._utils.advice import BareOption
from svmscratch._utils.arrays import NOISE, Array, Matrix, centred
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError, Message
from svmscratch.forms import Dual, Primal, Statements
from svmscratch.formulations.scales import as_nu, typical_term
from svmscratch.kernels import Kernel, Linear
from svmscratch.problem import as_labels, labels_by_sign, signs_of

# C is computed from sum(alpha) and has its rounding, so an alpha within this share of C is at C.
AT_BOUND = 1e-10
STATEMENTS = Statements(
    "w = sum(alpha y x), sum(alpha y) = 0",
    "y f(x) >= 1 - slack",
    "0 <= alpha <= C = sum(alpha) / (nu n)",
    "alpha = 0 beyond the margin, alpha = C inside it",
)


@dataclass(frozen=True, eq=False, repr=False)
class NuProblem(BaseProblem):
    """Points of two classes, with a bound on the share that may fall inside the margin.

    Its Solution's `C` is the C at which a Problem has the same answer.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n, d)
        A row for each point.
    y : array of shape (n,)
        Two labels. The one that sorts last is +1.
    nu : float
        Above 0, and at most twice the smaller class's share. At most this share of the points is
        inside the margin, and at least this share are support vectors.
    kernel : kernel or callable
        As for Problem.
    sample_weight : array of shape (n,), optional
        How many points each row counts as.

    Examples
    --------
    >>> from svmscratch import solve
    >>> solution = solve(NuProblem([[0], [1], [3], [4]], [-1, -1, 1, 1], nu=0.25))
    >>> print(solution.alpha, solution.C)
    [0.  0.5 0.5 0. ] 1.0
    """

    X: Matrix
    y: Array
    nu: float = 0.5
    kernel: Kernel = field(default_factory=Linear)
    sample_weight: Array | None = None

    classes: Array = field(init=False)
    intercept = True
    hard_setting = Message("a small nu: raise ", BareOption("nu"))

    def __post_init__(self) -> None:
        self._check_shared_fields()
        y = as_labels(self.y, self.n)
        classes, signs = signs_of(y, self.bounds > 0, self.intercept)
        self._set(y=y, nu=as_nu(self.nu), classes=classes, signs=signs)
        if self.nu > self.highest_nu * (1 + NOISE):
            raise InputError(
                "The specified ",
                BareOption("nu"),
                f" is infeasible: for classes {classes[0]} and {classes[1]} it "
                f"must be in (0, {rounded_down(self.highest_nu)}], not {self.nu:g}. The limit is "
                "twice the smaller class's share, since each class carries half of sum(alpha).",
            )

    @property
    def highest_nu(self) -> float:
        """Twice the smaller class's share of the weight."""
        class_numbers = np.where(self.signs > 0, 1, 0)
        return nu_limit(np.bincount(class_numbers, self.weights))

    def dual(self) -> Dual:
        """The dual at the top of this file, with all its alphas scaled by one factor."""
        # Dividing by rho cancels any factor in the bounds, so take one that brings f near 1.
        points, _ = centred(self.X, self.rows, self.linear)
        bounds = self.bounds / typical_term(self.kernel, points, self.bounds)
        class_sum = min(self.nu, self.highest_nu) * bounds.sum() / 2
        y = self.signs[None, :]
        by_class = np.where(y < 0, 0, 1)
        return Dual(0 * y, y, bounds, groups=by_class, sums=[-class_sum, class_sum], margin=margin)

    def primal(self, alpha: Array, b: float, f: Array) -> Primal:
        """The ordinary SVM's constraints at C = 1 / rho, and the objective at the top of this file.

        In the w and slack that were divided by rho, that objective is
        (|w|^2 / 2 + C sum(slack_i) - C nu n) / C^2, which gives `shift` and `scale`.
        """
        C = self._equivalent_C(alpha)
        bounds = C * self.weights
        at_bound = np.abs(alpha - bounds) <= AT_BOUND * bounds
        return Primal(
            f=f,
            signs=self.signs[None, :],
            levels=np.ones((1, self.n)),
            alpha=self.split(alpha),
            bounds=np.where(at_bound, alpha, bounds),
            statements=STATEMENTS,
            shift=-C * self.nu * self.weights.sum(),
            scale=1 / C / C,
            C=C,
        )

    def dual_objective(self, alpha: Array, squared_norm: float) -> float:
        """-|w|^2 / 2, for w as it was before it was divided by rho."""
        C = self._equivalent_C(alpha)
        return -squared_norm / C / C / 2

    def predictions(self, f: Array, b: float) -> Array:
        """The label on each point's side of the boundary."""
        return labels_by_sign(f, self.classes)

    def _equivalent_C(self, alpha: Array) -> float:
        """C = sum(alpha) / (nu n), by stationarity in rho.

        Alphas that are all 0 give no C. They fail the check at any C, so 1 is used.
        """
        return float(np.abs(alpha).sum() / (self.nu * self.weights.sum())) or 1.0

    def __repr__(self) -> str:
        return self._repr_with(nu=self.nu)


def margin(multipliers: Array) -> Array:
    """rho, from the two classes' multipliers along the last axis. They are b + rho and b - rho."""
    return (multipliers[..., 0] - multipliers[..., 1]) / 2


def nu_limit(class_totals: Array) -> float:
    """The highest nu that suits every pair of classes, given each class's total weight."""
    lightest, heaviest = class_totals.min(), class_totals.max()
    return float(2 * lightest / (lightest + heaviest))


def rounded_down(nu: float) -> str:
    """That upper limit to four digits, such that the number shown is itself allowed."""
    step = 10.0 ** (np.floor(np.log10(nu)) - 3)  # the place value of the fourth digit
    return f"{np.floor(nu * (1 + NOISE / 2) / step) * step:.4g}"
