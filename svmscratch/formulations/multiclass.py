"""The multiclass SVM of Crammer and Singer (2001): one problem for all the classes at once.

W has a row of weights for each class, and a point goes to the class whose score W_k . x is
highest. Each point asks that its own class beat every other by a margin of 1:

    minimise    |W|^2 / 2 + sum(C_i slack_i)
    subject to  (W_{y_i} - W_k) . x_i >= 1 - slack_i for each wrong class k,   slack_i >= 0

There is no intercept. Each constraint has a multiplier alpha_ik >= 0. A point's constraints share
one slack, so its alphas share one bound: sum_k alpha_ik <= C_i.

To write this as the one dual, let beta_ik be -alpha_ik for a wrong class, and sum_k alpha_ik for
the point's own. Then W_k = sum_i beta_ik x_i, and the dual is

    maximise    sum_i beta_{i y_i} - |W|^2 / 2
    subject to  0 <= beta_{i y_i} <= C_i,   -C_i <= beta_ik <= 0,   and sum_k beta_ik = 0

So there is a variable for each point and class, and each point's variables are a group.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from svmscratch._utils.arrays import ROUNDING, Array, Matrix, as_table, read_only
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError, TooLargeError
from svmscratch.forms import Dual, Primal, Statements
from svmscratch.kernels import Linear
from svmscratch.problem import as_labels, sorted_classes

# Alpha has an entry for each row and class, and W for each class and column. A solver holds some
# ten arrays of each size, so neither may have more entries than this.
MOST_ENTRIES = 30_000_000


@dataclass(frozen=True, eq=False, repr=False)
class MulticlassProblem(BaseProblem):
    """Points X in any number of classes, for Crammer and Singer's linear SVM with no intercept.

    Its Solution's `w` has the shape (classes, d), and its `alpha` the shape (n, classes), with 0
    for a point's own class. For a bias in each class, add a constant feature to X.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n, d)
        A row for each point.
    y : array of shape (n,)
        Labels of any type that sorts. The classes are in sorted order.
    C : float
        The price of slack. Infinity is a hard margin.
    sample_weight : array of shape (n,), optional
        Multiplies each point's C. Zero drops the row and keeps the numbering.

    Examples
    --------
    >>> from svmscratch import solve
    >>> solution = solve(MulticlassProblem([[1, 0], [0, 1], [-1, -1]], ["a", "b", "c"]))
    >>> print(3 * solution.w, solution.predict([[1, 2]]))
    [[ 2. -1.]
     [-1.  2.]
     [-1. -1.]] ['b']
    """

    X: Matrix
    y: Array
    C: float = math.inf
    sample_weight: Array | None = field(default=None, kw_only=True)

    classes: Array = field(init=False)  # the distinct labels, sorted
    labels: Array = field(init=False)  # the index of each row's class

    kernel = Linear()
    intercept = False

    def __post_init__(self) -> None:
        self._check_shared_fields(self.C)
        y = as_labels(self.y, self.n)
        classes = sorted_classes(y)
        if len(classes) < 2:
            raise InputError(f"y has only one class ({y[0]}). Add rows of a second class.")
        if len(classes) * max(self.n, self.d) > MOST_ENTRIES:
            raise TooLargeError(
                f"With {len(classes):,} classes, {self.n:,} rows and {self.d:,} columns, alpha or "
                f"W would have over {MOST_ENTRIES:,} entries. Use fewer rows, columns or classes."
            )
        labels = np.searchsorted(classes, y)
        self._set(y=y, C=float(self.C), classes=classes, labels=labels, signs=np.ones(self.n))

    @property
    def sides(self) -> int:
        """The dual has a variable for each class of each row."""
        return len(self.classes)

    @cached_property
    def is_own(self) -> Array:
        """For each row and class, whether it is that row's own class.

        Like alpha, it is stored a class at a time. NumPy then finds each row's sum or maximum
        several times as quickly.
        """
        return read_only(np.arange(len(self.classes))[:, None] == self.labels).T

    def dual(self) -> Dual:
        """The dual at the top of this file. Its arrays have a row for each class."""
        is_own = self.is_own.T
        group_of_row = np.cumsum(self.bounds > 0) - 1  # A row of weight zero has no group.
        return Dual(
            p=np.where(is_own, 1.0, 0.0),
            signs=np.where(is_own, 1.0, -1.0),
            bounds=self.bounds,
            groups=np.broadcast_to(group_of_row, is_own.shape),
            sums=[0.0] * len(self.rows),
        )

    def primal(self, alpha: Array, b: float, f: Array) -> Primal:
        """Each point's hardest constraint, given the scores f, with the sum of its alphas."""
        lead = f[np.arange(self.n), self.labels] - self.best_rival(f)
        return Primal(
            f=lead,
            signs=np.ones((1, self.n)),
            levels=np.ones((1, self.n)),
            alpha=self.split(alpha),
            bounds=self.bounds,
            statements=self._statements(),
            C=self.C,
        )

    def dual_objective(self, alpha: Array, squared_norm: float) -> float:
        """sum(alpha) - |W|^2 / 2."""
        return float(alpha.sum() - squared_norm / 2)

    def predictions(self, f: Array, b: float) -> Array:
        """The class of highest score. Of tied classes, the first wins."""
        return self.classes[f.argmax(axis=1)]

    def best_rival(self, f: Array) -> Array:
        """Each row's highest score among its wrong classes."""
        return np.where(self.is_own, -np.inf, f).max(axis=1)

    def split(self, alpha: Array) -> Array:
        """The sum of each row's alphas, which C bounds. Within rounding of C, it is C."""
        totals = alpha.sum(axis=1)
        at_bound = np.abs(totals - self.bounds) < ROUNDING * self.bounds
        return np.where(at_bound, self.bounds, totals)[None, :]

    def beta(self, alpha: Array) -> Array:
        """Each row's coefficient in each class's weights."""
        return np.where(self.is_own, alpha.sum(axis=1, keepdims=True), 0.0 - alpha)

    def as_alpha(self, values: Any) -> Array:
        """A checked copy of a claimed alpha, which has a column for each class."""
        alpha = as_table(values, "alpha", (self.n, len(self.classes)), "(n, classes)")
        in_own_class = np.flatnonzero(alpha[np.arange(self.n), self.labels])
        if len(in_own_class):
            raise InputError(
                f"alpha is not 0 at row {in_own_class[0]}'s own class. Only a point's wrong "
                "classes have constraints, so give its own a 0."
            )
        return alpha

    def as_w(self, values: Any) -> Array:
        """A checked copy of a claimed W, which has a row for each class."""
        return as_table(values, "w", (len(self.classes), self.d), "(classes, d)")

    def _statements(self) -> Statements:
        """The KKT conditions of this problem, as a report prints them."""
        stationarity = "W_k = sum(beta_k x)"
        primal_feasibility = "(W_y - W_k).x >= 1"
        dual_feasibility = "alpha >= 0"
        slackness = "alpha = 0 beyond the margin, and against any but the nearest rival"
        if not self.hard_margin:
            primal_feasibility += " - slack"
            dual_feasibility += ", and a row's sum <= C"
            slackness += "; a row's sum = C inside it"
        return Statements(stationarity, primal_feasibility, dual_feasibility, slackness)

    def __repr__(self) -> str:
        return f"MulticlassProblem({self.n} x {self.d}, {len(self.classes)} classes, C={self.C:g})"
