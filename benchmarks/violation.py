"""KKT violations recomputed in plain NumPy, the same way for every library's answer."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy.optimize import lsq_linear


def of_rbf(X: np.ndarray, y: np.ndarray, C: float, gamma: float, beta: np.ndarray) -> float:
    """LIBSVM's own measure: the highest residual that may rise, less the lowest that may fall."""
    support = np.flatnonzero(beta)
    S, lengths = X[support], gamma * (X**2).sum(axis=1)
    residual = y.astype(float)
    for rows in np.array_split(np.arange(len(X)), 1 + len(X) * len(S) // 2**19):
        exponent = (2 * gamma * X[rows]) @ S.T - lengths[rows, None] - lengths[support]
        residual[rows] -= np.exp(exponent) @ beta[support]
    return _spread(residual, y, C, beta)


def of_pairs(model: Any, X: np.ndarray, y: np.ndarray) -> float:
    """The same for the worst pair of classes in a fitted SVC, with a linear or an RBF kernel."""
    K = X @ X.T
    if model.kernel == "rbf":
        K = np.exp((2 * K - K.diagonal() - K.diagonal()[:, None]) / (X.shape[1] * X.var()))
    alphas, worst = np.zeros((len(model.classes_) - 1, len(y))), 0.0
    alphas[:, model.support_] = np.abs(model.dual_coef_)
    for (i, first), (j, second) in combinations(enumerate(model.classes_), 2):
        rows = np.flatnonzero((y == first) | (y == second))
        signs = np.where(y[rows] == first, -1, 1)
        beta = np.where(signs < 0, -alphas[j - 1, rows], alphas[i, rows])
        worst = max(worst, _spread(signs - K[np.ix_(rows, rows)] @ beta, signs, model.C, beta))
    return worst


def _spread(residual: np.ndarray, y: np.ndarray, C: float, beta: np.ndarray) -> float:
    above_0, below_C = y * beta > 0, y * beta < C
    rises, falls = np.where(y > 0, below_C, above_0), np.where(y > 0, above_0, below_C)
    return float(residual[rises].max() - residual[falls].min())


def of_linear(X: np.ndarray, y: np.ndarray, C: float, w: np.ndarray) -> float:
    """An upper bound, for a bare w, as LIBLINEAR returns no alpha.

    It is the least of a ladder of values v for which some alpha builds w, with alpha = C on margins
    below 1 - v and alpha = 0 on those above 1 + v.
    """
    Z = y[:, None] * X
    margins = Z @ w
    for v in (1e-3, 2e-3, 5e-3, 1e-2, 1e-1):
        near, left = np.abs(margins - 1) <= v, w - C * Z[margins < 1 - v].sum(axis=0)
        if near.any():
            left = lsq_linear(Z[near].T, left, (0, C), method="bvls", tol=1e-14).fun
        if np.linalg.norm(left) <= 1e-7 * (np.linalg.norm(w) + C):
            return v
    return np.inf
