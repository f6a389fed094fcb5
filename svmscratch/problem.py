"""The SVM problem, checked once so that no solver has to.

    minimise    |w|^2 / 2 + sum(C_i slack_i)
    subject to  y_i (w.x_i + b) >= 1 - slack_i,   slack_i >= 0

C = inf forbids slack (a hard margin), and intercept=False fixes b = 0.
"""

import math
import numbers
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from svmscratch._utils.arrays import Array, Matrix, as_matrix, as_vector, read_only
from svmscratch.errors import InputError
from svmscratch.kernels import Custom, Kernel, Linear, Precomputed, as_kernel

# A kernel matrix may differ from its transpose by this share of its largest entry. One made in
# float32 does, since the squared distances in an RBF kernel lose half of their seven digits or so.
SYMMETRY_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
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
        X = as_matrix(self.X)
        if not isinstance(self.C, numbers.Real) or not float(self.C) > 0:
            raise InputError(f"C must be positive (math.inf for a hard margin), not {self.C!r}.")
        if self.intercept not in (True, False):
            raise InputError(f"intercept must be True or False, not {self.intercept!r}.")
        y = as_labels(self.y, X.shape[0])
        weights = None if self.sample_weight is None else as_weights(self.sample_weight, len(y))
        bounds = _bounds(float(self.C), np.ones(len(y)) if weights is None else weights)
        classes, signs = _signs(y, bounds > 0, self.intercept)
        kernel = as_kernel(self.kernel, X)
        X = _symmetric(kernel, X)
        read_only(X.data if sparse.issparse(X) else X)
        checked = {
            "X": X,
            "y": y,
            "C": float(self.C),
            "kernel": kernel,
            "intercept": bool(self.intercept),
            "sample_weight": weights,
            "classes": read_only(classes),
            "signs": read_only(signs),
            "bounds": read_only(bounds),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def n(self) -> int:
        """The number of rows, those of weight zero included."""
        return len(self.y)

    @property
    def d(self) -> int:
        """The number of features."""
        return int(self.X.shape[1])

    @property
    def rows(self) -> Array:
        """The indices of the rows that count: those whose weight is not zero."""
        return np.flatnonzero(self.bounds)

    @property
    def hard_margin(self) -> bool:
        return math.isinf(self.C)

    @property
    def linear(self) -> bool:
        return isinstance(self.kernel, Linear)

    def __repr__(self) -> str:
        return (
            f"Problem({self.n} x {self.d}, C={self.C:g}, kernel={self.kernel}, "
            f"intercept={self.intercept})"
        )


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
    if y.dtype.kind == "f":
        as_vector(y, "y", n)
    elif y.dtype.kind == "O" or (y.dtype.kind == "U" and not isinstance(values, np.ndarray)):
        for row, label in enumerate(np.array(values, dtype=object).ravel()):
            if not isinstance(label, str) and str(label) in ("None", "nan", "<NA>", "NaT"):
                raise InputError(f"y has no label (NaN or None) at row {row}. Drop that row.")
    return read_only(y)


def as_weights(values: Any, n: int) -> Array:
    """One weight per row, none negative and not all zero."""
    weights = as_vector(values, "sample_weight", n)
    if weights.min() < 0:
        row = int(np.argmax(weights < 0))
        raise InputError(
            f"sample_weight is negative at row {row}: {weights[row]:g}. Use 0 or more."
        )
    if not weights.any():
        raise InputError("Every sample_weight is zero. Give some rows a positive weight.")
    return weights


def _bounds(C: float, weights: Array) -> Array:
    bounds = np.zeros(len(weights))
    with np.errstate(over="ignore"):
        np.multiply(C, weights, out=bounds, where=weights > 0)
    lost = (weights > 0) & ((bounds == 0) | (np.isinf(bounds) & math.isfinite(C)))
    if lost.any():
        raise InputError(
            f"C times sample_weight is outside float64's range at row {np.argmax(lost)}. "
            "Bring C or the weights nearer to 1."
        )
    return bounds


def sorted_classes(y: Array) -> Array:
    try:
        return np.unique(y)
    except TypeError:
        raise InputError("y mixes labels that cannot be sorted. Give them one type.") from None


def _signs(y: Array, counted: Array, intercept: bool) -> tuple[Array, Array]:
    classes = sorted_classes(y)
    if len(classes) > 2:
        classes = np.unique(y[counted])
    if len(classes) > 2:
        shown = ", ".join(map(str, classes[:5])) + (", ..." if len(classes) > 5 else "")
        raise InputError(
            f"y has {len(classes)} classes ({shown}), but a Problem has two. Pick two of them."
        )
    signs = np.where(y == classes[-1], 1.0, -1.0)
    if len(classes) == 1 and classes[0] == -1:
        signs = -signs
    if intercept and np.ptp(signs[counted]) == 0:
        among = "" if counted.all() else " among the rows whose sample_weight is not zero"
        raise InputError(
            f"y has only one class ({y[counted][0]}){among}, which an intercept alone would fit. "
            "Add rows of a second class, or solve without an intercept."
        )
    return classes, signs


def _symmetric(kernel: Kernel, X: Matrix) -> Matrix:
    """X, with a precomputed kernel made exactly symmetric so that solver and checker see one K."""
    if isinstance(kernel, Custom):
        _asymmetry(kernel.against(X[:32], X, slice(32)))
    if not isinstance(kernel, Precomputed):
        return X
    if X.shape[0] != X.shape[1]:
        raise InputError(f"A precomputed kernel X must be square, but has shape {X.shape}.")
    return as_matrix((X + X.T) / 2, copy=False) if _asymmetry(X) else X


def _asymmetry(K: Matrix) -> float:
    """The most that K differs from its transpose, which is refused if it is more than rounding."""
    limit, most = SYMMETRY_TOLERANCE * max(K.max(), -K.min()), 0.0
    for start in range(0, K.shape[0], 256):
        band = slice(start, start + 256)
        difference = abs(K[band] - K[:, band].T)
        if (most := max(most, difference.max())) > limit:
            i, j = (difference > limit).nonzero()
            raise InputError(
                f"The kernel is not symmetric: it differs between rows {start + i[0]} and {j[0]} "
                "of X and the reverse. Use (K + K.T) / 2 if that is what you mean."
            )
    return most
