"""KKT violations recomputed in plain NumPy, the same way for every library's answer.

The measure is LIBSVM's: among the variables that share an equality constraint, the highest residual
whose coefficient may rise, less the lowest whose coefficient may fall. It is in the units of the
published f, so NuSVC's is taken after the division by its margin.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import lsq_linear

AT_BOUND = 1e-9  # NuSVC's bound is recovered from a sum, so a bound is known only to this share.
INFEASIBLE = 1e-6  # A constraint that is missed by this share is not missed through rounding.
ROUNDING = 16 * np.finfo(float).eps  # the error of two residuals, as a share of their terms' sizes
BLOCK = 2**19  # kernel values to hold at once


@dataclass(frozen=True)
class Violation:
    value: float  # It is infinite if the coefficients break a constraint.
    rounding: float  # how much of the value may be float64's rounding of the sums
    range_of_f: float  # over the training rows


def of_model(model: Any, X: Any, y: Any, sample_weight: Any = None) -> Violation:
    """The violation of a fitted SVC, NuSVC, SVR, NuSVR or OneClassSVM, from its public attributes.

    With many classes it is that of the worst pair. The model must have an intercept, and the
    weights must be positive.
    """
    kernel = KernelMatrix(X, model.kernel, model.gamma, model.degree, model.coef0)
    weights = np.ones(X.shape[0]) if sample_weight is None else np.asarray(sample_weight, float)
    if hasattr(model, "classes_"):
        return _of_classifier(model, kernel, np.searchsorted(model.classes_, y), weights)
    beta = np.zeros(len(weights))
    beta[model.support_] = _dense(model.dual_coef_)[0]
    f, size = kernel.times(beta)
    if hasattr(model, "offset_"):
        value = _of_one_class(model.nu, f, beta, weights)
    else:
        value = _of_regression(model, np.asarray(y, float) - f, beta, model.C * weights)
    return Violation(value, kernel.rounding * size, float(np.ptp(f)))


class KernelMatrix:
    """The kernel matrix of the training rows, computed a block at a time."""

    def __init__(self, X: Any, kind: str, gamma: Any, degree: int = 3, coef0: float = 0) -> None:
        self.X = sparse.csr_array(X, dtype=float) if sparse.issparse(X) else np.asarray(X, float)
        self.kind = kind
        self.degree = degree
        self.coef0 = coef0
        self.rounding = ROUNDING
        if kind == "precomputed":
            return
        self.gamma = gamma_as_number(gamma, self.X)
        if kind == "rbf" and not sparse.issparse(X):  # Centring keeps the distances' digits.
            self.X = self.X - self.X.mean(axis=0)
        self.lengths = (self.X * self.X).sum(axis=1)
        # A kernel's function magnifies the rounding error of the inner product.
        if kind == "poly":
            self.rounding *= degree
        elif kind != "linear":
            self.rounding *= 1 + self.gamma * self.lengths.max()

    def blocks(
        self, rows: np.ndarray, columns: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Some of the rows at a time, with their kernel values in the given columns."""
        others = None if self.kind == "precomputed" else self.X[columns].T
        if sparse.issparse(others):
            others = sparse.csr_array(others)
        for some in np.array_split(rows, 1 + len(rows) * len(columns) // BLOCK):
            if others is None:
                yield some, self.X[np.ix_(some, columns)]
            else:
                yield some, self._from_products(_dense(self.X[some] @ others), some, columns)

    def times(self, beta: np.ndarray) -> tuple[np.ndarray, float]:
        """K beta, and the largest sum of the sizes of one entry's terms."""
        support = np.flatnonzero(beta)
        f = np.zeros(len(beta))
        size = 0.0
        for rows, K in self.blocks(np.arange(len(beta)), support):
            f[rows] = K @ beta[support]
            size = max(size, (np.abs(K) @ np.abs(beta[support])).max(initial=0))
        return f, size

    def _from_products(self, dots: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if self.kind == "rbf":
            distances = self.lengths[rows, None] + self.lengths[columns] - 2 * dots
            return np.exp(-self.gamma * np.maximum(distances, 0))
        if self.kind == "poly":
            return (self.gamma * dots + self.coef0) ** self.degree
        if self.kind == "sigmoid":
            return np.tanh(self.gamma * dots + self.coef0)
        return dots


def gamma_as_number(gamma: Any, X: Any) -> float:
    """What scikit-learn means by "scale" and "auto"."""
    if gamma == "auto":
        return 1 / X.shape[1]
    if gamma != "scale":
        return gamma
    variance = X.multiply(X).mean() - X.mean() ** 2 if sparse.issparse(X) else X.var()
    return float(1 / (X.shape[1] * variance)) if variance else 1.0


def _of_one_class(nu: float, f: np.ndarray, beta: np.ndarray, bound: np.ndarray) -> float:
    if _exceeds(beta, bound) or _differ(beta.sum(), nu * bound.sum()):
        return np.inf
    return _spread(-f, beta, np.zeros(len(beta)), bound)


def _of_regression(model: Any, residual: np.ndarray, beta: np.ndarray, bound: np.ndarray) -> float:
    """Each row has a variable for each side of the tube, and beta is the sum of the two."""
    above = np.maximum(beta, 0)
    below = np.minimum(beta, 0)
    zero = np.zeros(len(beta))
    if _exceeds(np.abs(beta), bound) or _differ(above.sum(), -below.sum(), bound.max()):
        return np.inf
    if type(model).__name__ == "SVR":
        residuals = np.r_[residual - model.epsilon, residual + model.epsilon]
        return _spread(residuals, np.r_[above, below], np.r_[zero, -bound], np.r_[bound, zero])
    allowed = model.nu * bound.sum()
    if _exceeds(np.abs(beta).sum(), allowed):
        return np.inf
    value = max(_spread(residual, above, zero, bound), _spread(residual, below, -bound, zero))
    if _differ(np.abs(beta).sum(), allowed):
        # Both variables of some row are in use, so the tube has no width. That row links the two
        # sides, and each side accounts for half of the spread.
        value = max(value, _spread(residual, beta, -bound, bound) / 2)
    return value


def _of_classifier(
    model: Any, kernel: KernelMatrix, labels: np.ndarray, weights: np.ndarray
) -> Violation:
    """All pairs at once. Entry [i, b] of an array is row i's, in the SVM of its class against b."""
    classes = len(model.classes_)
    members = [np.flatnonzero(labels == a) for a in range(classes)]
    is_pair = ~np.eye(classes, dtype=bool)
    is_nu = type(model).__name__ == "NuSVC"

    def by_class(reduce: Any, values: np.ndarray) -> np.ndarray:
        return np.array([reduce(values[rows], axis=0) for rows in members])

    published = np.zeros((len(labels), classes - 1))
    published[model.support_] = np.abs(_dense(model.dual_coef_)).T
    alpha = np.zeros((len(labels), classes))
    alpha[is_pair[labels]] = published.ravel()
    totals = by_class(np.sum, alpha)
    if is_nu:  # The alphas sum to nu times the sum of their bounds, whatever divides them.
        class_totals = by_class(np.sum, weights)
        scale = (totals + totals.T) / (model.nu * (class_totals + class_totals[:, None]))
        bound = weights[:, None] * scale[labels]
    else:
        bound = (model.C * weights * model.class_weight_[labels])[:, None]

    margins, size = _margins(kernel, alpha, labels, members)
    may_rise = alpha < bound * (1 - AT_BOUND)
    highest = by_class(np.max, np.where(may_rise, 1 - margins, -np.inf))
    lowest = by_class(np.min, np.where(alpha > 0, 1 - margins, np.inf))
    if is_nu:  # Each class has an equality constraint of its own.
        spreads = highest - lowest
    else:  # The other class's residuals and coefficients have the opposite sign.
        spreads = np.maximum(highest, -lowest.T) - np.minimum(lowest, -highest.T)
    value = float(spreads[is_pair].max(initial=0))
    if _exceeds(alpha, bound) or _differ(totals, totals.T):
        value = np.inf
    top = np.maximum(by_class(np.max, margins), -by_class(np.min, margins).T)
    return Violation(value, kernel.rounding * size, float((top + top.T)[is_pair].max()))


def _margins(
    kernel: KernelMatrix, alpha: np.ndarray, labels: np.ndarray, members: list[np.ndarray]
) -> tuple[np.ndarray, float]:
    """y f(x) without the intercept, and the largest sum of the sizes of one margin's terms."""
    support = np.flatnonzero(alpha.any(axis=1))
    places = np.arange(len(support)), labels[support]
    class_of = sparse.csr_array((np.ones(len(support)), places), (len(support), len(members)))
    margins = np.zeros(alpha.shape)
    size = 0.0
    for a, rows in enumerate(members):
        own = np.flatnonzero(labels[support] == a)
        own_alpha = alpha[support[own]]
        for some, K in kernel.blocks(rows, support):
            against = K * alpha[support, a]
            margins[some] = K[:, own] @ own_alpha - against @ class_of
            sizes = np.abs(K[:, own]) @ own_alpha + np.abs(against) @ class_of
            size = max(size, sizes.max(initial=0))
    return margins, size


def _spread(residual: np.ndarray, beta: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    highest = residual[beta < high * (1 - AT_BOUND)].max(initial=-np.inf)
    lowest = residual[beta > low * (1 - AT_BOUND)].min(initial=np.inf)
    return float(np.maximum(highest - lowest, 0))


def _exceeds(value: Any, bound: Any) -> bool:
    return not np.all(value <= bound * (1 + INFEASIBLE))


def _differ(first: Any, second: Any, largest_term: float = 0) -> bool:
    allowed = INFEASIBLE * np.maximum(first, second) + ROUNDING * largest_term
    return not np.all(np.abs(first - second) <= allowed)


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def of_linear(X: np.ndarray, y: np.ndarray, C: float, w: np.ndarray) -> float:
    """An upper bound, for a bare w, as LIBLINEAR returns no alpha.

    It is the least of a ladder of values v for which some alpha builds w, with alpha = C on margins
    below 1 - v and alpha = 0 on those above 1 + v.
    """
    Z = y[:, None] * X
    margins = Z @ w
    for v in (1e-3, 2e-3, 5e-3, 1e-2, 1e-1):
        near = np.abs(margins - 1) <= v
        left = w - C * Z[margins < 1 - v].sum(axis=0)
        if near.any():
            left = lsq_linear(Z[near].T, left, (0, C), method="bvls", tol=1e-14).fun
        if np.linalg.norm(left) <= 1e-7 * (np.linalg.norm(w) + C):
            return v
    return np.inf
