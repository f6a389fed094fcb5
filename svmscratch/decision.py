"""A fitted SVM's decision function f(x), kept without the rest of its training data.

A regression or a one-class model is one such function. A classifier has one for each pair of
classes, and `multiclass.py` keeps those. It shares the helpers at the end of this file.
"""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from svmscratch._numerics.expansion import Expansion
from svmscratch._numerics.linear_weights import LinearWeights
from svmscratch._utils.arrays import Array, Matrix, as_matrix, is_sparse
from svmscratch._utils.products import inner_products
from svmscratch.errors import InputError
from svmscratch.kernels import Kernel, Linear, Precomputed
from svmscratch.solution import Solution


@dataclass(frozen=True, eq=False, repr=False)
class DecisionFunction:
    """f(x) = sum(coefficients_v k(support vector v, x)) + intercept"""

    kernel: Kernel
    features: int
    support: Array  # the training rows that are support vectors
    support_vectors: Matrix  # those rows; no columns if the kernel is precomputed
    coefficients: Array
    intercept: float
    w: Matrix | None  # the solver's own w if it is kept: a vector, or a CSR row. Read `weights`.

    @classmethod
    def of(cls, solution: Solution) -> Self:
        problem = solution.problem
        support = solution.support
        function = cls(
            kernel=problem.kernel,
            features=problem.d,
            support=support,
            support_vectors=support_rows(problem.kernel, problem.X, support),
            coefficients=solution.beta[support],
            intercept=solution.b,
            w=None,
        )
        return function if solution.w is None else function.with_weights(solution.w)

    def with_weights(self, w: Matrix) -> Self:
        """The same linear function, given the solver's own w as a vector or as one row.

        A dense w is no larger than one support vector, so it is always kept. A sparse one may be as
        large as all of them. If it is over half of that, it is kept only where rebuilding it would
        lose digits.
        """
        linear = self._expansion.linear
        assert linear is not None
        row = linear.like_vectors(w.reshape(1, -1))
        if not is_sparse(row):
            return replace(self, w=row[0])
        if 2 * row.nnz <= self.support_vectors.nnz:
            return replace(self, w=row)
        size_of_f = abs(inner_products(self.support_vectors, row)).max(initial=0.0)
        return replace(self, w=row if linear.matter(np.arange(1), row, size_of_f)[0] else None)

    @property
    def weights(self) -> Matrix | None:
        """w as one row, in CSR form for sparse data. None unless the kernel is linear."""
        linear = self._expansion.linear
        return linear.matrix() if linear else None

    def values(self, X: Any) -> Array:
        """f(x) for each row of X."""
        return self._expansion.evaluate(with_columns(X, self.features))[:, 0]

    @cached_property
    def _expansion(self) -> Expansion:
        beta = np.ascontiguousarray(self.coefficients)[np.newaxis]
        b = np.array([self.intercept])
        linear = None
        if isinstance(self.kernel, Linear):
            own = None if self.w is None else self.w.reshape(1, -1)
            linear = LinearWeights(self.support_vectors, beta, b, np.arange(1), own)
        return Expansion(self.kernel, self.support, self.support_vectors, beta, b, linear)

    def __getstate__(self) -> dict[str, Any]:
        return fields_of(self)


def fields_of(model: Any) -> dict[str, Any]:
    """What a pickle holds of a model: its fields, without what was prepared for prediction."""
    return {field.name: getattr(model, field.name) for field in fields(model)}


def support_rows(kernel: Kernel, X: Matrix, support: Array) -> Matrix:
    """The support vectors. Prediction does not need a precomputed kernel's, so those are empty."""
    return np.zeros((len(support), 0)) if isinstance(kernel, Precomputed) else X[support]


def with_columns(X: Any, features: int) -> Matrix:
    """New points, as a finite matrix with the columns that the model was trained on."""
    is_ready = is_sparse(X) and X.format == "csr" and X.dtype == float and X.has_canonical_format
    if not (is_ready and X.ndim == 2 and min(X.shape) > 0):
        X = as_matrix(X, copy=False, finite=False)
    entries = X.data if is_sparse(X) else X.ravel()
    # One quick sum shows that all are finite. If it does not, the full check looks for the cause.
    if not math.isfinite(np.einsum("i->", entries)):
        as_matrix(X, copy=False)
    if X.shape[1] != features:
        raise InputError(
            f"X has {X.shape[1]} columns, but the model was trained on {features}. "
            "Give the same columns, in the same order."
        )
    return X
