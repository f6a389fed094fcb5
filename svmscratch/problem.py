"""The SVM that classifies, stated as a primal and as a dual.

The primal looks for the widest margin, and pays C_i for each unit by which point i falls short:

    minimise    |w|^2 / 2 + sum(C_i slack_i)
    subject to  y_i (w.x_i + b) >= 1 - slack_i,   slack_i >= 0

C = inf forbids slack (a hard margin), and intercept=False fixes b = 0.

The dual has a multiplier alpha_i for each point, and w = sum(alpha_i y_i x_i). It sees the points
only through the kernel matrix, K_ij = k(x_i, x_j). Written in beta = y * alpha, it is

    maximise    y.beta - beta.K.beta / 2
    subject to  0 <= y_i beta_i <= C_i,   and sum(beta) = 0 if there is an intercept

The multiplier of that last constraint is b. `solve` works on the dual, and `check_kkt` judges its
answer by the primal. This file also turns the user's labels into y = -1 and +1.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from svmscratch._utils.arrays import Array, Matrix, as_vector, read_only
from svmscratch.base_problem import BaseProblem
from svmscratch.errors import InputError
from svmscratch.forms import Dual, Primal, Statements
from svmscratch.kernels import Kernel, Linear

# These are how Python, NumPy and pandas print a missing value.
MISSING_VALUES = ("None", "nan", "<NA>", "NaT")


@dataclass(frozen=True, eq=False, repr=False)
class Problem(BaseProblem):
    """Points X, their labels y, and the kind of SVM to fit. It keeps its own copy of the data.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n, d)
        A row for each point.
    y : array of shape (n,)
        Labels of any type that sorts. Of two, the one that sorts last is +1. A lone label is +1,
        unless it is the number -1.
    C : float
        The price of slack. Infinity is a hard margin.
    kernel : kernel or callable
        Linear (the default), RBF, Polynomial, Sigmoid, Precomputed, or a function of two matrices
        or of two points.
    intercept : bool
        Whether f has a b.
    sample_weight : array of shape (n,), optional
        Multiplies each point's C. Zero drops the row and keeps the numbering.

    Examples
    --------
    >>> problem = Problem([[0], [2]], ["no", "yes"], C=1, sample_weight=[1, 3])
    >>> print(problem.signs, problem.bounds)
    [-1.  1.] [1. 3.]
    """

    X: Matrix
    y: Array
    C: float = math.inf
    kernel: Kernel = field(default_factory=Linear)
    intercept: bool = True
    sample_weight: Array | None = None

    classes: Array = field(init=False)  # the distinct labels, sorted
    signs: Array = field(init=False)  # the labels as -1.0 and +1.0: the y of every formula
    bounds: Array = field(init=False)  # C_i, the upper bound on each alpha

    def __post_init__(self) -> None:
        self._check_shared_fields(self.C)
        y = as_labels(self.y, self.n)
        classes, signs = signs_of(y, self.bounds > 0, self.intercept)
        self._set(y=y, C=float(self.C), classes=classes, signs=signs)

    def dual(self) -> Dual:
        """The dual at the top of this file."""
        y = self.signs[None, :]  # The forms take a row for each constraint that a point has.
        one_group = np.zeros((1, self.n), dtype=int)
        sums = [0.0] if self.intercept else []
        return Dual(p=y, signs=y, bounds=self.bounds, groups=one_group, sums=sums)

    def primal(self, alpha: Array, b: float, f: Array) -> Primal:
        """The constraints y f(x) >= 1 - slack, at a claimed answer with decision values f."""
        return Primal(
            f=f,
            signs=self.signs[None, :],
            levels=np.ones((1, self.n)),
            alpha=self.split(alpha),
            bounds=self.bounds,
            statements=self._statements(),
            C=self.C,
        )

    def dual_objective(self, alpha: Array, squared_norm: float) -> float:
        """sum(alpha) - |w|^2 / 2."""
        return float(alpha.sum() - squared_norm / 2)

    def predictions(self, f: Array, b: float) -> Array:
        """The label on each point's side of the boundary."""
        return labels_by_sign(f, self.classes)

    def _statements(self) -> Statements:
        """The KKT conditions of this problem, as a report prints them."""
        stationarity = "w = sum(alpha y x)"
        if self.hard_margin:
            primal_feasibility = "y f(x) >= 1"
            dual_feasibility = "alpha >= 0"
            slackness = "alpha = 0 beyond the margin"
        else:
            primal_feasibility = "y f(x) >= 1 - slack"
            dual_feasibility = "0 <= alpha <= C"
            slackness = "alpha = 0 beyond the margin, alpha = C inside it"
        if self.intercept:
            stationarity += ", sum(alpha y) = 0"
        else:
            primal_feasibility += ", b = 0"
        return Statements(stationarity, primal_feasibility, dual_feasibility, slackness)

    def __repr__(self) -> str:
        return self._repr_with(C=self.C)


def classifier(problem: Any, purpose: str) -> Problem:
    """That problem, if it is a Problem. The error for any other begins with `purpose`."""
    if not isinstance(problem, Problem):
        raise InputError(purpose, f" takes a Problem(X, y), not {type(problem).__name__}.")
    return problem


def as_labels(values: Any, n: int) -> Array:
    """One label per row, of any type that sorts, with none missing."""
    try:
        y = np.array(values)
    except ValueError:
        raise InputError("y must be a flat list, with one label for each row of X.") from None
    if y.ndim == 2 and y.shape[1] == 1:
        y = y.ravel()
    if y.shape != (n,):
        raise InputError(f"y has shape {y.shape}, but X has {n} rows. Their lengths must match.")

    # In a list of text, NumPy turns NaN into the text "nan", so the list itself must be searched.
    text_from_a_list = y.dtype.kind == "U" and not isinstance(values, np.ndarray)
    if y.dtype.kind == "f":
        as_vector(y, "y", n)  # This refuses NaN and infinity.
    elif y.dtype.kind == "O" or text_from_a_list:
        for row, label in enumerate(np.array(values, dtype=object).ravel()):
            if not isinstance(label, str) and str(label) in MISSING_VALUES:
                raise InputError(f"y has no label (NaN or None) at row {row}. Drop that row.")
    return read_only(y)


def sorted_classes(y: Array) -> Array:
    """The distinct labels, in order."""
    try:
        return np.unique(y)
    except TypeError:
        raise InputError("y mixes labels that cannot be sorted. Give them one type.") from None


def signs_of(y: Array, counted: Array, intercept: bool) -> tuple[Array, Array]:
    """The classes, and each label as -1.0 or +1.0. `counted` marks the rows that have weight."""
    classes = sorted_classes(y)
    if len(classes) > 2:  # Further classes do no harm if all their rows have weight zero.
        classes = np.unique(y[counted])
    if len(classes) > 2:
        shown = ", ".join(map(str, classes[:5]))
        if len(classes) > 5:
            shown += ", ..."
        raise InputError(
            f"y has {len(classes)} classes ({shown}), but a Problem has two. Pick two of them."
        )

    signs = np.where(y == classes[-1], 1.0, -1.0)
    if len(classes) == 1 and classes[0] == -1:  # A lone label of -1 keeps its sign.
        signs = -signs
    one_class = np.ptp(signs[counted]) == 0
    if intercept and one_class:
        among = "" if counted.all() else " among the rows whose sample_weight is not zero"
        raise InputError(
            f"y has only one class ({y[counted][0]}){among}, which an intercept alone would fit. "
            "Add rows of a second class, or solve without an intercept."
        )
    return classes, signs


def labels_by_sign(f: Array, classes: Array) -> Array:
    """The first class where f < 0, and the last elsewhere. LIBSVM breaks a tie the same way."""
    return classes[np.where(f >= 0, -1, 0)]
