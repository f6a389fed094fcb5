"""Kernels: inner products in a feature space that is never built.

`kernel(A, B)` is the matrix of k(a, b) for every row a of A and every row b of B.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from svmscratch._utils.advice import BareOption
from svmscratch._utils.arrays import (
    Array,
    Matrix,
    as_count,
    as_matrix,
    as_number,
    dense,
    is_sparse,
    squared_norms,
)
from svmscratch._utils.distances import UNDERFLOW, Exponents
from svmscratch._utils.products import InnerProducts, inner_products
from svmscratch._utils.threads import thread_pool
from svmscratch.errors import InputError

# Kernel values above this are refused, which leaves room to multiply them by a large alpha.
LARGEST_VALUE = 1e250
# The RBF kernel's |a|^2 + |b|^2 - 2 a.b has lost digits when gamma |a|^2 is this many times both
# 1 and gamma |a - b|^2. Such points are subtracted directly.
FAR = 16.0
# That is slow for sparse rows, so they are allowed to lose up to four digits first.
FAR_IF_SPARSE = 1e4
# When only weighted sums of kernel values are wanted, they are made in squares of this side.
TILE = 512
# A problem of up to this many rows is solved, checked and evaluated with NumPy alone. Sums of more
# kernel values than its matrix has are large enough to repay threads.
MOST_ROWS_IN_NUMPY = 2048
# The diagonal of a general kernel is read from square blocks of this side.
DIAGONAL_BLOCK = 64
# A variance is summed over this many entries at a time, so that no second copy of X is held.
ENTRIES_AT_ONCE = 2**16


class Kernel(ABC):
    """A similarity k(a, b) between two points."""

    def __call__(self, A: Any, B: Any) -> Array:
        A = as_matrix(A, "A", copy=False)
        B = as_matrix(B, "B", copy=False)
        return self.against(A, B, slice(None))

    def against(self, A: Matrix, X: Matrix, rows: Array | slice) -> Array:
        """k(a, x) for each row a of A and the chosen rows x of the training data X."""
        with np.errstate(over="ignore", invalid="ignore"):
            return self._checked(self._values(A, X[rows]))

    def prepared(self, B: Matrix) -> Callable[[Matrix], Array]:
        """The function from A to the matrix of k(a, b), with no checks.

        Work that depends on B alone is done once, which suits a model's support vectors.
        """
        return lambda A: self._values(A, B)

    @property
    def always_semidefinite(self) -> bool:
        """Whether its matrix is known to be positive semidefinite on any points."""
        if isinstance(self, Polynomial):
            return self.coef0 >= 0
        return isinstance(self, Linear | RBF)

    def diagonal(self, X: Matrix) -> Array:
        """k(x, x) for each row of X."""
        starts = range(0, X.shape[0], DIAGONAL_BLOCK)
        blocks = [slice(start, start + DIAGONAL_BLOCK) for start in starts]
        return np.concatenate([self.against(X[rows], X, rows).diagonal() for rows in blocks])

    def combine(
        self, A: Matrix, X: Matrix, beta: Array, threads: bool = True
    ) -> tuple[Array, Array]:
        """For each row a of A, sum(beta_j k(a, x_j)), and the sum of its terms' sizes.

        The second is the scale of the first one's rounding error. `beta` may have a column for
        each of several sums. A large job is shared between threads, unless `threads` is false.
        """
        shape = (A.shape[0], *beta.shape[1:])
        sums = np.zeros(shape)
        sizes = np.zeros(shape)
        other_axes = tuple(range(1, beta.ndim))
        used = np.flatnonzero(beta.any(axis=other_axes))  # the rows of X that have a term

        def add(terms: Array, first: int, stop: int) -> None:
            """Add the terms of those rows of X to the sums from `first` up to `stop`."""
            for start in range(first, stop, TILE):
                tile = slice(start, min(start + TILE, stop))
                values = self.against(A[tile], X, terms)
                sums[tile] += values @ beta[terms]
                sizes[tile] += np.abs(values, out=values) @ np.abs(beta[terms])

        # A caller's function may not be safe in threads, and small jobs do not repay them.
        small = A.shape[0] * len(used) <= MOST_ROWS_IN_NUMPY**2
        serial = not threads or small or isinstance(self, Custom)
        with thread_pool(serial) as parallel_for:
            for start in range(0, len(used), TILE):
                parallel_for(partial(add, used[start : start + TILE]), A.shape[0], TILE)
        return sums, sizes

    @abstractmethod
    def _values(self, A: Matrix, B: Matrix) -> Array:
        """The matrix of k(a, b), with no checks."""

    def _checked(self, values: Array) -> Array:
        # Written with `not`, this test refuses NaN too.
        if values.size and not max(values.max(), -values.min()) <= LARGEST_VALUE:
            raise overflow_error(self)
        return values


class _OfInnerProduct(Kernel):
    """A kernel that is a function of a.b alone."""

    @abstractmethod
    def _of(self, products: Array) -> Array:
        """The kernel's values for those inner products, which it may overwrite."""

    def _values(self, A: Matrix, B: Matrix) -> Array:
        return self._of(inner_products(A, B))

    def prepared(self, B: Matrix) -> Callable[[Matrix], Array]:
        products = InnerProducts(B)
        return lambda A: self._of(products(A))

    def diagonal(self, X: Matrix) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            return self._checked(self._of(squared_norms(X)))


@dataclass(frozen=True)
class Linear(_OfInnerProduct):
    """k(a, b) = a.b

    Examples
    --------
    >>> Linear()([[1, 2]], [[3, 4]])
    array([[11.]])
    """

    def _of(self, products: Array) -> Array:
        return products

    def diagonal(self, X: Matrix) -> Array:
        with np.errstate(over="ignore"):  # Callers look for an overflow, and name its cause.
            return squared_norms(X)

    def combine(
        self, A: Matrix, X: Matrix, beta: Array, threads: bool = True
    ) -> tuple[Array, Array]:
        w = X.T @ beta
        term_sizes = abs(X).T @ np.abs(beta)
        return A @ w, abs(A) @ term_sizes


@dataclass(frozen=True)
class RBF(Kernel):
    """k(a, b) = exp(-gamma |a - b|^2)

    Parameters
    ----------
    gamma : float
        How fast the similarity falls with distance.

    Examples
    --------
    >>> RBF(gamma=1)([[0]], [[0], [1]]).round(3)
    array([[1.   , 0.368]])
    """

    gamma: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "gamma", _as_gamma(self.gamma))

    def _values(self, A: Matrix, B: Matrix) -> Array:
        # A sparse matrix is the one to prepare, or else the smaller of two sparse ones.
        if is_sparse(A) and (not is_sparse(B) or A.shape[0] < B.shape[0]):
            return np.ascontiguousarray(self.prepared(A)(B).T)
        return np.ascontiguousarray(self.prepared(B)(A))

    def prepared(self, B: Matrix) -> Callable[[Matrix], Array]:
        exponents = Exponents(self.gamma, B, FAR_IF_SPARSE if is_sparse(B) else FAR)
        return lambda A: _exp(exponents(A))

    def diagonal(self, X: Matrix) -> Array:
        return np.ones(X.shape[0])


@dataclass(frozen=True)
class Polynomial(_OfInnerProduct):
    """k(a, b) = (gamma a.b + coef0)^degree

    Parameters
    ----------
    degree : int
        The power.
    gamma : float
        The scale of the inner product.
    coef0 : float
        The constant term.

    Examples
    --------
    >>> Polynomial(degree=2, coef0=1)([[1]], [[2]])
    array([[9.]])
    """

    degree: int = 3
    gamma: float = 1.0
    coef0: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "degree", as_count(self.degree, BareOption("degree"), least=0))
        object.__setattr__(self, "gamma", _as_gamma(self.gamma))
        object.__setattr__(self, "coef0", as_number(self.coef0, BareOption("coef0")))

    def _of(self, products: Array) -> Array:
        products *= self.gamma
        products += self.coef0
        return _power(products, self.degree)


@dataclass(frozen=True)
class Sigmoid(_OfInnerProduct):
    """k(a, b) = tanh(gamma a.b + coef0), which is often not positive semidefinite.

    Parameters
    ----------
    gamma : float
        The scale of the inner product.
    coef0 : float
        The constant term.

    Examples
    --------
    >>> Sigmoid()([[1]], [[1]]).round(3)
    array([[0.762]])
    """

    gamma: float = 1.0
    coef0: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "gamma", _as_gamma(self.gamma))
        object.__setattr__(self, "coef0", as_number(self.coef0, BareOption("coef0")))

    def _of(self, products: Array) -> Array:
        products *= self.gamma
        products += self.coef0
        return np.tanh(products, out=products)


@dataclass(frozen=True)
class Precomputed(Kernel):
    """The data is the kernel: each row holds a point's similarity to every training point.

    Examples
    --------
    >>> from svmscratch import Problem, solve
    >>> solution = solve(Problem([[1, 0], [0, 1]], [-1, 1], kernel=Precomputed()))
    >>> solution.predict([[0.1, 0.9]])
    array([1])
    """

    def against(self, A: Matrix, X: Matrix, rows: Array | slice) -> Array:
        return self._values(A[:, rows], X)  # Column j of A holds the values for training row j.

    def diagonal(self, X: Matrix) -> Array:
        return np.array(X.diagonal())

    def _values(self, A: Matrix, B: Matrix) -> Array:
        return np.array(dense(A))


@dataclass(frozen=True)
class Custom(Kernel):
    """A caller's function of two matrices, or of two points if `pointwise`."""

    function: Callable[..., Any]
    pointwise: bool

    def _values(self, A: Matrix, B: Matrix) -> Array:
        if self.pointwise:
            result = [[self.function(a, b) for b in dense(B)] for a in dense(A)]
        else:
            result = self.function(A, B)
        values = dense(as_matrix(result, "The kernel's result"))
        if values.shape != (A.shape[0], B.shape[0]):
            raise InputError(
                f"The kernel returned shape {values.shape} for {A.shape[0]} and {B.shape[0]} "
                "points. It must return a value for each pair."
            )
        return values


# These are the names that LIBSVM and scikit-learn use.
BY_NAME: dict[str, Callable[..., Kernel]] = {
    "linear": Linear,
    "rbf": RBF,
    "poly": Polynomial,
    "sigmoid": Sigmoid,
}


def scaled_gamma(X: Matrix) -> float:
    """1 / (features * the variance of all entries), which scikit-learn calls "scale"."""
    with np.errstate(over="ignore", invalid="ignore"):
        variance = _sparse_variance(X) if is_sparse(X) else _dense_variance(X)
    return float(1 / (X.shape[1] * variance)) if variance > 0 else 1.0


def _dense_variance(X: Array) -> float:
    entries = X.ravel(order="K")
    mean = entries.sum(dtype=float) / X.size
    total = 0.0
    for start in range(0, X.size, ENTRIES_AT_ONCE):
        deviations = entries[start : start + ENTRIES_AT_ONCE] - mean
        total += np.square(deviations, out=deviations).sum()
    return total / X.size


def _sparse_variance(X: Matrix) -> float:
    if X.format != "csr" or not X.has_canonical_format:
        X = as_matrix(X, finite=False)  # This copy stores each entry once.
    size = X.shape[0] * X.shape[1]
    mean = X.data.sum(dtype=float) / size
    return np.square(X.data, dtype=float).sum() / size - mean**2


def as_kernel(kernel: Any, X: Matrix) -> Kernel:
    """Accept a Kernel, "linear", "precomputed", or a function of two matrices or two points."""
    if isinstance(kernel, Kernel):
        return kernel
    if isinstance(kernel, str) and kernel in ("linear", "precomputed"):
        return Linear() if kernel == "linear" else Precomputed()
    if isinstance(kernel, type) or not callable(kernel):
        raise InputError(
            "kernel must be Linear(), RBF(gamma=...), Polynomial(...), Sigmoid(...), "
            f"Precomputed() or a function, not {kernel!r}."
        )
    # Find which kind of function it is by calling it on two small sets of rows. Their sizes differ
    # from each other and from the number of columns, so that no shape fits by accident.
    fewer, more = [count for count in (2, 3, 4) if count != X.shape[1]][:2]
    rows = np.arange(more) % X.shape[0]
    failures = []
    for candidate in (Custom(kernel, pointwise=False), Custom(kernel, pointwise=True)):
        try:
            candidate.against(X[rows[:fewer]], X, rows)
            return candidate
        except (ValueError, TypeError, IndexError) as error:
            failures.append(error)
    raise InputError(
        "kernel must map two matrices to a matrix, or two points to a number. On matrices: "
        f"{failures[0]} On points: {failures[1]}"
    ) from failures[0]


def overflow_error(kernel: Kernel) -> InputError:
    """The error for kernel values that are too large for float64."""
    text = f"The values of {kernel} overflow float64 on X. Scale X down"
    if isinstance(kernel, Polynomial):
        return InputError(
            text, ", or lower ", BareOption("degree"), " or ", BareOption("gamma"), "."
        )
    return InputError(text, ".")


def _exp(exponents: Array) -> Array:
    """exp of each exponent, in place. Only rounding makes one positive, so that counts as 0."""
    if exponents.min(initial=0.0) >= -UNDERFLOW:
        return np.exp(np.minimum(exponents, 0, out=exponents), out=exponents)
    # NumPy's exp is up to 100 times as slow where it underflows, so those entries are kept from it.
    values = np.zeros(exponents.shape)
    kept = np.flatnonzero(~(exponents < -UNDERFLOW))  # NaN is kept, to be refused later.
    values.ravel()[kept] = np.exp(np.minimum(exponents.take(kept), 0))
    return values


def _power(base: Array, degree: int) -> Array:
    """base^degree by repeated squaring, which is many times as fast as NumPy's general power."""
    if degree == 0:
        return np.ones_like(base)
    if degree == 1:
        return base
    result = _power(np.square(base), degree // 2)
    if degree % 2 == 1:
        result *= base
    return result


def _as_gamma(gamma: Any) -> float:
    name = BareOption("gamma")
    if as_number(gamma, name) < 0:
        raise InputError(name, f" must not be negative, but is {gamma}.")
    return float(gamma)
