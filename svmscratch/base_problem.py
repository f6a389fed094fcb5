"""What every kind of SVM shares: points, a kernel and weights, checked once for all the solvers.

Each kind states its dual, which a solver takes, and its primal, by which `check_kkt` judges the
answer. The two are written separately, so that a mistake in either one fails the check.
"""

import math
import numbers
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from svmscratch._utils.advice import BareOption
from svmscratch._utils.arrays import Array, Matrix, as_matrix, as_vector, is_sparse, read_only
from svmscratch._utils.symmetry import averaged_with_transpose, checksum_if_symmetric
from svmscratch.errors import InputError, Message
from svmscratch.forms import Dual, Primal
from svmscratch.kernels import Custom, Kernel, Linear, Precomputed, as_kernel

# A kernel matrix may differ from its transpose by this share of its largest entry. One made in
# float32 does, since the squared distances in an RBF kernel lose half of their seven digits or so.
SYMMETRY_TOLERANCE = 1e-3
# A caller's kernel function is tested for symmetry on this many rows.
ROWS_TESTED = 32


class Borrowed(NamedTuple):
    """Points that a problem takes as they are, with no copy and no check.

    This is for a problem that is soon thrown away, on a matrix that has been checked already.
    """

    X: Matrix


class BaseProblem(ABC):
    """Any problem that `solve` takes. Its answer is f(x) = sum(signs_i alpha_i k(x_i, x)) + b."""

    X: Matrix
    kernel: Kernel
    intercept: bool
    sample_weight: Array | None
    signs: Array  # the labels as -1.0 and +1.0, or all +1.0 if there are no classes
    bounds: Array  # the upper bound on each alpha

    # The setting with which a solver usually falls short on this kind of problem, and the way out.
    hard_setting: ClassVar[str] = Message("a large or infinite C: lower ", BareOption("C"))

    @abstractmethod
    def dual(self) -> Dual:
        """The quadratic programme to solve."""

    @abstractmethod
    def primal(self, alpha: Array, b: float, f: Array) -> Primal:
        """The primal's constraints at a claimed answer, whose decision values on X are `f`."""

    @abstractmethod
    def dual_objective(self, alpha: Array, squared_norm: float) -> float:
        """The dual objective at that alpha, whose |w|^2 is `squared_norm`."""

    @abstractmethod
    def predictions(self, f: Array, b: float) -> Array:
        """What the decision values f predict. The size of b shows how much rounding they have."""

    def split(self, alpha: Array) -> Array:
        """The multiplier of each constraint, with a row for each side (see `forms.py`)."""
        return alpha[None, :]

    def beta(self, alpha: Array) -> Array:
        """Each row's coefficient in w."""
        return self.signs * alpha

    def as_alpha(self, values: Any) -> Array:
        """A checked copy of a claimed alpha."""
        return as_vector(values, "alpha", self.n)

    def as_w(self, values: Any) -> Array:
        """A checked copy of a claimed w."""
        return as_vector(values, "w", self.d, of="columns")

    @property
    def sides(self) -> int:
        """How many variables the dual has for each row."""
        return 1

    @property
    def unit(self) -> float:
        """The change in f that tolerances are a share of. A classifier's is its margin, 1."""
        return 1.0

    @property
    def n(self) -> int:
        """The number of rows, those of weight zero included."""
        return int(self.X.shape[0])

    @property
    def d(self) -> int:
        """The number of features."""
        return int(self.X.shape[1])

    @cached_property
    def rows(self) -> Array:
        """The indices of the rows that count: those whose weight is not zero."""
        return read_only(self.bounds.nonzero()[0])

    @property
    def weights(self) -> Array:
        """Each row's weight, which is 1 if none were given."""
        return np.ones(self.n) if self.sample_weight is None else self.sample_weight

    @property
    def hard_margin(self) -> bool:
        """Whether slack is forbidden, because C is infinite."""
        return math.isinf(self.bounds.max())

    @property
    def linear(self) -> bool:
        """Whether the kernel is linear, so that there is a weight vector w."""
        return isinstance(self.kernel, Linear)

    def _check_shared_fields(self, C: Any = 1.0) -> None:
        """Replace the shared fields by checked copies, and set `bounds` to C times the weights.

        A kind of SVM that has no C leaves it at 1.
        """
        given = self.X
        is_borrowed = isinstance(given, Borrowed)
        if is_borrowed:
            object.__setattr__(self, "X", given.X)
        else:
            self._set(X=as_matrix(given))
        if self.intercept not in (True, False):
            raise InputError(f"intercept must be True or False, not {self.intercept!r}.")
        if self.sample_weight is not None:
            self._set(sample_weight=as_weights(self.sample_weight, self.n))
        bounds = as_bounds(C, self.weights)
        kernel = as_kernel(self.kernel, self.X)
        if not is_borrowed:
            self._set(X=symmetric(kernel, self.X))
        self._set(kernel=kernel, intercept=bool(self.intercept), bounds=bounds)

    def _set(self, **fields: Any) -> None:
        """Fill in fields of a frozen problem, and make its arrays read-only."""
        for name, value in fields.items():
            if is_sparse(value):
                read_only(value.data)
            elif isinstance(value, np.ndarray):
                read_only(value)
            object.__setattr__(self, name, value)

    def _repr_with(self, **settings: float) -> str:
        """A one-line description that includes those settings."""
        words = "".join(f"{name}={value:g}, " for name, value in settings.items())
        return (
            f"{type(self).__name__}({self.n} x {self.d}, {words}kernel={self.kernel}, "
            f"intercept={self.intercept})"
        )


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


def as_bounds(C: Any, weights: Array) -> Array:
    """C times each weight."""
    if not isinstance(C, numbers.Real) or not float(C) > 0:
        raise InputError(BareOption("C"), f" must be positive (inf for a hard margin), not {C!r}.")
    bounds = np.zeros(len(weights))
    with np.errstate(over="ignore"):
        np.multiply(float(C), weights, out=bounds, where=weights > 0)
    if bounds.min() > 0 and bounds.max() < math.inf:
        return bounds
    underflowed = bounds == 0
    overflowed = np.isinf(bounds) & math.isfinite(C)
    out_of_range = (weights > 0) & (underflowed | overflowed)
    if out_of_range.any():
        raise InputError(
            f"C times sample_weight is outside float64's range at row {np.argmax(out_of_range)}. "
            "Bring ",
            BareOption("C"),
            " or the weights nearer to 1.",
        )
    return bounds


def symmetric(kernel: Kernel, X: Matrix) -> Matrix:
    """X, once its kernel is found to be nearly symmetric. Any other kernel is refused.

    A precomputed kernel that differs from its transpose by more than float64's rounding is averaged
    with it, so that the solver and the check see one K.
    """
    if isinstance(kernel, Custom):
        symmetrised(kernel.against(X[:ROWS_TESTED], X, slice(ROWS_TESTED)).copy())
    if not isinstance(kernel, Precomputed) or checksum_if_symmetric(X) is not None:
        return X
    return as_matrix(symmetrised(X.copy()), copy=False)


def symmetrised(K: Matrix) -> Matrix:
    """(K + K.T) / 2, or an InputError if the two differ too much. A dense K is overwritten."""
    if K.shape[0] != K.shape[1]:
        raise InputError(f"A precomputed kernel X must be square, but has shape {K.shape}.")
    K, asymmetry, (i, j) = averaged_with_transpose(K)
    # The largest entry is usually on the diagonal, which is quicker to search.
    if asymmetry <= SYMMETRY_TOLERANCE * np.abs(K.diagonal()).max():
        return K
    if asymmetry > SYMMETRY_TOLERANCE * max(K.max(), -K.min()):
        raise InputError(
            f"The kernel is not symmetric: it differs between rows {i} and {j} "
            "of X and the reverse. Use (K + K.T) / 2 if that is what you mean."
        )
    return K
