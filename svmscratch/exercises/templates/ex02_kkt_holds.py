"""Exercise 2: the four KKT conditions. It goes with tutorial 02."""

import numpy as np


def kkt_holds(
    X: np.ndarray, y: np.ndarray, alpha: np.ndarray, w: np.ndarray, b: float
) -> tuple[bool, bool, bool, bool]:
    """Whether each KKT condition of the hard-margin SVM holds, in this order:

    1. stationarity             w = sum(alpha_i y_i x_i), and sum(alpha_i y_i) = 0
    2. primal feasibility       y_i (w.x_i + b) >= 1 for every i
    3. dual feasibility         alpha_i >= 0 for every i
    4. complementary slackness  alpha_i (y_i (w.x_i + b) - 1) = 0 for every i

    If they hold exactly, (w, b) is the optimum. Floats are rounded, so let each equation and
    inequality be off by up to 1e-6.

    Pass mark: all four verdicts are right.

    >>> X, y = np.array([[2.0], [0.0]]), np.array([1.0, -1.0])
    >>> [bool(c) for c in kkt_holds(X, y, np.array([0.5, 0.5]), np.array([1.0]), -0.5)]
    [True, False, True, False]
    """
    raise NotImplementedError  # replace this line with your code
